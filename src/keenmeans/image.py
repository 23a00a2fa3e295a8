"""Reduce an image to a palette chosen by k-means."""

import io
import math
import os
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps

from keenmeans._algorithms.functions import k_means, nearest_centers
from keenmeans._rows.checks import as_random_state

__all__ = ["MAX_PIXELS", "Quantized", "quantize"]

# Just under the size at which Pillow itself refuses to open a file.
MAX_PIXELS = 175_000_000
MAX_COLORS = 256
OPAQUE = 255
# The search runs on similar colours merged into cells, and the polish on the colours themselves.
# At 256 colours, four times the cells gain 0.04 dB on a photograph, and 5 more iterations 0.01 dB.
MOST_CELLS = 8192
POLISH_ITERATIONS = 15
# Pixels are labelled this many at a time, so that their float copy stays small.
PIXELS_PER_BLOCK = 1 << 20

Source = str | os.PathLike[str] | Image.Image | np.ndarray


@dataclass(frozen=True)
class Quantized:
    """A palette image, and its peak signal-to-noise ratio in dB (infinite if nothing was lost)."""

    image: Image.Image
    psnr: float


def quantize(image: Source, colors: int, *, random_state: Any = 0) -> Quantized:
    """Reduce a file, Pillow image or array to at most `colors` colours (1 to 256).

    The result is upright, and keeps transparency and an RGB colour profile. Arrays are
    (height, width) or (height, width, 1 to 4 channels): uint8, uint16, or floats from 0 to 1.
    Images of more than `MAX_PIXELS` pixels are refused before they are decoded.
    """
    if not isinstance(colors, Integral) or not 1 <= colors <= MAX_COLORS:
        raise ValueError(f"colors must be a whole number from 1 to {MAX_COLORS}, not {colors!r}.")
    rgba, profile = _as_rgba(_load(image))
    pixels = np.asarray(rgba).reshape(-1, 4)
    random = as_random_state(random_state)
    has_alpha = pixels[:, 3].min() < OPAQUE
    if has_alpha:
        pixels = pixels * (pixels[:, 3:] > 0)  # the colour of an invisible pixel doesn't count
        palette = _palette_with_alpha(*_count_colors(pixels), colors, random)
        indices, error = _label_with_alpha(pixels, palette)
    else:
        palette = _fit_palette(*_count_colors(pixels), colors, random)
        indices, error = _label(pixels, palette)

    result = Image.frombytes("P", rgba.size, indices.tobytes())
    result.putpalette(palette[:, :3].tobytes())
    if has_alpha:
        result.info["transparency"] = palette[:, 3].tobytes()
    if profile:
        result.info["icc_profile"] = profile
    mean_error = error / (len(pixels) * (4 if has_alpha else 3))
    return Quantized(result, 10 * math.log10(255**2 / mean_error) if error else math.inf)


# Reading


def _load(source: Source) -> Image.Image:
    """The decoded image, turned upright."""
    if isinstance(source, str | os.PathLike):
        return _read(source)
    if isinstance(source, Image.Image):
        _check_size(*source.size)
        return ImageOps.exif_transpose(source)
    array = np.asarray(source)
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ValueError(
            "An image array has shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.shape}."
        )
    _check_size(array.shape[1], array.shape[0])
    return Image.fromarray(_as_bytes(array[..., 0] if array.shape[2:] == (1,) else array))


def _read(path: str | os.PathLike[str]) -> Image.Image:
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS decides
        try:
            image = Image.open(file)
            # A camera's MPO is a JPEG with previews or depth maps attached.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                raise ValueError(f"{path} has several frames, and a palette image holds one.")
            return _load(image)
        except Image.DecompressionBombError as error:
            raise ValueError(f"{path} is past the limit of {MAX_PIXELS:,} pixels.") from error
        except Image.UnidentifiedImageError as error:
            raise ValueError(f"{path} is not an image in a known format.") from error
        except (OSError, SyntaxError) as error:  # Pillow reports a broken PNG as a SyntaxError
            raise ValueError(f"{path} is damaged: {error}") from error


def _check_size(width: int, height: int) -> None:
    if width * height == 0:
        raise ValueError("The image has no pixels.")
    if width * height > MAX_PIXELS:
        raise ValueError(f"A {width} x {height} image is past the limit of {MAX_PIXELS:,} pixels.")


def _as_bytes(array: np.ndarray, white: int | None = None) -> np.ndarray:
    """Samples from 0 to `white`, which their type implies by default, scaled to 0 to 255."""
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "biuf":
        raise ValueError(f"Pixels must be numbers, not {array.dtype}.")
    if white is None:
        is_16_bit = array.dtype.type is np.uint16
        white = 1 if array.dtype.kind in "bf" else 65535 if is_16_bit else 255
    low, high = array.min(), array.max()
    if not 0 <= low <= high <= white:
        raise ValueError(
            f"Pixels of type {array.dtype} must lie from 0 to {white}, not from {low} to {high}."
        )
    return np.rint(array * np.float32(255 / white)).astype(np.uint8)


def _as_rgba(image: Image.Image) -> tuple[Image.Image, bytes | None]:
    """The image in 8-bit RGBA, and the colour profile that its values need, if any."""
    profile = image.info.get("icc_profile")
    if image.mode == "F" or image.mode.startswith("I"):
        image = _narrow_grey(image)
    rgba = image.convert("RGBA")
    if not profile or image.mode == "LAB":  # Pillow converts Lab to sRGB itself
        return rgba, None
    if image.mode not in ("1", "L", "LA", "CMYK"):
        return rgba, profile
    # A palette PNG can carry only an RGB profile, so the others are applied.
    inks = image if image.mode == "CMYK" else image.convert("L")
    try:
        srgb = ImageCms.profileToProfile(
            inks, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:
        return rgba, None  # viewers, too, ignore a profile that doesn't fit its image
    assert srgb is not None
    srgb.putalpha(rgba.getchannel("A"))
    return srgb, None


def _narrow_grey(image: Image.Image) -> Image.Image:
    """Scale 16-bit or float grey to 8 bits, where Pillow's `convert` would clip it."""
    samples = np.asarray(image)
    grey = Image.fromarray(_as_bytes(samples, 1 if image.mode == "F" else 65535))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


# Choosing the palette. Colours are rows of four bytes, sorted and compared as one uint32 each.


def _packed(colors: np.ndarray) -> np.ndarray:
    return colors.view(np.uint32).ravel()


def _count_colors(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = np.unique(_packed(pixels), return_counts=True)
    return keys.view(np.uint8).reshape(-1, 4), counts.astype(np.float64)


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
    start = k_means(means.astype(np.float32), size, sample_weight=weights, random_state=random)[0]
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


def _label(
    pixels: np.ndarray, palette: np.ndarray, with_alpha: bool = False
) -> tuple[np.ndarray, float]:
    """Each pixel's nearest palette entry, and the total squared error."""
    centers = _points(palette, with_alpha)
    indices, error = np.empty(len(pixels), np.uint8), 0.0
    for start in range(0, len(pixels), PIXELS_PER_BLOCK):
        block = slice(start, start + PIXELS_PER_BLOCK)
        indices[block], squared = nearest_centers(_points(pixels[block], with_alpha), centers)
        error += float(squared.sum())
    return indices, error


def _label_with_alpha(pixels: np.ndarray, palette: np.ndarray) -> tuple[np.ndarray, float]:
    """As `_label`, but opaque pixels stay opaque. Invisible ones match their entry exactly."""
    opaque = pixels[:, 3] == OPAQUE
    first_opaque = int((palette[:, 3] < OPAQUE).sum())
    indices = np.empty(len(pixels), np.uint8)
    indices[~opaque], error = _label(pixels[~opaque], palette, with_alpha=True)
    if opaque.any():
        labels, opaque_error = _label(pixels[opaque], palette[first_opaque:])
        indices[opaque] = labels + first_opaque
        error += opaque_error
    return indices, error
