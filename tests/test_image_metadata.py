"""What `quantize` keeps of an image besides its colours, and what it makes of deep ones."""

import io
import pickle
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo

from keenmeans import quantize

PIXELS = np.random.default_rng(0).integers(256, size=(8, 16, 3), dtype=np.uint8)
TURN = struct.pack("<HHIHH", Base.Orientation, 3, 1, 6, 0)


def written(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file


def rewritten(file, kind="PNG", **options):
    return written(quantize(Image.open(file), 16).image, kind, **options)


def rgba(image):
    return np.asarray(image.convert("RGBA"))


def exif_of(*entries):
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + b"".join(entries) + bytes(4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    ("exif", "size"),
    [
        (exif_of(TURN, struct.pack("<HHI4s", Base.XResolution, 2, 3, b"no")), (8, 16)),
        (exif_of(TURN, struct.pack("<HHIi", Base.XResolution, 9, 1, -72)), (8, 16)),
        (exif_of(TURN, struct.pack("<HHII", Base.Software, 2, 99, 9999)), (8, 16)),
        (exif_of(TURN, struct.pack("<HHI4s", IFD.Exif, 2, 3, b"no")), (8, 16)),
        (exif_of(struct.pack("<HHI4s", Base.Orientation, 1, 1, b"\6")), (8, 16)),
        (exif_of(struct.pack("<HHI4s", Base.Orientation, 2, 4, b"top")), (16, 8)),
        (b"Exif\0\0no TIFF header", (16, 8)),
        (b"Exif\0\0II*\0", (16, 8)),
    ],
    ids=["text", "negative", "cut", "pointer", "byte", "word", "no header", "only a header"],
)
def test_odd_exif_is_passed_over(tmp_path, suffix, exif, size):
    Image.fromarray(PIXELS).save(path := tmp_path / f"odd.{suffix}", exif=exif)
    assert Image.open(written(quantize(path, 4).image)).size == size


@pytest.mark.parametrize("source", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize(("orientation", "dpi"), [(1, (200, 100)), (6, (100, 200))])
def test_the_resolution_is_kept_and_turns_with_the_image(source, orientation, dpi):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    file = written(Image.fromarray(PIXELS), source, dpi=(200, 100), exif=exif)
    for target in ["PNG", "TIFF", "BMP"]:
        assert Image.open(rewritten(file, target)).info["dpi"] == pytest.approx(dpi, abs=0.02)


def test_a_resolution_in_exif_alone_is_kept_and_none_is_invented():
    exif = Image.Exif()
    exif.update({Base.XResolution: 100, Base.YResolution: 100, Base.ResolutionUnit: 3})
    file = written(Image.fromarray(PIXELS), "WEBP", exif=exif)
    assert Image.open(rewritten(file)).info["dpi"] == pytest.approx((254, 254))
    assert "dpi" not in Image.open(rewritten(written(Image.fromarray(PIXELS)))).info


def test_options_given_to_save_win_and_a_pickle_keeps_the_rest():
    image = quantize(Image.open(written(Image.fromarray(PIXELS), dpi=(254, 254))), 4).image
    assert Image.open(written(image, dpi=(127, 127))).info["dpi"] == pytest.approx((127, 127))
    assert written(pickle.loads(pickle.dumps(image))).getvalue() == written(image).getvalue()


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        (b"gAMA", struct.pack(">I", 55_556)),
        (b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)),
        (b"cICP", bytes([9, 16, 0, 1])),
        (b"sRGB", b"\1"),
    ],
    ids=["gAMA", "cHRM", "cICP", "sRGB"],
)
def test_a_pngs_colour_space_is_carried_beside_the_users_text(mode, name, data):
    space, text = PngInfo(), PngInfo()
    space.add(name, data)
    text.add_text("Title", "noise")
    file = rewritten(written(Image.fromarray(PIXELS).convert(mode), pnginfo=space), pnginfo=text)
    assert name + data in file.getvalue()
    assert Image.open(file).text == {"Title": "noise"}


def test_a_cameras_adobe_rgb_mark_is_carried():
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    info = Image.open(rewritten(written(Image.fromarray(PIXELS), "JPEG", exif=exif))).info
    assert info["chromaticity"][4:6] == (0.21, 0.71)


def test_only_an_rgb_profile_is_carried_whatever_the_mode():
    grey, color = Image.new("L", (2, 2)), Image.fromarray(PIXELS)
    for image, space in [(grey, "sRGB"), (color, "LAB")]:
        image.info["icc_profile"] = ImageCms.ImageCmsProfile(
            ImageCms.createProfile(space)
        ).tobytes()
    assert quantize(grey, 2).image.info["icc_profile"] == grey.info["icc_profile"]
    assert "icc_profile" not in quantize(color, 2).image.info


@pytest.mark.parametrize("alphas", [(0, 255), (0, 40, 220, 255), (40, 255), (220, 255)])
@pytest.mark.parametrize("optimize", [True, False])
def test_a_gif_shows_each_pixel_as_invisible_or_opaque(tmp_path, alphas, optimize):
    alpha = np.resize(np.uint8(alphas), PIXELS.shape[:2])
    image = quantize(np.dstack([PIXELS, alpha]), 32).image
    before = rgba(image)
    image.save(tmp_path / "logo.GIF", optimize=optimize)
    with Image.open(tmp_path / "logo.GIF") as gif:
        assert_array_equal(rgba(gif)[..., 3], 255 * (alpha > 127))
        assert_array_equal(rgba(gif)[alpha > 127, :3], before[alpha > 127, :3])
    assert_array_equal(rgba(Image.open(written(image))), before)


def grey_tiff(bits, data, photometric=1, sample_format=1):
    """Two pixels in a row."""
    tags = {256: 2, 257: 1, 258: bits, 262: photometric, 273: 8, 279: len(data), 339: sample_format}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    head = b"II*\0\x10\0\0\0" + data.ljust(8, b"\0")
    return head + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize(
    ("content", "tones"),
    [
        (grey_tiff(12, b"\x40\x0f\xff"), [64, 255]),
        (grey_tiff(16, struct.pack("<2H", 0, 49151), photometric=0), [255, 64]),
        (grey_tiff(16, struct.pack("<2h", 8192, 32767), sample_format=2), [64, 255]),
        (grey_tiff(32, struct.pack("<2f", 0, 0.75), photometric=0, sample_format=3), [255, 64]),
        (grey_tiff(32, struct.pack("<2I", 64, 255)), [64, 255]),
        (grey_tiff(32, struct.pack("<2I", 64 * 257, 65535)), [64, 255]),
        (b"P5 2 1 1023 " + struct.pack(">2H", 256, 1023), [64, 255]),
        (b"P5 2 1 65535 " + struct.pack(">2H", 0, 255), [0, 1]),
    ],
    ids=["12", "16 inverted", "signed", "float inverted", "8 in 32", "16 in 32", "10", "dark"],
)
def test_deep_grey_is_read_on_its_own_scale(content, tones):
    assert rgba(quantize(Image.open(io.BytesIO(content)), 2).image)[0, :, 0].tolist() == tones


@pytest.mark.parametrize("values", [(-5, 9), (0, 70_000)])
def test_deep_grey_without_a_known_scale_is_refused(values):
    with pytest.raises(ValueError, match="must lie from 0"):
        quantize(Image.fromarray(np.int32([values])), 2)


def keyed_png(key, colors):
    """One row of 16-bit RGB."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(colors), 1, 16, 2, 0, 0, 0),
        b"tRNS" + struct.pack(">3H", *key),
        b"IDAT" + zlib.compress(b"\0" + np.array(colors, ">u2").tobytes()),
        b"IEND",
    ]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    return Image.open(io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(framed)))


@pytest.mark.parametrize("key", [(0, 0, 0), (0x1234, 0x5678, 0x9ABC)])
def test_a_16_bit_colour_key_hides_that_colour_alone(key):
    colors = [key, np.add(key, [0, 1, 0]), (0x3400, 0x7800, 0xBC00)]
    assert rgba(quantize(keyed_png(key, colors), 4).image)[0, :, 3].tolist() == [0, 255, 255]


def test_a_16_bit_colour_key_is_refused_once_the_low_bytes_are_gone():
    with pytest.raises(ValueError, match="path"):
        quantize(keyed_png((300, 0, 0), [(300, 0, 0)]).copy(), 4)


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_mode_is_read_and_left_unchanged(mode):
    image = Image.new(mode, (3, 2))
    assert quantize(image, 2).image.size == (3, 2)
    assert image == Image.new(mode, (3, 2))


def test_a_masked_array_is_refused():
    with pytest.raises(ValueError, match="masked"):
        quantize(np.ma.masked_less(PIXELS, 9), 4)
