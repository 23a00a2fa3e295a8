"""Reduce rows to their distinct values, in an order that does not depend on the input's."""

import numpy as np

# Hashing this many cells takes a few milliseconds, so Ctrl-C is heard between blocks.
_CELLS_AT_ONCE = 1 << 18
# SplitMix64's increment, and the shifts and multipliers of its finaliser.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


def tally(X: np.ndarray, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows that have weight, and the total weight of each.

    More than `most` are thinned by systematic sampling, which keeps every row that holds one
    part in `most` of the weight.
    """
    step = max(1, _CELLS_AT_ONCE // X.shape[1])
    blocks = [slice(start, start + step) for start in range(0, len(X), step)]
    keys = np.concatenate([_hashes(X[block]) for block in blocks])
    # Asking for counts makes NumPy sort, which is many times quicker than its hash table.
    distinct = np.unique(keys, return_counts=True)[0]
    totals, places = np.zeros(len(distinct)), np.empty(len(distinct), np.intp)
    for block in blocks:
        groups = np.searchsorted(distinct, keys[block])
        np.add.at(totals, groups, weights[block])
        places[groups] = np.arange(block.start, block.start + len(groups))

    kept = np.flatnonzero(totals)
    if len(kept) > most:
        running = np.cumsum(totals)
        stride = running[-1] / most
        marks = (np.arange(most) + 0.5) * stride
        totals = np.bincount(np.searchsorted(running, marks, side="right")) * stride
        kept = np.flatnonzero(totals)
    rows = X[places[kept]]
    # Unlike the order of the hashes, that of the sums survives a change in the last bit.
    order = np.argsort(rows.sum(axis=1, dtype=np.float64), kind="stable")
    return rows[order], totals[kept][order]


def _hashes(rows: np.ndarray) -> np.ndarray:
    """64 bits a row, the same for equal rows."""
    bits = np.add(rows, 0.0, dtype=np.float64).view(np.uint64)  # The sum turns -0.0 into 0.0.
    bits += _GOLDEN * np.arange(1, rows.shape[1] + 1, dtype=np.uint64)
    for shift, multiplier in _ROUNDS:
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(multiplier)
    return bits.sum(axis=1)
