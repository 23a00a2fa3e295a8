"""A column read under each of two rival conventions, until the file shows which is meant."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass
class Reading:
    """Numbers by decimal mark, or dates by order; NaN or NaT where a cell cannot be so read."""

    by_convention: dict[str, np.ndarray]
    # What to assume if nothing in the file proves a convention.
    likely: str | None = None
    notes: list[str] = field(default_factory=list)
    # The conventions that some cell needs.
    shown: set[str] = field(default_factory=set)
    # For times with a zone, the minutes that each is ahead of UTC; NaN where a cell has none.
    offsets: np.ndarray | None = None

    def __post_init__(self) -> None:
        (one, ones), (other, others) = self.by_convention.items()
        if ones is not others:
            lacks_one, lacks_other = np.isnan(ones), np.isnan(others)
            self.shown |= {one} if (lacks_other & ~lacks_one).any() else set()
            self.shown |= {other} if (lacks_one & ~lacks_other).any() else set()

    @cached_property
    def readable(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.values(None)))

    @cached_property
    def unclear(self) -> np.ndarray:
        """The cells that read both ways, differently."""
        ones, others = self.by_convention.values()
        if ones is others:
            return np.zeros(len(ones), dtype=bool)
        return np.asarray((ones != others) & ~np.isnan(ones) & ~np.isnan(others))

    def values(self, convention: str | None) -> np.ndarray:
        """Read by `convention` where a cell allows it, and the only possible way elsewhere."""
        ones, others = self.by_convention.values()
        if ones is others:
            return ones
        preferred = ones if convention is None else self.by_convention[convention]
        return np.where(np.isnan(preferred), others if preferred is ones else ones, preferred)
