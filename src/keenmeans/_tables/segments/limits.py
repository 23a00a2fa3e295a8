"""Limits on the size of a segment, as rows or as a percentage."""

import re
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

import numpy as np

from keenmeans._tables.messages import Option, Refusal, Setting
from keenmeans._tables.wording import count

type Size = int | str

_SIZE = re.compile(r"(?P<rows>[0-9]{1,15})|(?P<percent>[0-9]{1,3}(\.[0-9]{1,15})?) ?%")


@dataclass(frozen=True)
class Limits:
    """The fewest and the most rows in a segment, of `n_rows` in all."""

    least: int
    most: int
    n_rows: int

    def __str__(self) -> str:
        if self.most >= self.n_rows:
            return f"at least {count(self.least, 'row')}"
        return f"{f'{self.least:,} to' if self.least > 1 else 'at most'} {count(self.most, 'row')}"

    def met_by(self, labels: np.ndarray, k: int) -> bool:
        sizes = np.bincount(labels, minlength=k)
        return bool(self.least <= sizes.min() and sizes.max() <= self.most)

    def nearest_k(self, k: int, largest: int) -> int:
        """The number of segments nearest to `k` that the limits allow, if there is one."""
        return min(max(min(k, self.n_rows // self.least), ceil(self.n_rows / self.most)), largest)

    def check(self, k: int) -> None:
        n, segments = self.n_rows, count(k, "segment")
        if k * self.least > n:
            raise Refusal(
                t"{segments} of at least {self.least:,} rows need {k * self.least:,}, and there "
                t"are {n:,}: give {Setting(Option.MIN_SIZE, str(n // k))} or less"
            )
        if k * self.most < n:
            raise Refusal(
                t"{segments} of at most {self.most:,} rows hold {k * self.most:,}, and there "
                t"are {n:,}: give {Setting(Option.MAX_SIZE, str(ceil(n / k)))} or more"
            )

    def for_sample(self, n_rows: int) -> Limits:
        """The same shares of fewer rows, rounded outwards so that they can still be met."""
        share = Fraction(n_rows, self.n_rows)
        return Limits(floor(self.least * share), ceil(self.most * share), n_rows)


def size_text(option: Option, size: Size | None) -> str | None:
    """Check a limit, and spell it as a model does."""
    if size is None:
        return None
    found = _SIZE.fullmatch(text := str(size).strip())
    if not found or Fraction(found["percent"] or 0) > 100:
        raise Refusal(t"{option} takes a whole number of rows or a percentage, not {size!r}")
    return text


def limits_of(min_size: Size | None, max_size: Size | None, n_rows: int) -> Limits | None:
    """Percentages are rounded inwards, so that they hold to the letter."""
    low, high = size_text(Option.MIN_SIZE, min_size), size_text(Option.MAX_SIZE, max_size)
    least, most = ceil(_rows(low or "0", n_rows)), floor(_rows(high or "100%", n_rows))
    if most < 1:
        raise Refusal(t"{Setting(Option.MAX_SIZE, high)} leaves a segment no row of {n_rows:,}")
    if high and least > most:
        raise Refusal(
            t"{Option.MIN_SIZE} comes to {count(least, 'row')} of {n_rows:,}, and "
            t"{Option.MAX_SIZE} to only {most:,}: give {Setting(Option.MIN_SIZE, str(most))} and "
            t"{Setting(Option.MAX_SIZE, str(least))}, or a wider range"
        )
    if least <= 1 and most >= n_rows:
        return None
    return Limits(max(least, 1), min(most, n_rows), n_rows)


def _rows(size: str, n_rows: int) -> Fraction:
    number = Fraction(size.removesuffix("%"))
    return number * n_rows / 100 if size.endswith("%") else number
