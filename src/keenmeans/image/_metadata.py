"""What an image says of its orientation, resolution and colour space.

Cameras and editors write odd tags. One that cannot be read is passed over, as viewers do.
"""

import struct
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base, Interop
from PIL.PngImagePlugin import ChunkStream

type Info = dict[str, Any]  # entries for a Pillow image's `info`

COLOR_CHUNKS = "png_color_chunks"  # the key in `Info` of a dict from chunk name to contents

# How to set upright an image of each EXIF orientation. From 5 up, width and height change places.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_UNREADABLE = (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error)
_INCH = {2: 1.0, 3: 2.54}  # in each of EXIF's absolute resolution units
_MOST_DPI = 65_535  # JPEG's limit; anything more is a broken tag
_PNG_SIGNATURE_BYTES, _PNG_CRC_BYTES, _PNG_UNIT = 8, 4, 100_000
# Adobe RGB (1998), which cameras mark by an EXIF tag in place of a profile.
_ADOBE_RGB: dict[Any, Any] = {
    "gamma": 256 / 563,
    "chromaticity": (0.3127, 0.3290, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06),
}


def orientation(image: Image.Image) -> int:
    with suppress(*_UNREADABLE):
        value = image.getexif()[Base.Orientation]
        return int(value[0] if isinstance(value, bytes) else value)
    return 1


def resolution(image: Image.Image, stored_orientation: int) -> Info:
    """The dots per inch, across and down the upright image."""
    with suppress(*_UNREADABLE):
        dpi = image.info.get("dpi")
        if dpi is None:
            exif = image.getexif()
            inch = _INCH[exif.get(Base.ResolutionUnit, 2)]
            dpi = [float(exif[tag]) * inch for tag in (Base.XResolution, Base.YResolution)]
        x, y = map(float, np.broadcast_to(dpi, 2))
        if 0 < x <= _MOST_DPI and 0 < y <= _MOST_DPI:
            return {"dpi": (y, x) if stored_orientation in _SIDEWAYS else (x, y)}
    return {}


def code_points(image: Image.Image) -> dict[bytes, bytes]:
    """The cICP chunk of a PNG that is not yet loaded. Pillow skips it."""
    file = getattr(image, "fp", None)
    if image.format != "PNG" or file is None:
        return {}
    position, stream = file.tell(), ChunkStream(file)
    file.seek(_PNG_SIGNATURE_BYTES)
    try:
        while (header := stream.read())[0] not in (b"IDAT", b"IEND"):
            name, start, length = header
            if name == b"cICP":
                return {name: file.read(length)}
            file.seek(start + length + _PNG_CRC_BYTES)
        return {}
    finally:
        file.seek(position)


def color_chunks(image: Image.Image) -> dict[bytes, bytes]:
    """The PNG chunks that describe the colour space without a profile, apart from cICP."""
    info = _ADOBE_RGB if _is_adobe_rgb(image) else image.info
    chunks = dict(image.info.get(COLOR_CHUNKS, {}))
    for name, key in [(b"gAMA", "gamma"), (b"cHRM", "chromaticity")]:
        if key in info:
            chunks[name] = np.rint(np.ravel(info[key]) * _PNG_UNIT).astype(">u4").tobytes()
    if "srgb" in image.info and not image.info.get("icc_profile"):
        chunks[b"sRGB"] = bytes([image.info["srgb"]])
    return chunks


def _is_adobe_rgb(image: Image.Image) -> bool:
    with suppress(*_UNREADABLE):
        index = image.getexif().get_ifd(IFD.Interop)[Interop.InteropIndex]
        return index == "R03" and not image.info.get("icc_profile")
    return False
