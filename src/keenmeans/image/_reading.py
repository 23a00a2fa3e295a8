"""Turn a file, Pillow image or array into upright 8-bit RGBA pixels."""

import io
import os
import struct
import warnings

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
lazy from PIL import ImageCms

from keenmeans.image import _metadata as metadata
from keenmeans.image._metadata import Info

# Just under the size at which Pillow itself refuses to open a file.
MAX_PIXELS = 175_000_000
_PROFILE_SPACE = slice(16, 20)  # where an ICC profile's header names its colour space
_WHITE_IS_ZERO, _SIGNED = 0, 2  # TIFF's codes for a photometric interpretation and a sample format

type Source = str | os.PathLike[str] | Image.Image | np.ndarray


def read_image(source: Source) -> tuple[Image.Image, Info]:
    """The pixels, and the resolution and colour space that go with them."""
    if not isinstance(source, str | os.PathLike | Image.Image):
        return _from_array(source).convert("RGBA"), {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS decides
        warnings.filterwarnings("ignore", category=UserWarning, module="PIL.Tiff")  # odd tags
        return _decode(source) if isinstance(source, Image.Image) else _from_file(source)


def _from_array(source: np.ndarray) -> Image.Image:
    if np.ma.is_masked(source):
        raise ValueError("The image has masked values; fill them, or give it an alpha channel.")
    array = np.asarray(source)
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ValueError(
            "An image array has shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.shape}."
        )
    _check_size(array.shape[1], array.shape[0])
    return Image.fromarray(_as_bytes(array[..., 0] if array.shape[2:] == (1,) else array))


def _from_file(path: str | os.PathLike[str]) -> tuple[Image.Image, Info]:
    with open(path, "rb") as file:
        try:
            image = Image.open(file)
            # A camera's MPO is a JPEG with previews or depth maps attached.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                raise ValueError(f"{path} has several frames, and a palette image holds one.")
            return _decode(image)
        except Image.DecompressionBombError as error:
            raise ValueError(f"{path} is past the limit of {MAX_PIXELS:,} pixels.") from error
        except Image.UnidentifiedImageError as error:
            raise ValueError(f"{path} is not an image in a known format.") from error
        except (OSError, SyntaxError, struct.error) as error:  # as Pillow reports a broken file
            raise ValueError(f"{path} is damaged: {error}") from error


def _decode(image: Image.Image) -> tuple[Image.Image, Info]:
    _check_size(*image.size)
    # Loading closes the file, and turns a TIFF upright.
    code_points, visible = metadata.code_points(image), _outside_deep_key(image)
    turned = metadata.orientation(image) if image.format == "TIFF" else None
    image.load()
    orientation = metadata.orientation(image)

    rgba, info = _as_rgba(image)
    if visible is not None:
        rgba.putalpha(Image.fromarray(visible))
    if code_points:
        info[metadata.COLOR_CHUNKS] = info.get(metadata.COLOR_CHUNKS, {}) | code_points
    if orientation in metadata.TURNS:
        rgba = rgba.transpose(metadata.TURNS[orientation])
    return rgba, info | metadata.resolution(image, turned or orientation)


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


def _as_rgba(image: Image.Image) -> tuple[Image.Image, Info]:
    """The image in 8-bit RGBA, and the colour space that its values need, if any."""
    profile, chunks = image.info.get("icc_profile"), metadata.color_chunks(image)
    info: Info = {metadata.COLOR_CHUNKS: chunks} if chunks else {}
    if image.mode == "F" or image.mode.startswith("I"):
        image = _narrow_grey(image)
    elif image.mode == "La":  # Pillow has no direct conversion
        image = image.convert("LA")
    rgba = image.convert("RGBA")
    if not isinstance(profile, bytes) or image.mode == "LAB":  # Pillow converts Lab to sRGB itself
        return rgba, info
    if profile[_PROFILE_SPACE] == b"RGB " and image.mode != "CMYK":
        return rgba, info | {"icc_profile": profile}
    # A palette PNG can carry only an RGB profile, so the others are applied.
    inks = image.convert("L") if image.mode in ("1", "LA") else image
    try:
        srgb = ImageCms.profileToProfile(
            inks, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:
        return rgba, info  # viewers, too, ignore a profile that doesn't fit its image
    assert srgb is not None
    srgb.putalpha(rgba.getchannel("A"))
    return srgb, {}


def _narrow_grey(image: Image.Image) -> Image.Image:
    """Scale deep grey to 8 bits, where Pillow's `convert` would clip it."""
    samples = np.asarray(image)
    tones = _as_bytes(samples, _white(image, samples))
    if getattr(image, "tag_v2", {}).get(Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        tones = ~tones  # Pillow inverts only up to 8 bits
    grey = Image.fromarray(tones)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def _white(image: Image.Image, samples: np.ndarray) -> int:
    """The top of a deep grey image's scale."""
    if image.mode == "F":
        return 1
    tags = getattr(image, "tag_v2", {})
    if (bits := tags.get(Base.BitsPerSample, [32])[0]) < 32:
        return int(2 ** (bits - (_SIGNED in tags.get(Base.SampleFormat, ())))) - 1
    # 32 bits are a container, for bytes or for 16 bits. Pillow scales a deep PGM to the latter.
    holds_bytes = image.mode == "I" and image.format != "PPM" and samples.max() <= 255
    return 255 if holds_bytes else 65535


def _outside_deep_key(image: Image.Image) -> np.ndarray | None:
    """Where a 16-bit RGB PNG differs from its transparent colour. Pillow drops the low bytes."""
    key = image.info.get("transparency")
    if image.mode != "RGB" or not isinstance(key, tuple):
        return None
    if [tile.args for tile in getattr(image, "tile", [])] != ["RGB;16B"]:
        if max(key) > 255:
            raise ValueError(
                "The image's transparent colour has 16 bits, but its pixels were loaded with 8. "
                "Pass the file's path instead."
            )
        return None
    visible = np.zeros(image.size[::-1], bool)
    for order, part in zip("BL", np.divmod(key, 256), strict=True):
        half = Image.open(image.fp)  # type: ignore[attr-defined]
        half.tile = [half.tile[0]._replace(args=f"RGB;16{order}")]
        visible |= (np.asarray(half) != part.astype(np.uint8)).any(axis=2)
    return visible
