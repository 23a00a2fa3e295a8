"""Recognise numbers that say who, where or when, and so measure nothing."""

import numpy as np

from keenmeans._tables.vocabulary import (
    DATE_PARTS,
    PERIOD,
    PHONE,
    POSTCODE,
    SERIAL_NUMBER,
    YEAR,
)

MANY_VALUES = 30  # different ones; fewer may share a length or a narrow range by chance
YEARS = (1850, 2100)  # under a header that says year
LIVING_YEARS = (1900, 2040)  # under any header
SERIAL_DAYS = (32_874, 49_310)  # 1990 to 2034, as a spreadsheet counts days
FEWEST_YEARS = 3  # two values near 2000 may as well be prices
STRAYS = 0.02  # the share of rows that may be mistyped or hold a placeholder
POSTCODE_DIGITS = (3, 9)  # Iceland's, to the US ZIP+4
PHONE_DIGITS = 7  # a local number
SERIAL_DIGITS = 4  # shorter "numbers" are often counts
CODE_DIGITS = 5  # without a telling header
LONG_DIGITS = 9  # an account, a phone number or a Unix time
# Amounts crowd on last digits 0, 5 and 9, which take 30% of arbitrary numbers.
MOST_ROUND = 0.6
# Codes are drawn from all the numbers of their length: from under 2 to over 8 in the first digit,
# with about half in the upper half. Amounts thin out upwards (Benford's law gives 26%).
LOW_START, HIGH_START, FEWEST_HIGH = 2, 8, 0.35
NEARLY_UNIQUE = 0.9  # households share a phone number
ONE_SERIES = 1.1  # last over first; no amount varies so little from one customer to the next
EVEN_MIDDLE = 0.4  # of the range holds the middle half: 0.5 if evenly spread, under 0.3 in a bell
SOME_VALUES = 10  # enough to tell that they are not round
FEWEST_EACH = 2  # rows a value, far more than chance gives when the range has room for ...
ROOM = 10  # ... this many times the values that occur
# The first and last month, hour, day of the month and week.
CYCLES = {(1, 12), (0, 23), (1, 31), (1, 52), (1, 53)}
NEARLY_ALL = 0.9  # of the values in a range; a small table misses a few


class WholeNumbers:
    """A column's different values, in order, and the rows that each has."""

    def __init__(self, distinct: np.ndarray, counts: np.ndarray) -> None:
        self.distinct, self.shares = distinct, counts / counts.sum()
        self.n_rows = int(counts.sum())
        digits = np.floor(np.log10(np.maximum(distinct, 1))).astype(np.intp) + 1
        self.digits = int(np.bincount(digits, self.shares).argmax())
        self.one_length = self._mostly(digits == self.digits)
        # A leading zero may have been lost, or a country code added.
        self.like_lengths = self._mostly((np.abs(digits - self.digits) <= 2) | (distinct == 0))

    def named_as_year(self, header: str) -> bool:
        return bool(YEAR.search(header)) and not PERIOD.search(header) and self._within(*YEARS)

    def named_as_serial(self, header: str) -> bool:
        long_enough = self.digits >= SERIAL_DIGITS and self.one_length
        unique = len(self.distinct) >= max(MANY_VALUES, NEARLY_UNIQUE * self.n_rows)
        return (long_enough or unique) and bool(SERIAL_NUMBER.search(header))

    def named_as_address(self, header: str) -> str | None:
        if not self.like_lengths or self.distinct[0] < -1:
            return None
        if PHONE.search(header) and self.digits >= PHONE_DIGITS:
            return "phone number"
        if POSTCODE.search(header) and POSTCODE_DIGITS[0] <= self.digits <= POSTCODE_DIGITS[1]:
            return "postcode"
        return None

    def is_date_part(self, header: str) -> bool:
        named = any(p.search(header) and self._within(0, most) for p, most in DATE_PARTS.items())
        if (named or self._is_cycle()) and not PERIOD.search(header):
            return True
        if len(self.distinct) < FEWEST_YEARS or self._is_round():
            return False
        year, month = np.divmod(self.distinct, 100)
        as_months = _between(year, *LIVING_YEARS) & _between(month, 1, 12)
        return self._within(*LIVING_YEARS) or self._mostly(as_months)

    def is_serial_day(self) -> bool:
        low, high = self.distinct[[0, -1]]
        in_range = SERIAL_DAYS[0] <= low and high <= SERIAL_DAYS[1]
        return bool(in_range) and len(self.distinct) >= MANY_VALUES and not self._is_round()

    def is_key(self, leads: bool) -> bool:
        """Whether the values were handed out in turn. A first column needs less proof."""
        n_values, (low, high) = len(self.distinct), self.distinct[[0, -1]]
        long, in_turn = self.digits >= SERIAL_DIGITS, n_values >= NEARLY_ALL * (high - low + 1)
        if n_values < MANY_VALUES or not self._is_even() or self._is_round():
            return False
        if in_turn and long and high <= ONE_SERIES * low:
            return True
        unique = n_values == self.n_rows and long and self.one_length
        return leads and bool(unique or (in_turn and (long or low == 1)))

    def is_code(self) -> bool:
        """Whether the values have one length and no sign of being amounts."""
        n_values, (low, high) = len(self.distinct), self.distinct[[0, -1]]
        if n_values < SOME_VALUES or self.digits < CODE_DIGITS:
            return False
        if not self.one_length or self._is_round():
            return False
        if FEWEST_EACH * n_values <= self.n_rows and ROOM * n_values <= high - low:
            return True  # a region's postcodes: a few of the possible numbers, again and again
        if n_values < MANY_VALUES:
            return False
        unique = n_values >= NEARLY_UNIQUE * self.n_rows
        if (unique and self.digits >= LONG_DIGITS) or high <= ONE_SERIES * low:
            return True
        starts = self.distinct / 10.0 ** (self.digits - 1)
        upper = self.shares[starts >= (LOW_START + HIGH_START) / 2].sum()
        return bool(starts[0] < LOW_START and starts[-1] > HIGH_START and upper >= FEWEST_HIGH)

    def _is_cycle(self) -> bool:
        """Whether the values fill a calendar's round evenly, where counts would thin out."""
        low, high = map(int, self.distinct[[0, -1]])
        if (low, high) not in CYCLES or len(self.distinct) < NEARLY_ALL * (high - low + 1):
            return False
        return bool(self.shares[2 * self.distinct > low + high].sum() >= FEWEST_HIGH)

    def _is_even(self) -> bool:
        lower, upper = self.distinct[np.searchsorted(self.shares.cumsum(), [0.25, 0.75])]
        return bool(upper - lower >= EVEN_MIDDLE * np.ptp(self.distinct))

    def _is_round(self) -> bool:
        return bool(np.isin(self.distinct % 10, (0, 5, 9)).mean() > MOST_ROUND)

    def _within(self, low: int, high: int) -> bool:
        return self._mostly(_between(self.distinct, low, high))

    def _mostly(self, where: np.ndarray) -> bool:
        return bool(self.shares[~where].sum() <= STRAYS)


def _between(values: np.ndarray, low: int, high: int) -> np.ndarray:
    return (low <= values) & (values <= high)
