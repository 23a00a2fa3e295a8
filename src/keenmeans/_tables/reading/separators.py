"""Find what separates the fields of a text file."""

import re
from collections import Counter
from itertools import islice

from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.reading.kinds import Kind, kinds_of

SPACES = " "
WIDE_GAPS = "  "  # two spaces or more, in aligned text whose cells hold single spaces
NO_SEPARATOR = "\x1f"
# In order of precedence: the earlier a character, the rarer it is inside a cell.
CANDIDATES = ("\t", ";", "|", ",", SPACES, WIDE_GAPS)
NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "comma": ",", "semicolon": ";"}
QUOTED = r'"[^"]*(?:""[^"]*)*"'
# Enough to outnumber any titles, and quick to split six ways.
SAMPLE_LINES = 120
SAMPLE_BYTES = 2**20
# Free text may hold another separator, in up to this share of the cells.
MOST_UNSPLIT = 0.1
# The first fields of a row say as much as all of them.
SAMPLE_FIELDS = 30
# Twice the sample is scanned, as comments and quoted line breaks drop out of it.
SCANNED_LINES = 2 * SAMPLE_LINES
# A separator splits at least one line in this many; the rest may be titles and notes.
LINES_PER_SPLIT = 3
# Prose has spaces too, so they separate only if this share of the lines has one width.
FEWEST_ALIGNED = 0.5


def check_separator(separator: str) -> str:
    separator = NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise Refusal(
            t"{Option.SEPARATOR} takes one character, 'tab' or 'space', not {separator!r}"
        )
    return separator


def first_lines(data: bytes) -> list[str]:
    """The first rows that hold anything, with quoted text masked so that nothing splits it."""
    ends = islice(re.finditer(rb"[^\r\n]+", data[:SAMPLE_BYTES]), SCANNED_LINES)
    text = data[: max((line.end() for line in ends), default=0)].decode(errors="ignore")
    text = re.sub(rf"(?<![^\s,;|]){QUOTED}", lambda quoted: "q" * (quoted[0] != '""'), text)
    lines = [line for line in re.split(r"[\r\n]+", text) if line.strip()]
    return ([line for line in lines if not line.startswith("# ")] or lines)[:SAMPLE_LINES]


def split(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return line.split()
    if separator == WIDE_GAPS:
        return re.split(r"\s{2,}", line.strip())
    return [field.strip() for field in line.split(separator)]


def usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of fields, other than a title's one, and its share of the rows."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 1, 0.0
    width = max(widths, key=lambda width: (widths[width], width))
    return width, widths[width] / len(rows)


def find_separator(lines: list[str]) -> str:
    heading, *rest = kinds_of([[line.strip()] for line in lines])
    one_name = heading == [Kind.WORD] and not re.search(r"[\t;|,]", lines[0])
    if one_name and rest and [Kind.WORD] not in rest:
        return NO_SEPARATOR  # one column, in which a comma is part of a number
    scores = {separator: _score(lines, separator) for separator in CANDIDATES}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else NO_SEPARATOR


def _score(lines: list[str], separator: str) -> tuple[float, ...]:
    """Rank a separator by whether it gives a clean row of names, then by the values it frees."""
    rows = [split(line, separator) for line in lines]
    width, share = usual_width(rows)
    split_rows = [row for row in rows if len(row) > 1]
    by_spaces = separator in (SPACES, WIDE_GAPS)
    if not split_rows or LINES_PER_SPLIT * len(split_rows) < len(rows):
        return ()
    foreign = re.compile(r"[\t;|,]" if by_spaces else r"[\t;|]")
    named = any(
        (len(row) == width if by_spaces else 2 * len(row) > width)
        and any(re.search(r"[^\W\d]", cell) for cell in row)
        and all(re.search(r"[^\W\d]|^\d*$|^#$", c) and not foreign.search(c) for c in row)
        for row in split_rows
    )
    cells = [cell for row in split_rows for cell in row[:SAMPLE_FIELDS]]
    (kinds,) = kinds_of([cells])
    n_values = sum(kind in (Kind.NUMBER, Kind.DATE) for kind in kinds)
    n_unsplit = sum(
        kind == Kind.WORD and bool(foreign.search(cell))
        for cell, kind in zip(cells, kinds, strict=True)
    )
    if not by_spaces:
        clean = n_unsplit <= MOST_UNSPLIT * len(cells) and n_values > len(split_rows)
        return (named or clean, 1, n_values, share)
    # Spaces come last, unless every comma in the file is inside a number.
    rank = 0 if n_unsplit or any("\t" in line for line in lines) else 2
    return (named, rank, share, n_values) if n_values and share >= FEWEST_ALIGNED else ()
