"""Refusals that name the option which settles them, however the caller spells options."""

from collections.abc import Callable
from enum import StrEnum, auto
from string.templatelib import Template, convert
from typing import NamedTuple


class Option(StrEnum):
    """An option that a refusal can name. Its value is the Python keyword."""

    ENCODING = auto()
    SHEET = auto()
    SEPARATOR = auto()
    DECIMAL = auto()
    DATE_ORDER = auto()
    TIME_ZONE = auto()
    FORMAT = auto()
    COLUMNS = auto()
    INCLUDE = auto()
    LOG = auto()
    NO_LOG = auto()
    CUSTOMER = auto()
    DATE = auto()
    ORDER = auto()
    AMOUNT = auto()
    QUANTITY = auto()
    PRICE = auto()
    AS_OF = auto()
    ONLY = auto()
    EXCLUDE = auto()
    KEEP = auto()
    RETURNS = auto()
    IGNORE = auto()
    SUBTRACT = auto()
    DISCOUNT_RATE = auto()
    AMOUNT_PER = auto()
    DUPLICATES = auto()
    ALLOW_MISMATCH = auto()
    OUT = auto()
    PREVIOUS = auto()
    OUTCOME = auto()
    MIN_SIZE = auto()
    MAX_SIZE = auto()
    FORCE = auto()


class Setting(NamedTuple):
    """An option, with the value to give it if the message suggests one."""

    option: Option
    value: str | None = None


def as_keyword(setting: Setting) -> str:
    match setting:
        case Option.OUT, _:
            return "path"  # `save` takes it by position
        case Option.FORCE | Option.ALLOW_MISMATCH, _:
            return f"{setting.option}=True"
    return f"{setting.option}={'' if setting.value is None else repr(setting.value)}"


class Doubt(NamedTuple):
    """Why a column cannot be read until `option` is given one of `choices`.

    There are no choices if the option was given, and the column contradicts it.
    """

    column: str
    option: Option
    choices: tuple[str, ...]
    why: str

    def refusal(self) -> Refusal:
        if not self.choices:
            return Refusal(t"{self.why}; check {self.option}.", self)
        first, *others = (t"{Setting(self.option, choice)}" for choice in self.choices)
        either = sum((t" or " + other for other in others), first)
        return Refusal(t"{self.why}; give " + either + t" to say which.", self)


class Refusal(ValueError):
    """An error written as a t-string, whose options are spelled only when it is shown.

    The t-string may hold an `Option`, a `Setting` or another `Refusal`. Anything else is
    formatted as in an f-string.
    """

    def __init__(self, message: Template | str, doubt: Doubt | None = None) -> None:
        # Unpickling passes the finished text, and then restores both attributes.
        self.parts: list[str | Setting] = [message] if isinstance(message, str) else _parts(message)
        self.doubt = doubt
        super().__init__(self.render(as_keyword))

    def render(self, spell: Callable[[Setting], str]) -> str:
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


def _parts(message: Template) -> list[str | Setting]:
    parts: list[str | Setting] = []
    for piece in message:
        if isinstance(piece, str):
            parts.append(piece)
        elif isinstance(piece.value, Refusal):
            parts += piece.value.parts
        elif isinstance(piece.value, Option):
            parts.append(Setting(piece.value))
        elif isinstance(piece.value, Setting):
            parts.append(piece.value)
        else:
            parts.append(format(convert(piece.value, piece.conversion), piece.format_spec))
    return parts
