"""Find the customer, date, order and amount columns of a transaction log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from keenmeans._tables import vocabulary as known
from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.source import require_column
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.names import names_a_date, names_an_id
from keenmeans._tables.wording import listed, pattern, phrase, without_unit, words

SAMPLE_ROWS = 2000  # shows a column's shape
FEW_VALUES = 12  # payment methods, channels or statuses; customers and orders are more
MOST_UNNAMED = 4  # among more unknown columns, one that looks like ids proves little
MOSTLY = 0.9  # leaves room for a few odd rows
DENSE = 0.8  # running ids fill at least this much of their range...
FIRST_IDS = (3, 100)  # ...and start at or below the first of these, or from the second
SMALL_SUM = 1000  # ids below this would run on
SKEW = 1.5  # amounts reach this much further above their median than below it


@dataclass(frozen=True)
class Ledger:
    """Which column plays each part.

    A row's value is `amount`, with the sign of `quantity` if there is one, else `quantity` times
    `price`.
    """

    customer: str
    date: str
    order: str | None = None
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The column of each part that has one."""
        return {part: name for part, name in vars(self).items() if name is not None}

    @property
    def formula(self) -> str:
        return self.amount or f"{self.quantity} x {self.price}"


def find_ledger(table: Table, ignore: Sequence[str] = (), **asked: str | None) -> Ledger:
    """Complete the columns that were `asked` for, by their headers or else by their shape.

    An `order` of "" means one order a day.
    """
    parts = {part: require_column(table, name) for part, name in asked.items() if name}
    if parts.keys() >= {"amount", "price"}:
        raise Refusal(t"give either {Option.AMOUNT}, or {Option.QUANTITY} and {Option.PRICE}")
    given, frame = set(parts), table.frame
    filled = [name for name in frame if name not in ignore and frame[name].notna().any()]

    def free() -> list[str]:
        return [name for name in filled if name not in parts.values()]

    def find(part: str, fits: Callable[[str], bool] = lambda name: True) -> str | None:
        if part not in parts and (name := _best(part, named_as(part, free()), fits, table)):
            parts[part] = name
        return parts.get(part)

    def need(part: str) -> str:
        if part not in parts:
            raise Refusal(
                t"found no {part} column among {listed(frame.columns)}: name it with {Option(part)}"
            )
        return parts[part]

    find("customer")
    find("date", lambda name: _holds_dates(table, name))
    if (given & {"quantity", "price"} and "amount" not in given) or not find(
        "amount", lambda name: not _is_flag(frame[name])
    ):
        find("quantity"), find("price")
    elif "amount" not in given and words(parts["amount"]) == known.MONEY_OR_COUNT:
        _check_is_money(parts["amount"], free())

    unnamed = [name for name in free() if not _has_another_part(table, name)]
    lacks_money = not parts.keys() & {"amount", "quantity", "price"}
    parts |= _by_shape(table, unnamed, "customer" not in parts, lacks_money)
    customer, date = need("customer"), need("date")
    if asked.get("order") != "" and not find("order", lambda n: _numbers_orders(frame, n, parts)):
        parts |= _order_by_shape(frame, free(), customer, date)

    if "amount" not in parts and "quantity" not in parts and "price" in parts.keys() - given:
        _check_is_whole_price(frame, parts["price"], [n for n in unnamed if n in free()])
        parts["amount"] = parts.pop("price")
    if "amount" not in parts:
        need("quantity" if "price" in parts else "price" if "quantity" in parts else "amount")
    return Ledger(**parts)


def named_as(part: str, names: Sequence[str]) -> list[list[str]]:
    """The columns whose headers fit a part, in groups from the surest down."""
    letters = {name: phrase(without_unit(name)).replace(" ", "") for name in names}
    groups = (
        [name for name in names if pattern(source).fullmatch(letters[name])]
        for source in known.LEDGER_HEADERS[part]
    )
    return [group for group in groups if group]


def says(source: str, name: str) -> bool:
    """Whether a header or label has a pattern of the vocabulary."""
    return bool(pattern(source).search(phrase(name)))


def sample_of_rows(column: pd.Series) -> pd.Series:
    return column.iloc[:: max(len(column) // SAMPLE_ROWS, 1)].dropna()


def is_whole(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool((column.dropna() % 1 == 0).all())


def _has_cents(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and not is_whole(sample_of_rows(column))


def _best(
    part: str, groups: list[list[str]], fits: Callable[[str], bool], table: Table
) -> str | None:
    for group in groups:
        matches = [name for name in group if fits(name)]
        if len(matches) > 1 and part != "order":
            raise Refusal(t"{listed(matches)} could each be the {part}: choose with {Option(part)}")
        if len(matches) > 1:
            # An order may be billed in several invoices, so the coarsest id is the order's.
            return min(matches, key=lambda name: table.frame[name].nunique())
        if matches:
            return matches[0]
    return None


def _holds_dates(table: Table, name: str) -> bool:
    """Whether a column is dates, or is called a date and so should be."""
    in_doubt = name in table.doubts and table.doubts[name].option is Option.DATE_ORDER
    return table.frame[name].dtype.kind == "M" or in_doubt or names_a_date(name)


def _is_flag(column: pd.Series) -> bool:
    """A column called "Paid" may hold yes and no."""
    if column.dtype.kind in "biuf":
        return set(column.dropna().unique()[:3].tolist()) == {0, 1} or column.dtype.kind == "b"
    return not sample_of_rows(column).astype("str").str.contains(r"\d").any()


def _check_is_money(amount: str, others: list[str]) -> None:
    if not named_as("quantity", others) and (prices := named_as("price", others)):
        raise Refusal(
            t"{amount!r} may be money, or a quantity to multiply by {prices[0][0]!r}: "
            t"name it with {Option.AMOUNT} or with {Option.QUANTITY}"
        )


def _check_is_whole_price(frame: pd.DataFrame, price: str, others: list[str]) -> None:
    """A price is the row's value only if no column could be the number of units."""
    for name in others:
        column = frame[name]
        if says(known.NOT_MONEY, name) or names_an_id(name) or not is_whole(column):
            continue
        if column.max() > 1 and 1 <= column.median() <= FEW_VALUES and (column == 1).any():
            raise Refusal(
                t"{price!r} may be the value of a row, or a price to multiply by {name!r}: "
                t"name the first with {Option.AMOUNT} or the second with {Option.QUANTITY}"
            )


def _has_another_part(table: Table, name: str) -> bool:
    is_named = any(named_as(part, [name]) for part in ("quantity", "price"))
    is_named |= bool(named_as("order", [name])) and not _has_cents(table.frame[name])
    return is_named or _holds_dates(table, name) or says(f"{known.DISCOUNT}|{known.REFUND}", name)


def _by_shape(table: Table, names: list[str], customer: bool, amount: bool) -> dict[str, str]:
    """The customer and the amount, as far as they are wanted and only one column could be each."""
    if not (customer or amount):
        return {}
    frame = table.frame
    numeric = [n for n in names if frame[n].dtype.kind in "iuf" or n in table.doubts]
    sums = [n for n in numeric if amount and not says(known.NOT_MONEY, n) and not names_an_id(n)]
    sums = [n for n in sums if n in table.doubts or not _is_flag(frame[n])]
    ids = [n for n in names if n not in numeric or is_whole(frame[n])]
    ids = [n for n in ids if not says(f"{known.NOT_A_CUSTOMER}|{known.NOT_MONEY}", n)]
    if not customer or len(names) > MOST_UNNAMED:
        ids = []
    fewest = FEW_VALUES if len(ids) > 1 else min(FEW_VALUES, len(frame) / FEW_VALUES)
    ids = [n for n in ids if frame[n].nunique() > fewest and _may_be_ids(frame[n], len(names))]
    if len(ids) > 1 and len(sums) == 1:
        ids = [n for n in ids if n not in sums]
    if len(ids) == 2 and ids == sums:
        pairs = (ids, ids[::-1])
        ids = [a for a, b in pairs if _looks_like_ids(frame[a]) and _looks_like_money(frame[b])]
    if len(ids) > 1:  # an id that never comes back is the order's or the line's
        ids = [n for n in ids if frame[n].nunique() < frame[n].count()]
    found = {"customer": ids[0]} if len(ids) == 1 else {}
    sums = [n for n in sums if n not in found.values()]
    return found | ({"amount": sums[0]} if len(sums) == 1 else {})


def _may_be_ids(column: pd.Series, n_unnamed: int) -> bool:
    """No times of day; and beside other columns no plain words, which may be goods or towns."""
    text = sample_of_rows(column).astype("str")
    if text.str.match(r"\d\d?:\d\d").any():
        return False
    return n_unnamed <= 2 or bool(text.str.contains(r"[\d@]").mean() >= MOSTLY)


def _looks_like_ids(column: pd.Series) -> bool:
    """Whole numbers that have one length or run on from a usual start, and are not round."""
    values = np.unique(column.dropna().to_numpy(dtype=np.float64))
    if values[0] < 0 or np.mean(values % 5 == 0) > MOSTLY:
        return False
    one_length = len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}") > 3
    runs_on = len(values) >= DENSE * (np.ptp(values) + 1)
    return one_length or (runs_on and not FIRST_IDS[0] < values[0] < FIRST_IDS[1])


def _looks_like_money(column: pd.Series) -> bool:
    """Whole numbers that are small, round or crowded at the low end, as scattered ids are not."""
    low, median, high = column.quantile([1 - MOSTLY, 0.5, MOSTLY])
    is_plausible = high < SMALL_SUM or (column % 5 == 0).mean() > MOSTLY
    return bool(is_plausible or high - median > SKEW * (median - low)) and not _looks_like_ids(
        column
    )


def _numbers_orders(frame: pd.DataFrame, name: str, parts: dict[str, str]) -> bool:
    """False for a payment method or a kind of order, which many customers have at once."""
    if _has_cents(frame[name]):
        return False
    some = sample_of_rows(frame[name]).astype("str")
    has_digits = some.str.contains(r"\d").mean() > 1 - MOSTLY
    if has_digits and some.nunique() > FEW_VALUES:
        return True
    keys = [name, parts["date"]] if has_digits else [name]
    return bool((frame.groupby(keys)[parts["customer"]].nunique() <= 1).mean() >= MOSTLY)


def _order_by_shape(
    frame: pd.DataFrame, names: list[str], customer: str, date: str
) -> dict[str, str]:
    """A code that one customer has on one date: shown as "#1001", or shared by several lines."""
    found = {}
    for name in names:
        column, some = frame[name], sample_of_rows(frame[name])
        if says(known.NOT_AN_ORDER, name) or column.dtype.kind in "bfmM" or some.empty:
            continue
        text = some.astype("str")
        if not text.str.fullmatch(r"[^\s@:]*\d[^\s@:]*").all() or some.nunique() <= FEW_VALUES:
            continue
        n_codes = column.nunique()
        shared = n_codes <= MOSTLY * column.count()
        if not (shared or text.str.startswith("#").all()) or n_codes < frame[customer].nunique():
            continue
        if (frame.groupby(name)[[customer, date]].nunique() <= 1).all(axis=None):
            found[name] = n_codes
    return {"order": min(found, key=found.__getitem__)} if found else {}
