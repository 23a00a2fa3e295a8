"""Leave out the orders that a status or a flag says were no sales, and ask about the unclear."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from keenmeans._tables import vocabulary as known
from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.filters import Filter, Levels
from keenmeans._tables.preparing.ledger import named_as, says
from keenmeans._tables.preparing.lines import Lines, joint_codes
from keenmeans._tables.wording import pattern, phrase, quote

# In an unknown language a status is told by its shape: few values, of which one is the rule.
MOST_OUTCOMES, USUAL_SHARE = 6, 0.6
FEWEST_REGULARS = 20  # customers with several orders, to show that a value is the customer's
FEWEST_ROWS = 30  # in fewer, any column may have that shape
# Orders with several values, and their share of what chance would give, in a column of the lines.
FEWEST_MIXED, MIXED_SHARE = 10, 0.25
MOST_READ = 2000  # values; a column with more is free text


class Fate(Enum):
    """What a label says became of a row."""

    SOLD = auto()
    FAILED = auto()
    CANCELLED = auto()
    REFUNDED = auto()
    PART_REFUNDED = auto()
    RETURN = auto()  # a refunded sale, or the refund of a sale that has its own row
    UNCLEAR = auto()


UNSOLD = (Fate.FAILED, Fate.CANCELLED, Fate.REFUNDED)
# In the order tried: Taobao's label for a refund also says "closed" and "success".
_WORDS = {
    Fate.FAILED: known.FAILED,
    Fate.REFUNDED: known.REFUNDED,
    Fate.CANCELLED: known.CANCELLED,
    Fate.RETURN: known.RETURN,
    Fate.SOLD: known.SOLD,
}


def read_label(label: str) -> Fate:
    fates = _fates(label)
    back = fates & {Fate.REFUNDED, Fate.RETURN}
    if says(known.PARTLY, label):
        return Fate.PART_REFUNDED if back else Fate.UNCLEAR
    if says(known.UNDECIDED, label):
        return Fate.UNCLEAR
    if says(known.NEGATION, label) and fates != {Fate.FAILED}:
        rest = pattern(known.NEGATION).sub("", phrase(label))
        if _is(known.PAID_FLAG, _gist(rest)):
            return Fate.FAILED
        return Fate.SOLD if _plainly(rest) & {*UNSOLD, Fate.RETURN} else Fate.UNCLEAR
    if Fate.FAILED in fates and says(f"{known.REFUND}|cancel", label):
        return Fate.UNCLEAR  # it may be the refund that failed
    for fate in UNSOLD:
        if fate in fates:
            return fate
    return Fate.RETURN if back else Fate.SOLD if fates == {Fate.SOLD} else Fate.UNCLEAR


def _is(source: str, text: str) -> bool:
    return bool(pattern(source).fullmatch(text))


def _gist(text: str) -> str:
    joined = phrase(text).replace("credit note", "creditnote")
    return " ".join(word for word in joined.split() if not _is(known.FILLER, word))


def _fates(text: str) -> set[Fate]:
    return {
        next((fate for fate, source in _WORDS.items() if _is(source, word)), Fate.UNCLEAR)
        for word in _gist(text).split()
    }


def _plainly(text: str) -> set[Fate]:
    """The one fate that `text` names, if it says nothing else."""
    return fates if len(fates := _fates(text)) == 1 else set()


def _truth(label: str) -> bool | None:
    text = phrase(label) or label
    return True if _is(known.YES, text) else False if _is(known.NO, text) else None


def leave_out_unsold(lines: Lines, refunds_known: bool) -> None:
    """With `refunds_known`, a column gives the amount of each partial refund."""
    unclear = []
    statuses = {name: found for name in lines.spare if (found := _read_column(lines, name))}
    shown = {name: lines.shown(levels) for name, (levels, _) in statuses.items()}
    for name, (levels, fates) in statuses.items():
        rules = lines.rules
        named = [
            v for o in (Option.ONLY, Option.KEEP, Option.RETURNS) for v in rules.values(o, name)
        ]
        fates[levels.named(named)] = Fate.SOLD
        if refunds_known:
            fates[fates == Fate.PART_REFUNDED] = Fate.SOLD
        for at in np.flatnonzero(np.isin(fates, np.array(UNSOLD))):
            label = levels.labels[at]
            why = f"where {name} is {quote(label) if label else 'blank'}"
            lines.leave_out(_undone(lines, levels.codes == at, fates[at]), why)
        unclear.append((name, levels, ~np.isin(fates, np.array([Fate.SOLD, *UNSOLD])), fates))
    # Only now, as one column may have settled the rows that another leaves open.
    for name, levels, is_open, fates in unclear:
        sizes = np.bincount(levels.codes, lines.kept & (lines.value > 0), len(fates))
        rules = lines.rules
        if rules.values(Option.EXCLUDE, name) and not rules.values(Option.KEEP, name):
            # The user has chosen among these values. One that is new to `apply` is asked about.
            rest = levels.labels[(sizes > 0) & ~np.isin(fates, np.array(UNSOLD))].tolist()
            lines.rules = replace(rules, keep=[*rules.keep, Filter(name, rest)]) if rest else rules
        elif (is_open := is_open & (sizes > 0)).any():
            raise _ask(lines, name, levels, is_open, fates, shown[name])


def _ask(
    lines: Lines, name: str, levels: Levels, is_open: np.ndarray, fates: np.ndarray, shown: str
) -> Refusal:
    doubtful = Filter(name, levels.labels[is_open].tolist())
    tally = lines.tally(levels)
    sold = [label for at, label in tally["label"].items() if fates[at] is Fate.SOLD]
    only = Filter(name, sold or tally["label"].tolist()[:1]).setting(Option.ONLY)
    if doubtful.values == [""]:
        only = doubtful.setting(Option.EXCLUDE)
    message = (
        t"cannot tell whether rows are sales where {quote(name)} is {doubtful}. It has "
        t"{shown}. Say which are sales, as in {only}, or give "
        t"{Setting(Option.IGNORE, name)} to count every row"
    )
    if (returns := is_open & (fates == Fate.RETURN)).any():
        netted = Filter(name, levels.labels[returns].tolist()).setting(Option.RETURNS)
        message += t", or {netted} to take those rows off sales that have rows of their own"
    return Refusal(message)


def _undone(lines: Lines, rows: np.ndarray, fate: Fate) -> np.ndarray:
    """The rows to leave out for a label. A negative row nets its sale, unless that goes too."""
    if fate is Fate.REFUNDED and lines.ledger.order:
        rows = rows | _same_sale(lines, rows)
    negative = lines.kept & (lines.value < 0) & (rows | (fate is Fate.REFUNDED))
    if fate is Fate.FAILED or not negative.any():
        return rows
    sales = np.flatnonzero(rows & (lines.value > 0))
    both = np.concatenate([sales, np.flatnonzero(negative)])
    sums = joint_codes(lines.customers.codes[both], pd.factorize(np.abs(lines.value[both]))[0])
    # Each sale takes one refund of its amount with it.
    n_sales, refunds = np.bincount(sums[: len(sales)], minlength=len(both)), sums[len(sales) :]
    paired = pd.Series(refunds).groupby(refunds).cumcount().to_numpy() < n_sales[refunds]
    same_order = np.isin(lines.purchase[negative], lines.purchase[sales])
    gone = rows & (lines.value >= 0)
    gone[negative] = paired | (same_order & (lines.order[negative] >= 0))
    return gone


def _same_sale(lines: Lines, refunded: np.ndarray) -> np.ndarray:
    """Where an order is one row, its earlier row from before it was refunded."""
    sales = lines.kept & (lines.value > 0) & (lines.order >= 0)
    if np.bincount(lines.purchase, sales & ~refunded).max() > 1:
        return refunded
    returned = np.bincount(lines.purchase, lines.value * (sales & refunded))
    return np.asarray(sales & (returned[lines.purchase] == lines.value))


def _read_column(lines: Lines, name: str) -> tuple[Levels, np.ndarray] | None:
    """A column's values and the fate of each, if it bears on whether rows are sales."""
    if says(known.STATUS_OF_A_PERSON, name) and not says("order|pay", name):
        return None
    kind, gist = lines.log.frame[name].dtype.kind, _gist(name)
    undoes = bool(_plainly(name) & {*UNSOLD, Fate.RETURN}) or _is(known.TEST_FLAG, gist)
    confirms = _is(known.PAID_FLAG, gist) or _is(known.PAID_FLAG, phrase(name))
    is_status = says(known.STATUS, name) and not says(known.STATUS_OF_A_THING, name)
    if kind == "M" or name in lines.log.doubts:
        return _read_dates(lines, name, undoes) if (undoes or confirms) and kind == "M" else None
    hints = bool(_fates(name) & {*UNSOLD})  # as in "Cancelled by buyer"
    if not (undoes or confirms or is_status or hints or name in lines.labelled):
        return None
    levels = lines.labelled.get(name) or lines.levels(name)
    labels = levels.labels.tolist()[:-1]
    if not 0 < len(labels) <= MOST_READ:
        return None
    if undoes or confirms:
        if kind in "iuf" and not {*labels} <= {"0", "1"}:
            return None  # money, or a count
        fates = [_read_flag(label, name, confirms) for label in labels]
        return levels, np.array([*fates, Fate.UNCLEAR if confirms else Fate.SOLD])

    is_flag = all(_truth(label) is not None for label in labels)
    if not (is_status or name in lines.labelled or is_flag):
        return None
    if len(labels) == 2 and all(_is(known.LEDGER_SIDE, phrase(label)) for label in labels):
        return None if says(known.A_CARD, name) else _read_sides(lines, name, levels)
    fates = [read_label(label) for label in labels]
    if says(known.STATUS_OF_A_PARCEL, name):  # a late parcel is still a sale
        fates = [Fate.SOLD if fate is Fate.UNCLEAR else fate for fate in [*fates, Fate.SOLD]]
        return (levels, np.array(fates)) if is_status else None
    if lines.rules.values(Option.KEEP, name) or _tells_of_orders(labels, fates):
        matters = True
    elif {*fates} == {Fate.UNCLEAR} and not any(says(known.UNDECIDED, text) for text in labels):
        # A yes or no in another language may answer "paid?" in words that are not known here.
        is_foreign = not all(_is(known.PLAIN_TRUTH, label.lower()) for label in labels)
        suspect = (is_flag and (hints or is_foreign)) or _may_be_status(lines, name, levels)
        matters = (is_status or suspect) and _is_of_orders(lines, levels)
    else:
        sold = np.array([*fates, Fate.UNCLEAR]) == Fate.SOLD
        is_usual = len(labels) <= MOST_OUTCOMES and sold[levels.codes].mean() >= USUAL_SHARE
        matters = is_status or (is_usual and _is_of_orders(lines, levels))
    blank = Fate.UNCLEAR if {Fate.SOLD, Fate.UNCLEAR} & {*fates} else Fate.SOLD
    return (levels, np.array([*fates, blank])) if matters else None


def _read_sides(lines: Lines, name: str, levels: Levels) -> tuple[Levels, np.ndarray]:
    """Credit and debit: whose account it is decides which is a sale, unless the signs show it."""
    n_plus = np.bincount(levels.codes, lines.value > 0, len(levels.labels))
    fates = np.full(len(n_plus), Fate.SOLD)
    if not any(lines.rules.values(o, name) for o in (Option.ONLY, Option.EXCLUDE, Option.RETURNS)):
        fates[n_plus[:-1].argmin()] = Fate.RETURN
    return levels, fates


def _is_of_orders(lines: Lines, levels: Levels) -> bool:
    """False if a column has one value, or one for each customer, as a loyalty tier has."""
    if np.ptp(levels.codes) == 0:
        return False
    seen = pd.DataFrame({"value": levels.codes, "order": lines.purchase})
    n_values, n_orders = seen.groupby(lines.customers.codes).nunique().to_numpy().T
    return bool((n_values > 1).any() or (n_orders > 1).sum() < FEWEST_REGULARS)


def _read_flag(label: str, header: str, confirms: bool) -> Fate:
    truth, said = _truth(label), read_label(label)
    if confirms:
        return said if truth is None else Fate.SOLD if truth else Fate.FAILED
    if truth is None:
        # Under "Refund status", it is the refund that is "Completed".
        return Fate.UNCLEAR if said is Fate.SOLD and not says(known.NEGATION, label) else said
    return next(iter(_plainly(header) - {Fate.UNCLEAR}), Fate.FAILED) if truth else Fate.SOLD


def _read_dates(lines: Lines, name: str, undoes: bool) -> tuple[Levels, np.ndarray] | None:
    """Read a column such as "Cancelled at" or "Paid at", in which any date marks its row."""
    levels = lines.levels(name)
    if not levels.blank.any():
        return None
    marked = Levels(pd.Series(["a date", ""]), levels.blank.astype(np.intp))
    if not undoes:
        has_status = any(says(known.STATUS, other) for other in lines.spare)
        return None if has_status else (marked, np.array([Fate.SOLD, Fate.UNCLEAR]))
    # A date that never varies within a customer may be the end of a membership.
    said = _plainly(name) if _is_of_orders(lines, levels) else set()
    fate = next(iter(said), Fate.UNCLEAR)
    return marked, np.array([fate if fate in UNSOLD else Fate.UNCLEAR, Fate.SOLD])


def _tells_of_orders(labels: list[str], fates: list[Fate]) -> bool:
    """Whether the values show a column to be a status, whatever its header."""
    if any(_plainly(label) & {*UNSOLD, Fate.RETURN} for label in labels):
        return True
    is_open = any(says(known.UNDECIDED, label) for label in labels)
    return Fate.SOLD in fates and (is_open or bool({*UNSOLD, Fate.PART_REFUNDED} & {*fates}))


def _may_be_status(lines: Lines, name: str, levels: Levels) -> bool:
    """Whether a column whose words are unknown has the shape of a status."""
    ledger, labels, sizes = lines.ledger, levels.labels[:-1], np.bincount(levels.codes)
    if len(labels) > MOST_OUTCOMES or sizes.max() < USUAL_SHARE * len(levels.codes):
        return False
    if labels.isin(known.CURRENCY_CODES).all() or says(known.CURRENCY_HEADER, name):
        return False
    if any(says(known.DESCRIPTIVE, text) for text in (name, *labels)):
        return False
    # An order has one status, but its lines have their own colours and sizes.
    n_orders, n_rows = lines.purchase.max() + 1, len(levels.codes)
    n_mixed = joint_codes(lines.purchase, levels.codes).max() + 1 - n_orders
    by_chance = (n_rows - n_orders) * (1 - sizes.max() / n_rows)
    if ledger.order and n_mixed >= max(FEWEST_MIXED, MIXED_SHARE * by_chance):
        return False
    if ledger.amount and not (
        named_as("customer", [ledger.customer]) or named_as("amount", [ledger.amount])
    ):
        return True
    # Among known headers, a flag that is seldom set marks a gift or the like.
    return n_rows >= FEWEST_ROWS and _truth(levels.labels[sizes.argmax()]) is not False
