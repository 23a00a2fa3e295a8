"""What a line is worth: its currency, its sign, and the refunds and discounts to take off."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from keenmeans._tables import vocabulary as known
from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.preparing.filters import Filter, matching
from keenmeans._tables.preparing.ledger import FEW_VALUES, Ledger, is_whole, sample_of_rows, says
from keenmeans._tables.preparing.lines import Lines
from keenmeans._tables.preparing.overlaps import unit_columns, unit_product
from keenmeans._tables.preparing.source import numbers
from keenmeans._tables.reading import Table, load_frame
from keenmeans._tables.reading.names import names_an_id
from keenmeans._tables.wording import listed, money, quote

CENT = 0.011  # two amounts that were each rounded to cents may differ by this
MOSTLY = 0.9  # of the rows, for a sum that holds to be no accident
MOST_RETURNS = 0.3  # of the rows; a column that is negative more often is no quantity
# Among this many different prices, so many more matches with the discount added back are no chance.
FEWEST_PRICES, RESTORED_SHARE = 10, 0.5
_UNIT = re.compile(f"{known.CURRENCY}|{known.UNIT}$")


def values_of(log: Table, ledger: Ledger, wanted: np.ndarray) -> np.ndarray:
    """Each row's value as the file gives it."""
    if ledger.amount is not None:
        return _amounts(log, ledger.amount, wanted)
    assert ledger.quantity is not None and ledger.price is not None
    quantity, price = numbers(log, ledger.quantity), _amounts(log, ledger.price, wanted)
    # Some tills put the minus sign of a return on both.
    return np.where((quantity < 0) & (price < 0), -1.0, 1.0) * quantity * price


def _amounts(log: Table, name: str, wanted: np.ndarray) -> np.ndarray:
    """A column that mixes currency signs is text, but its `wanted` rows may have only one."""
    column = log.frame[name]
    if column.dtype.kind in "biufmM" or name in log.doubts or len(_units(column)) < 2:
        return numbers(log, name)
    if len(units := _units(column[wanted])) > 1:
        raise Refusal(
            t"{quote(name)} mixes the currencies {listed(units)}, which cannot be added: convert "
            t"them, or choose the rows of one by another column with {Option.ONLY}"
        )
    values = np.full(len(column), np.nan)
    values[wanted] = numbers(load_frame(column[wanted].to_frame(), decimal=log.decimal), name)
    return values


def unit_of(table: Table, name: str) -> str | None:
    """The currency sign or unit that a column's cells were typed with, if any."""
    cells = table.cells[name]
    units = [] if cells.dtype.kind in "biuf" else _units(sample_of_rows(cells))
    return units[0] if len(units) == 1 else None


def _units(cells: pd.Series) -> list[str]:
    shapes = cells.dropna().astype("str").str.replace(r"[\d.,]+", "0", regex=True).unique()
    found = (match[0].strip() for shape in shapes if (match := _UNIT.search(shape.strip())))
    return sorted({known.SAME_CURRENCY.get(unit, unit.removesuffix("s") or unit) for unit in found})


def check_amounts(lines: Lines) -> None:
    """Refuse to count as zero a cell such as "about 12"."""
    if not (rows := lines.kept & lines.unpriced).any():
        return
    ledger = lines.ledger
    for name in filter(None, [ledger.amount] if ledger.amount else [ledger.quantity, ledger.price]):
        cells = lines.log.cells[name][rows & lines.log.frame[name].isna().to_numpy()].astype("str")
        lost = cells[cells.str.contains("[1-9]") & ~cells.isin(known.MISSING)].str.strip()
        if odd := sorted({*lost} - {*lines.rules.values(Option.KEEP, name)}):
            some = Filter(name, odd[:FEW_VALUES])
            raise Refusal(
                t"{quote(name)} has {listed(odd)}, which cannot be read as a number: correct the "
                t"file, or give {some.setting(Option.EXCLUDE)} to leave out those rows"
            )


def single_currency(lines: Lines) -> str | None:
    """The log's currency, if it shows one. Several are refused."""
    currency = unit_of(lines.log, lines.ledger.amount or lines.ledger.price or "")
    for name, levels in lines.labelled.items():
        labels = lines.tally(levels)["label"]
        codes = labels[labels != ""].str.upper().map(lambda c: known.SAME_CURRENCY.get(c, c))
        found = codes.unique().tolist()
        are_codes = all(code in known.CURRENCY_CODES or code in known.SIGNS for code in found)
        if not found or not (are_codes or says(known.CURRENCY_HEADER, name)):
            continue
        if len(found) > 1:
            one = Filter(name, [labels[codes.index[0]]]).setting(Option.ONLY)
            raise Refusal(
                t"{quote(name)} has several currencies, which cannot be added: "
                t"{lines.shown(levels)}. Choose one, as in {one}, or give "
                t"{Setting(Option.IGNORE, name)} if {quote(lines.ledger.formula)} is already in one"
            )
        currency = currency or found[0]
    return currency


def net_returns(lines: Lines) -> None:
    """Make negative the returns that only a label or the sign of their quantity marks."""
    for marked in lines.rules.returns:
        rows = matching(lines.log, marked, lines.leaders)
        _negate(lines, rows, f"returns ({marked.column} is {marked})")
    if lines.ledger.amount is None:
        return
    if quantity := unit_columns(lines)[0]:
        _negate(lines, numbers(lines.log, quantity) < 0, f"returns ({quantity} is negative)")
        return
    for name in _numeric(lines):
        column = lines.log.frame[name]
        rows = (column < 0).to_numpy(bool, na_value=False) & lines.kept & (lines.value > 0)
        if not 0 < rows.mean() <= MOST_RETURNS or not is_whole(column):
            continue
        is_other = says(f"{known.NOT_MONEY}|{known.REFUND}|{known.DISCOUNT}", name)
        if 1 <= column.median() <= FEW_VALUES and not is_other and not names_an_id(name):
            amount = Setting(Option.AMOUNT, lines.ledger.amount)
            raise Refusal(
                t"{quote(name)} is negative where the amount is not ({lines.worth(rows)}), as a "
                t"quantity is on a return: give {amount} {Setting(Option.QUANTITY, name)} to take "
                t"those off, or {Setting(Option.IGNORE, name)} if they are sales"
            )


def _negate(lines: Lines, rows: np.ndarray, what: str) -> None:
    twice = np.where(rows & (lines.value > 0), 2 * lines.value, 0.0)
    lines.take_off(twice, f"{what}, turned from plus to minus")


def _numeric(lines: Lines) -> list[str]:
    log = lines.log
    doubted = {name for name, doubt in log.doubts.items() if doubt.option is Option.DECIMAL}
    return [name for name in lines.spare if log.frame[name].dtype.kind in "iuf" or name in doubted]


def deduction_columns(lines: Lines, kind: str) -> list[str]:
    """The spare columns of numbers whose header says `kind`, other than flags."""
    return [
        name
        for name in _numeric(lines)
        if says(kind, name) and not says(known.NOT_TAKEN_OFF, name)
        if not np.isin(_sizes(lines, name), (0, 1)).all()
    ]


def _sizes(lines: Lines, name: str) -> np.ndarray:
    """Exports differ on whether an amount taken off has a minus sign."""
    return np.abs(np.nan_to_num(numbers(lines.log, name)))


def take_off_deductions(lines: Lines) -> None:
    """Take off the discounts and refunds that the value does not allow for yet."""
    for kind, judge in ((known.DISCOUNT, _judge_discount), (known.REFUND, _judge_refund)):
        for name in deduction_columns(lines, kind):
            if (rows := (_sizes(lines, name) > 0) & (lines.value > 0))[lines.kept].any():
                judge(lines, name, rows)
    if rate := lines.rules.discount_rate:
        lines.take_off(lines.value * _rates(lines, rate), f"discounts ({rate})")
    for name in lines.rules.subtract:
        sizes = _sizes(lines, name)
        # A negative row is a refund already, and its discount makes it smaller.
        back = 0.0 if says(known.REFUND, name) else -sizes
        lines.take_off(np.where(lines.value < 0, back, sizes), name)


def _rates(lines: Lines, name: str) -> np.ndarray:
    sizes = _sizes(lines, name)
    if sizes.max() > 100:
        raise Refusal(
            t"{quote(name)} goes up to {sizes.max():g}, too much for {Option.DISCOUNT_RATE}"
        )
    return sizes / 100 if sizes.max() > 1 or unit_of(lines.log, name) == "%" else sizes


def _agree(one: np.ndarray, other: np.ndarray, rows: np.ndarray) -> bool:
    return bool(np.mean(np.abs(one[rows] - other[rows]) <= CENT) >= MOSTLY)


def _judge_discount(lines: Lines, name: str, rows: np.ndarray) -> None:
    rules, amount, sizes = lines.rules, lines.ledger.amount, _sizes(lines, name)
    unit = unit_of(lines.log, name)
    is_rate = unit == "%" or "%" in name or says(known.A_RATE, name)
    is_rate = sizes.max() <= 100 and (is_rate or (unit is None and sizes.max() < 1))
    if amount is None and is_rate and not rules.discount_rate and not rules.subtract:
        lines.rules = replace(rules, discount_rate=name)
        return
    if amount is not None and _is_net(lines, amount, name, rows):
        lines.rules = replace(rules, ignore=[*rules.ignore, name])
        return
    as_rate = t"{Setting(Option.DISCOUNT_RATE, name)} if it is a fraction or percentage, "
    raise Refusal(
        t"{quote(name)} holds discounts (on {lines.worth(rows)}) that may still have to come off "
        t"{quote(lines.ledger.formula)}: give "
        + (as_rate if sizes.max() <= 100 else t"")
        + t"{Setting(Option.SUBTRACT, name)} if it is money off the row, or "
        t"{Setting(Option.IGNORE, name)} if it is off already"
    )


def _is_net(lines: Lines, amount: str, discount: str, rows: np.ndarray) -> bool:
    """Whether the amount is after the discount: by other columns, its header or its prices."""
    sizes, value, product = _sizes(lines, discount), lines.written, unit_product(lines)

    def discounted(before: np.ndarray, after: np.ndarray) -> bool:
        ways = (before - sizes, before * (1 - sizes), before * (1 - sizes / 100))
        return any(_agree(way, after, rows) for way in ways)

    others = [n for n in _numeric(lines) if n != discount and n not in lines.log.doubts]
    columns = [numbers(lines.log, name) for name in others]
    if any(discounted(gross, value) for gross in [*columns, product] if gross is not None):
        return True
    if product is not None and _agree(product, value, rows):
        return False
    if any(discounted(value, net) for net in columns):
        return False
    if says(known.GROSS_AMOUNT, amount):
        return False
    return says(known.PAID_AMOUNT, amount) or _restores_prices(lines, sizes, rows & lines.kept)


def _restores_prices(lines: Lines, sizes: np.ndarray, rows: np.ndarray) -> bool:
    """Whether adding the discounts back gives the prices that rows without one were sold at."""
    quantity, value = unit_columns(lines)[0], lines.written
    units = numbers(lines.log, quantity) if quantity else 1.0
    with np.errstate(divide="ignore", invalid="ignore"):
        ways = (value, value + sizes, value / (1 - sizes), value / (1 - sizes / 100))
        written, *restored = (np.round(way / units, 2) for way in ways)
    prices = written[lines.kept & (sizes == 0) & (value > 0)]
    if len(np.unique(written[rows])) < FEWEST_PRICES:
        return False
    as_written, *shares = (np.isin(way[rows], prices).mean() for way in (written, *restored))
    return bool(max(shares) - as_written >= RESTORED_SHARE)


def _judge_refund(lines: Lines, name: str, rows: np.ndarray) -> None:
    rules, sizes, formula = lines.rules, _sizes(lines, name), lines.ledger.formula
    ignore = Setting(Option.IGNORE, name)
    if says(known.A_COUNT, name) or says(known.A_RATE, name):
        raise Refusal(
            t"{quote(name)} tells of returns (on {lines.worth(rows)}) but not their value: name a "
            t"column that does with {Option.SUBTRACT}, and give {ignore}; that alone if they are "
            t"off {quote(formula)} already"
        )
    # A full refund that equals its row's value shows the value to be before refunds.
    gap = (lines.written - sizes)[(sizes > 0) & (lines.written >= 0)]
    if (np.abs(gap) <= CENT).any() and (gap >= -CENT).all():
        lines.rules = replace(rules, subtract=[*rules.subtract, name])
        return
    raise Refusal(
        t"{quote(name)} holds refunds of {money(sizes[rows & lines.kept].sum())} that may still "
        t"have to come off {quote(formula)}: give {Setting(Option.SUBTRACT, name)} if so, or "
        t"{ignore} if they are off already"
    )
