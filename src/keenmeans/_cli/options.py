"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def _columns(flag: str, help: str) -> Any:
    return Option(flag, metavar="COLUMNS", help=help)


def _rows(help: str) -> Any:
    return Option(metavar="COLUMN=VALUES", help=help)


# Plain assignments: behind a `type` alias, Typer does not find the flags.
File = Annotated[
    Path, Argument(metavar="FILE", help="Text (compressed or not), a workbook or Parquet.")
]
Files = Annotated[
    list[Path],
    Argument(metavar="FILE", help="One or more tables with the same columns, taken as one."),
]
K = Annotated[
    int | None, Option("--k", "-k", metavar="N", help="Number of segments.  [default: chosen]")
]
Folder = Annotated[
    Path | None,
    Option("--out", "-o", metavar="DIR", help="Folder for the results.  [default: NAME-segments]"),
]
Force = Annotated[bool, Option("--force", help="Replace earlier results.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Format = Annotated[str, Option(metavar="csv|xlsx", help="Format of the table of segments.")]
AsOf = Annotated[
    str | None, Option(metavar="YYYY-MM-DD", help="Count recency, and date inputs, to this day.")
]
Previous = Annotated[
    Path | None,
    Option(metavar="MODEL", help="Start from this model, and keep its numbers and names."),
]
Outcome = Annotated[
    str | None,
    Option(metavar="COLUMN[=VALUES]", help="Compare the segments by this; never cluster on it."),
]
MinSize = Annotated[str | None, Option(metavar="N|N%", help="Fewest rows in a segment.")]
MaxSize = Annotated[str | None, Option(metavar="N|N%", help="Most rows in a segment.")]
AllowMismatch = Annotated[
    bool,
    Option("--allow-mismatch", help="Use a model on rows of another scale, unit or period."),
]

Columns = Annotated[list[str] | None, _columns("--columns", "Use exactly these, as in a,b,c.")]
Include = Annotated[list[str] | None, _columns("--include", "Use these as measures too.")]
Describe = Annotated[list[str] | None, _columns("--describe", "Use these only as categories.")]
Ignore = Annotated[list[str] | None, _columns("--ignore", "Leave these out.")]
Log = Annotated[list[str] | None, _columns("--log", "Take the log of these.")]
NoLog = Annotated[list[str] | None, _columns("--no-log", "Never take the log of these.")]
NoCap = Annotated[list[str] | None, _columns("--no-cap", "Keep the extreme values of these.")]
NoScale = Annotated[list[str] | None, _columns("--no-scale", "Do not z-score these.")]
Fill = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE", help="Fill missing values with this, not the median. Repeatable."
    ),
]

Only = Annotated[list[str] | None, _rows("Use only these rows, as in Status=Paid,Sent.")]
Exclude = Annotated[list[str] | None, _rows("Leave these rows out.")]
Keep = Annotated[list[str] | None, _rows("Count these doubtful rows as they are written.")]
Returns = Annotated[list[str] | None, _rows("Count these rows as negative.")]
Unread = Annotated[list[str] | None, _columns("--ignore", "Draw no conclusion from these.")]
Subtract = Annotated[list[str] | None, _columns("--subtract", "Money to take off each row.")]
DiscountRate = Annotated[str | None, column("Fraction or percentage to take off each row.")]
AmountPer = Annotated[
    str | None, Option(metavar="line|order", help="Whether an amount is its whole order's.")
]
Duplicates = Annotated[
    str | None, Option(metavar="drop|keep", help="What to do with identical rows.")
]

Encoding = Annotated[str | None, Option(metavar="NAME", help="Text encoding, such as cp1251.")]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="Sheet of a workbook, or several to join: a,b or '*'.")
]
Separator = Annotated[
    str | None, Option(metavar="CHAR", help="Character between fields, or tab or space.")
]
Decimal = Annotated[str | None, Option(metavar=".|,", help="Decimal mark.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy", help="Day first or month first.")]
TimeZone = Annotated[
    str | None,
    Option(metavar="NAME", help="The shop's zone, such as Europe/Paris, for times with an offset."),
]


def parse_fill(pairs: list[str] | None) -> dict[str, float]:
    fill = {}
    for pair in pairs or []:
        try:
            name, value = pair.rsplit("=", 1)
            fill[name] = float(value)
        except ValueError:
            raise ValueError(f"--fill takes COLUMN=NUMBER, not {pair!r}") from None
    return fill
