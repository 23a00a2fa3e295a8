"""Who bought: one id for each customer however it was spelled, and none for guests."""

from decimal import Decimal

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.filters import Filter, Levels
from keenmeans._tables.preparing.lines import Lines, first_rows
from keenmeans._tables.reading import Table
from keenmeans._tables.vocabulary import GUEST
from keenmeans._tables.wording import quote

SCIENTIFIC = r"\d(?:[.,]\d+)?[eE]\+\d\d?"
SHEET_DIGITS = 15  # a spreadsheet turns later digits into zeros
FEWEST_IDS = 10  # fewer show no pattern that an odd one could break
NOBODY = r"0+|-\d+|9{4,}"
# How many times the orders of the next busiest customer make an id stand out. These are
# judgements: where orders fall off as 1/rank, the busiest has twice those of the next.
CROWD, SUSPECT_ZERO, SUSPECT_ANY = 3.0, 1.5, 5.0
CHANCE = 3.0  # standard errors of a count
LARGE_SHARE = 0.1  # of all orders
FAR_GAPS = 20  # an id this many usual gaps from the nearest is not of their series
BUSIEST = 20  # ids looked at; a stand-in for many people is among the busiest
MOSTLY = 0.95


def customer_ids(column: pd.Series, *, unify: bool) -> Levels:
    """Ids as text, in order. With `unify`, the spellings of one id become one."""
    labels, codes = Levels.of(column)
    spelled = labels[:-1]
    if unify:
        spelled = _one_spelling(spelled)
    merged, names = pd.factorize(spelled.where(spelled != ""), sort=True)
    merged = np.append(np.where(merged < 0, len(names), merged), len(names))
    return Levels(pd.Series([*names, ""], dtype="str"), merged[codes])


def _one_spelling(ids: pd.Series) -> pd.Series:
    ids = ids.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    if (scientific := ids.str.fullmatch(SCIENTIFIC)).any():
        ids = ids.mask(scientific, ids[scientific].map(lambda text: f"{_exactly(text):f}"))
    is_mail = ids.str.contains("@", regex=False)
    # Codes that mix cases, such as aB3x, may differ by case alone.
    is_code = ~is_mail & ~ids.str.contains(" ", regex=False)
    case_counts = (is_code & ids.str.contains(r"[a-z].*[A-Z]")).any()
    keys = ids.where(is_code & case_counts, ids.str.lower())
    if ids[padded := ids.str.fullmatch(r"0\d+")].str.len().nunique() == 1:
        keys = keys.mask(padded, ids.str.replace(r"^0+(\d)", r"\1", regex=True))
    if keys.is_unique:
        return ids
    longest_first = ids.str.len().sort_values(ascending=False, kind="stable").index
    usual = ids[longest_first].groupby(keys).transform("first").sort_index()
    return usual.mask(is_mail & keys.duplicated(keep=False), keys)


def _exactly(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def check_digits(lines: Lines) -> None:
    """Refuse ids that were rounded, as different ones may have become the same."""
    parts = [(Option.CUSTOMER, lines.ledger.customer, lines.customers.codes)]
    parts += [(Option.ORDER, lines.ledger.order, lines.order)] if lines.ledger.order else []
    for option, name, codes in parts:
        row_of = np.full(codes.max() + 2, -1)
        row_of[codes[lines.kept]] = np.flatnonzero(lines.kept)
        if example := _rounded_id(lines.log, name, row_of[row_of >= 0]):
            other = Setting(option, "" if option is Option.ORDER else None)
            raise Refusal(
                t"{quote(name)} has ids such as {quote(example)}, which have lost digits: export "
                t"the column again as text, or do without it by {other}"
            )


def _rounded_id(log: Table, name: str, rows: np.ndarray) -> str | None:
    column = log.frame[name].iloc[rows].dropna()
    if column.dtype.kind == "f":
        precision = np.finfo(getattr(column.dtype, "numpy_dtype", column.dtype)).nmant + 1
        if (inexact := column[column.abs() > 2.0**precision]).size:
            return str(inexact.iloc[0])
    cells = log.cells[name].iloc[rows].dropna().astype("str").str.strip()
    scientific = cells[cells.str.fullmatch(SCIENTIFIC)]
    for text in scientific:
        _, digits, exponent = _exactly(text).as_tuple()
        # R writes 100000 as 1e+05, among ids that it leaves alone.
        is_round = len(digits) == 1 and len(scientific) < (1 - MOSTLY) * len(cells)
        if int(exponent) > 0 and not is_round:
            return str(text)
    cut = cells.str.fullmatch(rf"\d{{{SHEET_DIGITS}}}0+")
    return str(cells.iloc[0]) if len(cells) >= FEWEST_IDS and cut.all() else None


def leave_out_guests(lines: Lines) -> None:
    """Leave out an id that plainly stands for nobody, and ask about one that may."""
    name, (labels, codes) = lines.ledger.customer, lines.customers
    firsts = first_rows(lines.purchase)
    alive = np.bincount(lines.purchase, lines.kept) > 0
    orders = np.bincount(codes[firsts[alive]], minlength=len(labels))
    rules = lines.rules
    vouched = lines.customers.named(
        [*rules.values(Option.KEEP, name), *rules.values(Option.ONLY, name)]
    )
    has_digits = labels.str.contains(r"[\d@]").to_numpy()
    is_coded = (orders > 0).sum() >= FEWEST_IDS and has_digits[orders > 0].mean() >= MOSTLY
    is_nobody = labels.str.fullmatch(NOBODY).to_numpy()
    is_called_guest = (
        labels.str.lower().str.replace(r"[-_ ]+", " ", regex=True).str.fullmatch(GUEST)
    )
    ranked = np.argsort(-orders, kind="stable")[:BUSIEST]

    for at in dict.fromkeys([*np.flatnonzero(is_nobody | is_called_guest)[:BUSIEST], *ranked]):
        if vouched[at] or not orders[at]:
            continue
        label = labels[at]
        rival = max((orders[other] for other in ranked if other != at), default=0)
        lead = orders[at] / rival if rival and orders[at] - rival > CHANCE * rival**0.5 else 0.0
        if is_nobody[at]:
            is_guest = lead >= CROWD or _stands_apart(labels[orders > 0], label)
            is_guest = is_guest or _has_many_addresses(lines, codes == at)
            in_doubt = label == "0" and lead >= SUSPECT_ZERO
        else:
            is_guest = is_called_guest[at]
            is_large = orders[at] >= LARGE_SHARE * orders.sum() and len(labels) > FEWEST_IDS
            in_doubt = (is_coded and not has_digits[at] and lead > 0) or (
                is_large and lead >= SUSPECT_ANY
            )
        if is_guest:
            lines.leave_out(codes == at, f"of guests ({name} is {quote(label)})")
            orders[at] = 0
        elif in_doubt:
            one = Filter(name, [label])
            raise Refusal(
                t"{quote(name)} is {quote(label)} in {orders[at]:,} orders "
                t"({lines.worth(codes == at)}) and the next busiest has {rival:,}, so it may stand "
                t"for all guests: give {one.setting(Option.EXCLUDE)} if so, or "
                t"{one.setting(Option.KEEP)} if it is one customer"
            )


def _stands_apart(ids: pd.Series, label: str) -> bool:
    """Whether a number such as 0 or -1 lies outside the series of the other ids."""
    others = ids[ids != label]
    if len(others) < FEWEST_IDS:
        return False
    series = np.sort(others[others.str.fullmatch(r"-?\d{1,18}")].astype("int64").to_numpy())
    if len(series) < len(others) / 2:
        return True
    if label.startswith("-"):
        return bool(np.mean(series >= 0) >= MOSTLY)
    usual_gap = max(np.quantile(np.diff(series), MOSTLY), 1)
    return bool(np.abs(series - float(label)).min() > FAR_GAPS * usual_gap)


def _has_many_addresses(lines: Lines, rows: np.ndarray) -> bool:
    """Whether the rows of one id have more e-mail addresses than a person would."""
    theirs = lines.log.frame.loc[rows, lines.spare].select_dtypes("str")
    return any(
        column[column.str.contains("@", regex=False)].str.lower().nunique() > 2
        and lines.log.frame[name].nunique() >= len(lines.customers.labels) / 2
        for name, column in theirs.items()
    )
