"""What the table commands found, as text for the terminal."""

from typing import Any

from keenmeans._cli.terminal import print_lines, print_table
from keenmeans._tables.preparing.revenue import Revenue
from keenmeans._tables.preparing.roles import ColumnRole
from keenmeans._tables.segments.outcome import outcome_text
from keenmeans._tables.wording import count


def print_treatment(roles: list[ColumnRole], notes: list[str]) -> None:
    print_table(["Column", "Role", "Treatment"], [[c.name, c.role, c.detail] for c in roles])
    print_lines([*notes, ""] if notes else [])


def print_revenue(revenue: Revenue | None) -> None:
    if revenue:
        lines = revenue.statement()
        width = max(len(amount) for _, amount in lines)
        rows = [(amount.rjust(width), title) for title, amount in lines]
        print_table(["Revenue".rjust(width), ""], rows)


def print_segments(facts: dict[str, Any]) -> None:
    table = [
        ("Segment", range(1, facts["k"] + 1)),
        ("Rows", [f"{size:,}" for size in facts["sizes"]]),
        ("Share", [f"{size / facts['rows']:.1%}" for size in facts["sizes"]]),
        ("Revenue", [f"{share:.1%}" for share in facts.get("revenue_shares", [])]),
        *(_outcome_columns(facts) if "outcome" in facts else []),
        ("Name", facts["names"]),
    ]
    titles, columns = zip(*((title, cells) for title, cells in table if cells), strict=True)
    print_table(titles, zip(*columns, strict=True))


def print_moves(facts: dict[str, Any]) -> None:
    if previous := facts.get("previous"):
        header = ["Earlier", *(f"To {i + 1}" for i in range(facts["k"]))]
        rows = [[i, *(f"{n:,}" for n in row)] for i, row in enumerate(previous["moves"], 1)]
        print_table(header, rows)
        moved = f"{count(previous['moved'], 'row')} of {facts['rows']:,}"
        print_lines([f"The refit gave {moved} another number than the earlier model does.", ""])


def _outcome_columns(facts: dict[str, Any]) -> list[tuple[str, list[str]]]:
    def text(value: float | None) -> str:
        return outcome_text(value, facts["outcome_kind"] == "rate")

    intervals = [
        "n/a" if low is None else f"{text(low)} to {text(high)}"
        for low, high in facts["outcome_intervals"]
    ]
    return [(facts["outcome_name"], list(map(text, facts["outcome"]))), ("95% interval", intervals)]
