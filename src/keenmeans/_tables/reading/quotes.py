"""Tell a cell of several lines from records that two stray quotes have swallowed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keenmeans._tables.reading.kinds import Kind, classify, is_value
from keenmeans._tables.reading.strings import TEXT, column_of, filled, matches, sample

# This many lines of one row that each fit the table are records. Text alone fits more easily.
RECORDS_WITH_VALUES, RECORDS_OF_TEXT = 2, 3
BREAK = r"\r\n?|\n"


def swallowed_record(table: pa.Table, ragged: list[str], mark: str) -> str | None:
    """The first line of a row whose lines are each a record. `ragged` are rows of other widths."""
    width = table.num_columns
    if width < 2:
        return None
    broken = np.any([matches(column, BREAK) for column in table.columns], axis=0)
    joined = pc.binary_join_element_wise(*table.filter(broken).columns, pa.scalar(mark, TEXT))
    rows = pa.chunked_array([*joined.chunks, *column_of(ragged).chunks], TEXT).combine_chunks()
    by_row = pc.split_pattern_regex(rows, BREAK)
    lines, owners = pc.list_flatten(by_row), np.asarray(pc.list_parent_indices(by_row))
    # A separator inside a properly quoted cell does not divide it.
    fields = pc.split_pattern(pc.replace_substring_regex(lines, r'"[^"]*"', ""), mark)
    full = np.flatnonzero(np.asarray(pc.list_value_length(fields)) == width)
    fields = fields.take(full)

    fits, valued, has_values = np.ones(len(full), bool), np.zeros(len(full), bool), False
    for position, column in enumerate(table.columns):
        kinds = classify(pc.utf8_trim_whitespace(sample(column, filled(column) & ~broken)))
        if len(full) and len(kinds) and 2 * is_value(kinds).sum() >= len(kinds):
            cells = pa.chunked_array([pc.utf8_trim(pc.list_element(fields, position), ' "')])
            found = classify(cells)
            fits &= found != Kind.WORD
            valued |= is_value(found)
            has_values = True
    if has_values:  # a line that merely ends in a separator is no record
        fits &= valued
    n_records = np.bincount(owners[full[fits]], minlength=len(rows))
    swallowed = n_records >= (RECORDS_WITH_VALUES if has_values else RECORDS_OF_TEXT)
    swallowed &= 2 * n_records > np.bincount(owners, minlength=len(rows))
    return str(by_row[int(swallowed.argmax())][0].as_py()) if swallowed.any() else None
