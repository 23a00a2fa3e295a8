"""Reduce an image to a palette chosen by k-means."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from keenmeans._algorithms.parameters import RULES, Rule, check_parameters, whole
from keenmeans._rows.checks import as_random_state
from keenmeans.image._palette import MAX_COLORS, reduce_colors
from keenmeans.image._reading import MAX_PIXELS, Source, read_image
from keenmeans.image._saving import PaletteImage

__all__ = ["MAX_PIXELS", "Quantized", "quantize"]

_RULES = RULES | {
    "colors": Rule(whole(1, MAX_COLORS + 1).accepts, f"a whole number from 1 to {MAX_COLORS}")
}


@dataclass(frozen=True)
class Quantized:
    """A palette `image`, and its `psnr` in dB, which is infinite if nothing was lost."""

    image: Image.Image
    psnr: float


def quantize(image: Source, colors: int, *, random_state: Any = 0) -> Quantized:
    """Reduce `image`, a file, Pillow image or array, to at most `colors` colours (1 to 256).

    The result is upright, and keeps transparency, colour space and resolution. Arrays are
    (height, width) or (height, width, 1 to 4 channels): uint8, uint16, or floats from 0 to 1.
    Images of more than `MAX_PIXELS` pixels are refused before they are decoded.
    `random_state` seeds the clustering.
    """
    check_parameters("quantize", {"colors": colors, "random_state": random_state}, _RULES)
    rgba, info = read_image(image)
    pixels = np.asarray(rgba).reshape(-1, 4)
    palette, indices, error = reduce_colors(pixels, int(colors), as_random_state(random_state))
    psnr = 10 * math.log10(255**2 / error) if error else math.inf
    return Quantized(PaletteImage.of(rgba.size, indices, palette, info), psnr)
