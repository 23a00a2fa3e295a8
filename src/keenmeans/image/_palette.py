"""Choose a palette and label the pixels. Colours are rows of four bytes: RGB and alpha."""

import math
from typing import Any

import numpy as np

from keenmeans._algorithms.functions import k_means, nearest_centers

MAX_COLORS = 256
OPAQUE = 255
# The search runs on similar colours merged into cells, and the polish on the colours themselves.
# At 256 colours, four times the cells gain 0.04 dB on a photograph, and 5 more iterations 0.01 dB.
MOST_CELLS = 8192
POLISH_ITERATIONS = 15
# With more colours than this, the search doubled the time, for 0.03 dB on three photographs.
MOST_SEARCHED = 128
# Colours are labelled this many at a time, so that their copies stay small.
COLORS_PER_BLOCK = 1 << 20
_RGB_BITS = 0xFFFFFF  # of a packed colour


def reduce_colors(
    pixels: np.ndarray, size: int, random: Any
) -> tuple[np.ndarray, np.ndarray, float]:
    """A palette of at most `size` colours, each pixel's entry, and the mean squared error."""
    keys, counts = np.unique(_packed(pixels), return_counts=True)
    colors = keys.view(np.uint8).reshape(-1, 4)
    if colors[0, 3] == OPAQUE:  # Alpha is the highest byte, so it sorts first.
        palette = _fit_palette(colors, counts, size, random)
        indices, error = _label_opaque(pixels, colors, counts, palette)
        return palette, indices, error / (3 * len(pixels))

    if hidden := np.count_nonzero(colors[:, 3] == 0):  # An invisible pixel's colour doesn't count.
        pixels = pixels * (pixels[:, 3:] > 0)
        colors, counts = colors[hidden - 1 :], counts[hidden - 1 :]
        colors[0] = 0
    palette = _palette_with_alpha(colors, counts, size, random)
    indices, error = _label_with_alpha(pixels, colors, counts, palette)
    return palette, indices, error / (4 * len(pixels))


def _packed(colors: np.ndarray) -> np.ndarray:
    return colors.view("<u4").ravel()


def _points(colors: np.ndarray, with_alpha: bool) -> np.ndarray:
    """Where colours lie for k-means. Premultiplying makes a faint pixel's hue matter little."""
    if not with_alpha:
        return colors[:, :3].astype(np.float32)
    points = colors.astype(np.float32)
    points[:, :3] *= points[:, 3:] / OPAQUE
    return points


def _colors(points: np.ndarray) -> np.ndarray:
    """The storable colours nearest to `points`."""
    alpha = np.rint(points[:, 3:]) if points.shape[1] == 4 else np.full((len(points), 1), OPAQUE)
    colors = np.hstack([points[:, :3] * (OPAQUE / alpha), alpha])
    return np.rint(colors).clip(0, 255).astype(np.uint8)


def _fit_palette(colors: np.ndarray, counts: np.ndarray, size: int, random: Any) -> np.ndarray:
    """At most `size` colours to stand for distinct, visible `colors`."""
    if len(colors) <= size or size == 0:
        return colors[:size]
    points = _points(colors, colors[:, 3].min() < OPAQUE)
    cell = _cells(_packed(colors))
    weights = np.bincount(cell, counts)
    means = np.column_stack([np.bincount(cell, counts * axis) / weights for axis in points.T])
    effort = "auto" if size <= MOST_SEARCHED else "quick"
    start = k_means(
        means.astype(np.float32), size, sample_weight=weights, random_state=random, effort=effort
    )[0]
    centers = k_means(
        points, size, sample_weight=counts, init=start, n_init=1, max_iter=POLISH_ITERATIONS
    )[0]
    return _colors(centers)


def _cells(keys: np.ndarray) -> np.ndarray:
    """Each colour's cell in the finest grid with at most `MOST_CELLS` in use.

    Unlike a sample, a grid loses no small patch of a rare colour. A step merges at most 16 cells,
    so more than `MAX_COLORS` remain.
    """
    cells, mask = keys, np.uint32(0xFFFFFFFF)
    while len(cells) > MOST_CELLS:
        mask = (mask << 1) & np.uint32(0xFEFEFEFE)
        # Asking for counts makes NumPy sort, which is many times quicker than its hash table.
        cells = np.unique(cells & mask, return_counts=True)[0]
    return np.searchsorted(cells, keys & mask)


def _palette_with_alpha(
    colors: np.ndarray, counts: np.ndarray, size: int, random: Any
) -> np.ndarray:
    """Separate entries for invisible, translucent and opaque pixels."""
    invisible, opaque = colors[:, 3] == 0, colors[:, 3] == OPAQUE
    translucent = ~invisible & ~opaque
    free = size - int(invisible.any())
    if free == 0 and not invisible.all():
        raise ValueError("An image with transparent parts needs at least 2 colors.")

    # Where error falls as 1 / entries, the best shares go by the root of each part's scatter.
    soft, hard = (_root_scatter(colors[part], counts[part]) for part in (translucent, opaque))
    share = round(free * soft / (soft + hard)) if soft else 0
    share = max(share, 1, free - int(opaque.sum()))
    share = min(share, int(translucent.sum()), free - int(opaque.any()))
    return np.vstack(
        [
            colors[invisible],
            _fit_palette(colors[translucent], counts[translucent], share, random),
            _fit_palette(colors[opaque], counts[opaque], free - share, random),
        ]
    )


def _root_scatter(colors: np.ndarray, counts: np.ndarray) -> float:
    if len(colors) == 0:
        return 0.0
    points = _points(colors, with_alpha=True)
    offsets = points - np.average(points, axis=0, weights=counts)
    return math.sqrt((counts * (offsets**2).sum(axis=1)).sum())


# Labelling


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + COLORS_PER_BLOCK) for start in range(0, count, COLORS_PER_BLOCK)]


def _label_opaque(
    pixels: np.ndarray, colors: np.ndarray, counts: np.ndarray, palette: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each pixel's nearest entry, looked up from its distinct colour's, and the squared error."""
    entries, error = np.zeros(_RGB_BITS + 1, np.uint8), 0.0
    for block in _blocks(len(colors)):
        labels, squared = nearest_centers(_points(colors[block], False), _points(palette, False))
        entries[_packed(colors[block]) & _RGB_BITS] = labels
        error += float((squared * counts[block]).sum())
    indices = np.empty(len(pixels), np.uint8)
    for block in _blocks(len(pixels)):
        indices[block] = entries.take(_packed(pixels[block]) & _RGB_BITS)
    return indices, error


def _label_with_alpha(
    pixels: np.ndarray, colors: np.ndarray, counts: np.ndarray, palette: np.ndarray
) -> tuple[np.ndarray, float]:
    """As `_label_opaque`. Invisible pixels take the first entry, and opaque ones stay opaque."""
    opaque, first_opaque = colors[:, 3] == OPAQUE, int((palette[:, 3] == OPAQUE).argmax())
    indices, error = _label_opaque(pixels, colors[opaque], counts[opaque], palette[first_opaque:])
    for block in _blocks(len(pixels)):
        alphas, labels = pixels[block, 3], indices[block]
        labels[:] = (labels + first_opaque) * (alphas == OPAQUE)
        if (soft := (alphas > 0) & (alphas < OPAQUE)).any():
            points = _points(pixels[block][soft], True)
            labels[soft], squared = nearest_centers(points, _points(palette, True))
            error += float(squared.sum())
    return indices, error
