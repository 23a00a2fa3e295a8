"""Recognise the columns that say where a row is."""

from itertools import pairwise

import numpy as np

from keenmeans._tables.vocabulary import COORDINATE, LATITUDE, LONGITUDE

MOST_LONGITUDE = 180
INHABITED = (-56, 72)  # latitudes, from Tierra del Fuego to the North Cape
DECIMALS = (4, 8)  # geocoders give places to between ten metres and a millimetre
MOSTLY_FINE = 0.8  # one value in ten ends in a zero, and so shows a decimal fewer
FEWEST_PLACES = 10
SAMPLE_ROWS = 2000
# Customers live in one country: its degrees vary by less than this share of the largest of them.
# Amounts and ratios reach down towards zero. The United States' latitudes have 0.5.
MOST_SPREAD = 0.6
FEW_DEGREES = 15  # a longitude may be near zero, but then its country is no wider than this
CORE = (2, 98)  # percentiles, to pass over a few rows at 0, 0


def named_coordinates(headers: dict[str, str], values: dict[str, np.ndarray]) -> set[str]:
    """Those of `headers` that name a coordinate, and whose values do not gainsay it."""
    found = {name for name, header in headers.items() if COORDINATE.search(header)}
    north = {n for n, header in headers.items() if LATITUDE.search(header)}
    east = {n for n, header in headers.items() if LONGITUDE.search(header)}
    if east and north:
        return found | east | north
    # Alone, "longitud" is Spanish for length, and "lat" over whole numbers is Polish for years.
    return found | {name for name in north if name in values and _shows(_some(values[name]), 1)}


def shaped_coordinates(values: dict[str, np.ndarray]) -> tuple[str, ...]:
    """Two neighbours that alone have a geocoder's decimals, and that lie within one country."""
    samples = {name: _some(column) for name, column in values.items()}
    fine = [name for name, sample in samples.items() if _shows(sample, DECIMALS[0])]
    if fine not in map(list, pairwise(values)):
        return ()
    first, second = (samples[name] for name in fine)
    if any(
        _shows(s, DECIMALS[1] + 1) or len(np.unique(s)) < FEWEST_PLACES for s in (first, second)
    ):
        return ()
    return tuple(fine) if _is_country(first, second) or _is_country(second, first) else ()


def _some(values: np.ndarray) -> np.ndarray:
    present = values[~np.isnan(values)]
    return np.asarray(present[:: len(present) // SAMPLE_ROWS + 1])


def _shows(sample: np.ndarray, n_decimals: int) -> bool:
    """Whether most values need that many decimals or more."""
    return len(sample) > 0 and bool(np.mean(sample.round(n_decimals - 1) != sample) >= MOSTLY_FINE)


def _is_country(latitudes: np.ndarray, longitudes: np.ndarray) -> bool:
    (south, north), (west, east) = (np.percentile(v, CORE) for v in (latitudes, longitudes))
    farthest = max(abs(south), abs(north)), max(abs(west), abs(east))
    return bool(
        INHABITED[0] <= south
        and north <= INHABITED[1]
        and farthest[0] > 1  # shares and scores lie below
        and farthest[1] <= MOST_LONGITUDE
        and north - south <= MOST_SPREAD * farthest[0]
        and (east - west <= MOST_SPREAD * farthest[1] or (west < 0 and east - west <= FEW_DEGREES))
    )
