"""Parse and check a model file, which may have been edited or damaged."""

import json
from collections.abc import Callable
from typing import Any

from keenmeans._tables.preparing.source import LARGEST_VALUE

NAME = "keenmeans-model"
VERSION = 1

# A rule is a test with its description, a dict of rules, or a list of one rule for every item.
Check = tuple[Callable[[Any], bool], str]
Rule = Check | dict[str, "Rule"] | list["Rule"]


def _is_text(value: Any) -> bool:
    # JSON can spell half a surrogate pair, which no file or terminal can take.
    return isinstance(value, str) and not any("\ud800" <= c <= "\udfff" for c in value)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) and abs(value) <= LARGEST_VALUE


def _or_null(check: Check) -> Check:
    return lambda value: value is None or check[0](value), f"{check[1]} or null"


_TEXT: Check = _is_text, "text"
_NUMBER: Check = _is_number, "a finite number"
_POSITIVE: Check = lambda value: _is_number(value) and value > 0, "a positive number"

_MODEL: Rule = {
    "measures": [
        {
            "name": _TEXT,
            "fill": _NUMBER,
            "log_unit": _or_null(_POSITIVE),
            "low": _or_null(_NUMBER),
            "high": _or_null(_NUMBER),
            "mean": _NUMBER,
            "std": _POSITIVE,
        }
    ],
    "segments": [{"name": _TEXT, "center": [_NUMBER]}],
    "transactions": _or_null((lambda value: isinstance(value, dict), "an object")),
    "decimal": _or_null((lambda value: value in (".", ","), '".", ","')),
    "date_order": _or_null((lambda value: value in ("dmy", "mdy"), '"dmy", "mdy"')),
}
_TRANSACTIONS: Rule = {
    "customer": _TEXT,
    "date": _TEXT,
    **dict.fromkeys(["order", "amount", "quantity", "price"], _or_null(_TEXT)),
}


def parse(text: bytes) -> dict[str, Any]:
    """Return the fields of a model, or raise a ValueError that names the one at fault."""
    try:
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error
    if not isinstance(document, dict) or document.pop("format", None) != NAME:
        raise ValueError(f'it lacks "format": "{NAME}"')
    version = document.pop("version", None)
    if not _is_number(version) or version != VERSION:
        shown = f"{version:g}" if _is_number(version) else "not a number"
        raise ValueError(f"its format version is {shown}, and this release reads version {VERSION}")

    _check(document, _MODEL, "model")
    if (parts := document["transactions"]) is not None:
        _check(parts, _TRANSACTIONS, "model.transactions")
        named = [part for part in ("amount", "quantity", "price") if parts[part] is not None]
        if named not in (["amount"], ["quantity", "price"]):
            raise ValueError("model.transactions must name an amount, or a quantity and a price")
    measures = document["measures"]
    if len({measure["name"] for measure in measures}) < len(measures):
        raise ValueError("two measures have the same name")
    for measure in measures:
        if None not in (measure["low"], measure["high"]) and measure["low"] > measure["high"]:
            raise ValueError(f"measure {measure['name']!r} has low above high")
    if any(len(segment["center"]) != len(measures) for segment in document["segments"]):
        raise ValueError("each center must have one number for each measure")
    return document


def _check(value: Any, rule: Rule, where: str) -> None:
    if isinstance(rule, dict):
        if not isinstance(value, dict):
            raise ValueError(f"{where} must be an object")
        if odd := sorted(value.keys() ^ rule.keys()):
            fault = "lacks" if odd[0] in rule else "has an unknown field"
            raise ValueError(f"{where} {fault} {odd[0][:40]!r}")
        for key, inner in rule.items():
            _check(value[key], inner, f"{where}.{key}")
    elif isinstance(rule, list):
        if not isinstance(value, list) or not value:
            raise ValueError(f"{where} must be a list with something in it")
        for index, item in enumerate(value):
            _check(item, rule[0], f"{where}[{index}]")
    elif not rule[0](value):
        raise ValueError(f"{where} must be {rule[1]}")
