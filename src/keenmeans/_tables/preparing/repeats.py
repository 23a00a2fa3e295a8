"""Notice a transaction log that was given as a table of customers."""

import re

import pandas as pd

from keenmeans._tables.messages import Option
from keenmeans._tables.preparing.roles import holds_ids
from keenmeans._tables.reading import Table
from keenmeans._tables.reading.names import names_an_id
from keenmeans._tables.vocabulary import LEDGER_HEADERS, POSTCODE
from keenmeans._tables.wording import count, quote, without_unit, words

FEWEST_REPEATS = 0.05  # of the rows; a table of customers may hold a few twice
FEWEST_CUSTOMERS = 10  # an id with fewer values is a shop's or a plan's
LONGEST_HEADER = 60  # letters matched, which bounds the patterns' backtracking
CODES_SEEN = 200  # cells that show whether a column holds codes, such as C017


def transaction_notes(table: Table) -> list[str]:
    """A note if the table has dates, and a customer who comes back on several rows."""
    frame = table.frame
    in_doubt = {
        doubt.column for doubt in table.doubts.values() if doubt.option is Option.DATE_ORDER
    }
    others = [name for name in frame if frame[name].dtype.kind != "M" and name not in in_doubt]
    if len(others) == frame.shape[1]:
        return []
    # Where no header says customer, an id for each row may be the customer's: then say nothing.
    ids = _customer_column(others) or [name for name in others if _holds_ids(table, name)]
    sizes = {name: frame[name].nunique() for name in ids}
    if not sizes:
        return []
    name = max(sizes, key=sizes.__getitem__)
    n_rows = frame[name].count()
    if not FEWEST_CUSTOMERS <= sizes[name] <= (1 - FEWEST_REPEATS) * n_rows:
        return []
    return [
        f"This looks like a transaction log: {count(n_rows, 'row')} have only {sizes[name]:,} "
        f"values of {quote(name)}. Rows were segmented, so a customer may be in several segments; "
        "rfm gives each customer one."
    ]


def _customer_column(names: list[str]) -> list[str]:
    letters = {name: "".join(words(without_unit(name)))[:LONGEST_HEADER] for name in names}
    for pattern in LEDGER_HEADERS["customer"]:
        if found := [name for name in names if re.fullmatch(pattern, letters[name])]:
            return found
    return []


def _holds_ids(table: Table, name: str) -> bool:
    column = table.frame[name]
    if POSTCODE.search(" ".join(words(name))):
        return False
    if names_an_id(name):
        return True
    if column.dtype.kind in "iuf":
        return holds_ids(table, name)
    some = column.head(CODES_SEEN).dropna()
    is_text = isinstance(column.dtype, pd.StringDtype) and not some.empty
    return is_text and bool(some.str.fullmatch(r"\S*[0-9@]\S*").all())
