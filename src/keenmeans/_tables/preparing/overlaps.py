"""Money that a log holds twice: overlapping exports, and an order's total on each of its lines."""

import numpy as np
import pandas as pd

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.ledger import named_as, says
from keenmeans._tables.preparing.lines import Lines, first_rows, joint_codes
from keenmeans._tables.vocabulary import LINE_ID, STATUS
from keenmeans._tables.wording import quote

FEWEST_REPEATS = 3  # customers or amounts that repeat, before that is more than chance
CHANCE = 1e-3  # that ordinary repeats make so long a run anywhere in the log
FEWEST_ROWS = 10  # in fewer, any column may be without repeats
# Of the orders with several lines, this many show one amount throughout if it is their total.
# Separate lines seldom agree, and a voucher or a return makes an order's totals differ.
MOSTLY_ALIKE = 0.6
FEWEST_SEVERAL = 0.05  # without an order id, the share of days on which a customer has two rows


def leave_out_copies(lines: Lines) -> None:
    """Drop rows that an id proves to be copies, and ask if a whole stretch is there twice.

    Scattered repeats are ordinary: a till rings up the same item twice.
    """
    if lines.rules.duplicates == "keep":
        return
    rows = np.flatnonzero(lines.kept)
    kinds = _kinds_of_row(lines, rows)
    firsts = first_rows(kinds)
    if len(firsts) == len(rows):
        return
    originals, copies = rows[firsts], lines.kept.copy()
    copies[originals] = False
    if lines.rules.duplicates == "drop" or _has_line_ids(lines, originals):
        lines.leave_out(copies, "repeating an earlier row")
        return
    doubled, customers = np.bincount(kinds) > 1, lines.customers.codes[originals]
    by_day = np.argsort(lines.day[originals].view(np.int64), kind="stable")
    if _has_long_run(doubled, customers) or _has_long_run(doubled[by_day], customers[by_day]):
        raise Refusal(
            t"a stretch of the log is there twice ({lines.worth(copies)}), as when exports "
            t"overlap: give {Setting(Option.DUPLICATES, 'drop')} to count identical rows once, or "
            t"{Setting(Option.DUPLICATES, 'keep')} if each is a sale"
        )


def _kinds_of_row(lines: Lines, rows: np.ndarray) -> np.ndarray:
    """One number for identical rows. A status may have moved on between two exports."""
    frame = lines.log.frame
    kinds = joint_codes(lines.purchase[rows], pd.factorize(lines.value[rows])[0])
    for name in frame:
        alike = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
        if not len(alike):
            break
        is_known = name in (lines.ledger.customer, lines.ledger.order, lines.ledger.amount)
        if not (is_known or name in lines.rules.ignore or says(STATUS, name)):
            codes = pd.factorize(frame[name].iloc[rows[alike]])[0] + 1
            kinds[alike] = kinds.max() + 1 + joint_codes(kinds[alike], codes)
    return pd.factorize(kinds)[0]


def _has_line_ids(lines: Lines, originals: np.ndarray) -> bool:
    """Whether an id of the sale has a value of its own on every distinct row."""
    ids = [name for name in lines.spare if says(LINE_ID, name)]
    ids += filter(None, [lines.ledger.order])
    frame = lines.log.frame
    return len(originals) >= FEWEST_ROWS and any(
        frame[name].iloc[originals[:FEWEST_ROWS]].is_unique
        and frame[name].iloc[originals].nunique() == len(originals)
        for name in ids
    )


def _has_long_run(doubled: np.ndarray, customers: np.ndarray) -> bool:
    starts, ends = np.flatnonzero(np.diff(doubled, prepend=False, append=False)).reshape(-1, 2).T
    longest = (ends - starts).argmax()
    run = slice(starts[longest], ends[longest])
    length, n_customers = run.stop - run.start, len(np.unique(customers[run]))
    elsewhere = (doubled.sum() - length + 1) / (len(doubled) - length + 2)
    # One customer's lines repeat together, so each customer is one piece of evidence.
    return bool(n_customers >= FEWEST_REPEATS and len(doubled) * elsewhere**n_customers < CHANCE)


def repeated_totals(lines: Lines) -> np.ndarray:
    """The rows whose amount an earlier line of their order has too."""
    rows = np.flatnonzero(lines.kept & ~lines.unpriced)
    kinds = joint_codes(lines.purchase[rows], pd.factorize(lines.written[rows])[0])
    if not lines.ledger.order:  # then only their time shows that lines belong together
        times = lines.log.frame[lines.ledger.date].iloc[rows]
        kinds = joint_codes(kinds, pd.factorize(times)[0] + 1)
    repeats = lines.kept & ~lines.unpriced
    repeats[rows[first_rows(kinds)]] = False
    return repeats


def looks_like_totals(lines: Lines) -> bool:
    """Whether the amount is an order's total, shown again on each of its lines."""
    amount = lines.ledger.amount
    if amount is None or lines.rules.amount_per:
        return False
    priced, repeats = lines.kept & (lines.written > 0), repeated_totals(lines)
    if lines.rules.duplicates == "keep":  # the user has vouched for the identical ones
        rows = np.flatnonzero(lines.kept)
        priced &= np.isin(np.arange(len(priced)), rows[first_rows(_kinds_of_row(lines, rows))])
    n_lines = np.bincount(lines.purchase, priced)
    n_amounts = np.bincount(lines.purchase, priced & ~repeats)
    several, alike = n_lines > 1, (n_lines > 1) & (n_amounts == 1)
    if not lines.ledger.order and several.sum() < FEWEST_SEVERAL * (n_lines > 0).sum():
        return False
    n_different = len(np.unique(lines.written[priced & alike[lines.purchase]]))
    if n_different < FEWEST_REPEATS or alike.sum() < MOSTLY_ALIKE * several.sum():
        return False
    product = unit_product(lines)
    return product is None or not np.allclose(product[priced], lines.written[priced], atol=0.01)


def unit_columns(lines: Lines) -> tuple[str | None, str | None]:
    """The columns of the quantity and the unit price, where a header plainly names them."""
    frame = lines.log.frame
    numeric = [name for name in lines.spare if frame[name].dtype.kind in "iuf"]
    quantity, price = (
        groups[0][0] if (groups := named_as(part, numeric)) and len(groups[0]) == 1 else None
        for part in ("quantity", "price")
    )
    return lines.ledger.quantity or quantity, lines.ledger.price or price


def unit_product(lines: Lines) -> np.ndarray | None:
    quantity, price = unit_columns(lines)
    if quantity is None or price is None:
        return None
    units, each = (lines.log.frame[n].to_numpy(float, na_value=np.nan) for n in (quantity, price))
    return np.asarray(units * each)


def ask_about_totals(lines: Lines) -> Refusal:
    per_order, per_line = (Setting(Option.AMOUNT_PER, unit) for unit in ("order", "line"))
    return Refusal(
        t"{quote(lines.ledger.formula)} is the same on every line of most orders, like an order "
        t"total (the repeats: {lines.worth(repeated_totals(lines))}): give {per_order} to count "
        t"it once, or {per_line} to add up every line"
    )


def count_totals_once(lines: Lines) -> None:
    if lines.rules.amount_per == "order":
        lines.leave_out(repeated_totals(lines), "repeating their order's total")
