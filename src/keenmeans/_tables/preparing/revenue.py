"""The money of a log, from the file's total down to what was segmented."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from keenmeans._tables.wording import count, money

# Sums are rounded to this many decimals, so that a sale and its return cancel exactly.
MONEY_DECIMALS = 8


class LeftOut(NamedTuple):
    reason: str
    rows: int
    amount: float

    @property
    def note(self) -> str:
        return f"Left out {self.reason}, worth {money(self.amount)}."


@dataclass(frozen=True)
class Revenue:
    """`total`, less every amount in `left_out`, is `segmented`."""

    total: float
    left_out: list[LeftOut]
    segmented: float

    def summary(self) -> dict[str, Any]:
        entries = [entry._replace(amount=_tidy(entry.amount)) for entry in self.left_out]
        return {
            "total": _tidy(self.total),
            "left_out": [entry._asdict() for entry in entries],
            "segmented": _tidy(self.segmented),
        }

    def statement(self) -> list[tuple[str, str]]:
        """Each line's title and amount."""
        lines = [(f"Less {entry.reason}", -entry.amount) for entry in self.left_out]
        lines = [("Total in the file", self.total), *lines, ("Segmented", self.segmented)]
        return [(title, money(amount)) for title, amount in lines]


def other_notes(notes: list[str], revenue: Revenue | None) -> list[str]:
    """The notes that the statement does not repeat."""
    stated = {entry.note for entry in revenue.left_out} if revenue else set()
    return [note for note in notes if note not in stated]


def worth(n_rows: int, amount: float) -> str:
    return f"{count(n_rows, 'row')}, {money(amount)}"


def _tidy(amount: float) -> float:
    """Drop the last bits, which a long sum of cents leaves uneven."""
    return float(f"{round(amount, MONEY_DECIMALS):.14g}") + 0.0
