import io
import math
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image, ImageCms
from sklearn.datasets import load_sample_image

from keenmeans import quantize

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)


def noise(channels, shape=(24, 40)):
    return np.random.default_rng(0).integers(0, 256, (*shape, channels), dtype=np.uint8)


def saved(result):
    """The result as a viewer would get it, from a PNG file."""
    file = io.BytesIO()
    result.image.save(file, "PNG")
    return Image.open(file)


def shown(result, mode="RGBA"):
    return np.asarray(saved(result).convert(mode))


@pytest.mark.parametrize(("colors", "least_psnr"), [(16, 27.4), (256, 36.5)])
def test_a_photograph_reaches_the_stated_psnr(colors, least_psnr):
    photo = load_sample_image("china.jpg")
    result = quantize(photo, colors)
    error = np.mean((shown(result, "RGB") - photo.astype(float)) ** 2)
    assert result.psnr == pytest.approx(10 * math.log10(255**2 / error))
    assert result.psnr >= least_psnr
    assert saved(result).mode == "P"
    assert len(saved(result).getcolors()) == colors


def test_paths_images_and_arrays_agree(tmp_path):
    array, path = noise(3), tmp_path / "noise.png"
    Image.fromarray(array).save(path)
    expected = shown(quantize(array, 8))
    copies = [array / 255, array.astype(np.uint16) * 257, array.tolist(), np.asfortranarray(array)]
    for source in [path, str(path), Image.fromarray(array), *copies]:
        assert_array_equal(shown(quantize(source, 8)), expected)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_few_colours_are_kept_exactly(channels):
    array = noise(channels, (5, 6)) | 1
    array[:2, :, -1] = 255
    result = quantize(array, 30)
    assert result.psnr == math.inf
    assert_array_equal(shown(result), Image.fromarray(array).convert("RGBA"))


def test_a_small_patch_of_a_rare_colour_survives():
    array = noise(3, (300, 300)) // 8
    array[:3, :3] = [255, 0, 0]
    assert_array_equal(shown(quantize(array, 16), "RGB")[0, 0], [255, 0, 0])


@pytest.mark.parametrize("colors", [2, 3, 16])
def test_invisible_pixels_stay_invisible_and_opaque_ones_opaque(colors):
    array = noise(4)
    array[:8, :, 3], array[8:16, :, 3] = 0, 255
    result = quantize(array, colors)
    assert_array_equal(shown(result)[:16, :, 3], array[:16, :, 3])
    assert len(saved(result).getcolors()) == colors


def test_soft_edges_stay_soft():
    array = np.dstack([np.full((16, 16, 3), 200, np.uint8), RAMP])
    assert np.abs(shown(quantize(array, 32))[..., 3] - RAMP.astype(int)).max() <= 8


def test_a_wholly_invisible_image_takes_one_entry():
    result = quantize(noise(4) * np.uint8([1, 1, 1, 0]), 1)
    assert not shown(result).any()


@pytest.mark.parametrize("grey", [RAMP, RAMP.astype(np.uint16) * 257], ids=["8-bit", "16-bit"])
def test_grey_files_keep_their_tones_and_their_transparent_key(tmp_path, grey):
    Image.fromarray(grey).save(tmp_path / "grey.png", transparency=0)
    pixels = shown(quantize(tmp_path / "grey.png", 256))
    assert_array_equal(pixels[..., 0], RAMP)
    assert_array_equal(pixels[..., 3] > 0, RAMP > 0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_exif_rotation_is_applied_once(tmp_path, suffix):
    array = np.zeros((16, 32, 3), np.uint8)
    array[:, :16] = 255
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(array).save(path, exif=exif)
    result = quantize(path, 2)
    assert_array_equal(shown(result, "RGB") > 128, np.rot90(array, -1) > 128)
    assert ExifTags.Base.Orientation not in saved(result).getexif()


def test_an_rgb_profile_is_carried_over():
    image = Image.fromarray(noise(3))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.info["icc_profile"] = profile
    assert saved(quantize(image, 4)).info["icc_profile"] == profile


def test_a_grey_profile_is_applied():
    header = struct.pack(">I4xI4s4s4s12x4s", 158, 0x02100000, b"mntr", b"GRAY", b"XYZ ", b"acsp")
    linear_curve = struct.pack(">I4sII4s4xIH", 1, b"kTRC", 144, 14, b"curv", 1, 256)
    image = Image.new("L", (2, 2), 128)
    image.info["icc_profile"] = header.ljust(128, b"\0") + linear_curve
    result = quantize(image, 2)
    assert_array_equal(shown(result, "RGB"), 188)  # half the light, in sRGB
    assert "icc_profile" not in saved(result).info


@pytest.mark.parametrize("profile", [None, b"unreadable"])
def test_cmyk_becomes_rgb(profile):
    image = Image.new("CMYK", (2, 2), (0, 255, 255, 0))
    image.info["icc_profile"] = profile
    result = quantize(image, 4)
    assert_array_equal(shown(result)[0, 0], [255, 0, 0, 255])
    assert "icc_profile" not in saved(result).info


@pytest.mark.parametrize("side", [13_300, 50_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    path = tmp_path / "huge.png"
    Image.new("L", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(ValueError, match="175,000,000 pixels"):
        quantize(path, 16)


def test_unusable_files_are_named(tmp_path):
    first, second = Image.fromarray(noise(3)), Image.fromarray(noise(3)[::-1])
    first.save(tmp_path / "moving.gif", save_all=True, append_images=[second])
    first.save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:500])
    (tmp_path / "text.png").write_text("no picture")
    for name, cause in [("moving.gif", "frames"), ("cut.png", "damaged"), ("text.png", "not an")]:
        with pytest.raises(ValueError, match=f"{name}.*{cause}"):
            quantize(tmp_path / name, 4)


@pytest.mark.parametrize(
    ("array", "colors", "cause"),
    [
        (RAMP, 0, "1 to 256"),
        (RAMP, 257, "1 to 256"),
        (RAMP, 2.5, "whole number"),
        (noise(5), 4, "shape"),
        (RAMP[:0], 4, "no pixels"),
        (RAMP * 1.0, 4, "from 0 to 1"),
        (RAMP * np.nan, 4, "nan"),
        (np.dstack([RAMP, RAMP]), 1, "at least 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(array, colors, cause):
    with pytest.raises(ValueError, match=cause):
        quantize(array, colors)
