"""Colour profiles and deep samples give the pixels of the same photo in 8-bit sRGB."""

import io
import struct

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from support import small_card

from trapcount.core import colour
from trapcount.core.photos import Photo

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
# The colorants under D50, as the published profiles have them.
DISPLAY_P3 = (0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
ADOBE_RGB = (0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)
PROPHOTO = (0.7977, 0.2880, 0.0), (0.1352, 0.7119, 0.0), (0.0313, 0.0001, 0.8249)
SRGB_CURVE = 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045
PATCHES = np.array([[(235, 205, 40), (60, 90, 190), (128, 110, 100), (200, 70, 60)]], np.uint8)
CHART = Image.fromarray(PATCHES).resize((256, 64), Image.Resampling.NEAREST)


def profile(colorants, *curves, space=b"RGB "):
    def fixed(values):
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed((0.9642, 1, 0.8249))}
    for name, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=False):
        tags[name] = b"XYZ \0\0\0\0" + fixed(xyz)
    names = (b"rTRC", b"gTRC", b"bTRC") if colorants else (b"kTRC",)
    for name, curve in zip(names, curves * 3, strict=False):
        tags[name] = b"para" + struct.pack(">IHH", 0, 3 * (len(curve) > 1), 0) + fixed(curve)
    table, body = struct.pack(">I", len(tags)), b""
    for name, tag in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(tag))
        body += tag
    header = SRGB.tobytes()[:128].replace(b"RGB ", space)
    return struct.pack(">I", 128 + len(table + body)) + header[4:] + table + body


PROFILES = {
    "Display P3": profile(DISPLAY_P3, SRGB_CURVE),
    "Adobe RGB": profile(ADOBE_RGB, (2.2,)),
    "ProPhoto": profile(PROPHOTO, (1.8,)),
    "scanner": profile(ADOBE_RGB, (1.6,), (2.0,), (2.4,)),
}


def chart_in(name):
    return ImageCms.profileToProfile(CHART, SRGB, io.BytesIO(PROFILES[name]), 1)


def saved(image, format_, **options):
    stream = io.BytesIO()
    image.save(stream, format_, **({} if format_ == "TIFF" else {"quality": 100}), **options)
    return stream.getvalue()


def error(content, scale=1.0):
    pixels = Photo(content).view(scale)
    step = pixels.shape[1] // 4
    return np.abs(pixels[len(pixels) // 2, step // 2 :: step] - PATCHES[0].astype(int)).max()


@pytest.mark.parametrize("format_", ["JPEG", "HEIF", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_is_applied(format_, name):
    content = saved(chart_in(name), format_, icc_profile=PROFILES[name])
    assert max(error(content), error(content, 1 / 4)) <= 6
    assert error(saved(Image.fromarray(np.asarray(chart_in(name))), format_)) > 20


@pytest.mark.parametrize("name", PROFILES)
def test_every_colour_is_what_littlecms_gives(name):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype="u1"))
    wanted = np.asarray(ImageCms.profileToProfile(image, io.BytesIO(PROFILES[name]), SRGB, 1), int)
    errors = np.abs(Photo(saved(image, "PNG", icc_profile=PROFILES[name])).decoded() - wanted)
    assert errors.mean() < 0.5
    assert np.percentile(errors, 99) <= 3


def test_display_p3_named_by_its_codes_is_applied():
    image = Image.fromarray(np.asarray(chart_in("Display P3")))
    codes = {"color_primaries": 12, "transfer_characteristics": 13}
    assert error(saved(image, "HEIF", **codes, matrix_coefficients=6, full_range_flag=1)) <= 6
    assert error(saved(image, "AVIF").replace(b"nclx\0\x01", b"nclx\0\x0c")) <= 6
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([12, 13, 0, 1]))
    assert error(saved(image, "PNG", pnginfo=chunks)) <= 3


@pytest.mark.parametrize(("curve", "paper_white"), [(16, 0.58), (18, 0.75)])
def test_paper_is_white_in_high_dynamic_range(curve, paper_white):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, curve, 0, 1]))
    levels = np.array([[0, 0.38, paper_white]]).repeat(3).reshape(1, 3, 3) * 255
    content = saved(Image.fromarray(levels.round().astype(np.uint8)), "PNG", pnginfo=chunks)
    # ITU-R BT.2408 has an 18% grey card at 38% of the signal in both.
    assert Photo(content).decoded()[0, :, 1].tolist() == pytest.approx([0, 112, 255], abs=14)


def test_adobe_rgb_named_only_in_exif_is_applied():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.IFD.Interop] = {1: "R03"}
    assert error(saved(Image.fromarray(np.asarray(chart_in("Adobe RGB"))), "JPEG", exif=exif)) <= 6


def test_a_grey_profile_is_applied():
    linear = profile((), (1.0,), space=b"GRAY")
    content = saved(Image.new("L", (32, 32), 55), "JPEG", icc_profile=linear)
    assert Photo(content).decoded()[0, 0] == pytest.approx([128] * 3, abs=1)


@pytest.mark.parametrize("content", [SRGB.tobytes(), b"broken", PROFILES["ProPhoto"][:200]])
def test_srgb_and_broken_profiles_convert_nothing(content):
    assert (
        colour.conversion(Image.open(io.BytesIO(saved(CHART, "PNG", icc_profile=content)))) is None
    )


@pytest.mark.parametrize("suffix", [".tif", ".png"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("grey", [True, False])
def test_samples_of_any_depth_fill_the_range(suffix, bits, grey):
    card = small_card(9)[..., 1:2].repeat(3, 2) if grey else small_card(9)
    samples = (card * ((2**bits - 1) / 255)).round().astype(np.uint16)
    content = cv2.imencode(suffix, samples[..., 0] if grey else samples[..., ::-1])[1].tobytes()
    assert (Photo(content).decoded() == card).all()


def test_bytes_shifted_up_to_12_bits_fill_the_range():
    grey = small_card(9)[..., 1]
    content = saved(Image.fromarray(grey.astype(np.uint16) << 4), "TIFF")
    assert np.abs(Photo(content).decoded()[..., 0] - grey.astype(int)).max() <= 1


def test_floating_samples_fill_the_range():
    grey = small_card(9)[..., 1]
    content = saved(Image.fromarray((grey / 255).astype(np.float32)), "TIFF")
    assert (Photo(content).decoded()[..., 0] == grey).all()


def test_a_dark_16_bit_photo_stays_dark():
    noise = np.random.default_rng(0).normal(600, 90, (200, 200)).astype(np.uint16)
    night = (small_card(9)[..., 1] // 20).astype(np.uint16) * 257
    for samples in (noise, night):
        assert Photo(saved(Image.fromarray(samples), "TIFF")).decoded().max() < 16
