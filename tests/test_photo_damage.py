"""A damaged JPEG is refused at every size that it is decoded at, and a camera's quirks are not."""

import io
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import DATA, needs_photos, small_card

from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo

KINDS = {
    "baseline": ("RGB", {}),
    "optimised": ("RGB", {"optimize": True}),
    "restarts": ("RGB", {"restart_marker_rows": 1}),
    "progressive": ("RGB", {"progressive": True}),
    "grey": ("L", {}),
    "grey progressive": ("L", {"progressive": True}),
    "cmyk": ("CMYK", {}),
}
SCALES = (1, 1 / 2, 1 / 4, 1 / 8)
START_OF_SCAN, END = b"\xff\xda", b"\xff\xd9"
GRAIN = np.random.default_rng(0).integers(-6, 7, (450, 600, 3))
CARD = Image.fromarray((small_card(20) + GRAIN).clip(0, 255).astype(np.uint8))


def saved(image, kind="baseline", format_="JPEG", **more):
    mode, options = KINDS[kind]
    stream = io.BytesIO()
    image.convert(mode).save(stream, format_, quality=90, **options, **more)
    return stream.getvalue()


def before(marker, extra, content):
    place = content.rindex(marker) if marker == END else content.index(marker)
    return content[:place] + extra + content[place:]


def zeroed(content, share, length):
    place = int(share * len(content))
    return content[:place] + bytes(length) + content[place + length :]


def with_blank_scan_fields(content):
    if b"\xff\xc2" in content:
        return content
    start = content.index(START_OF_SCAN) + 2
    end = start + content[start + 1]
    return content[: end - 3] + bytes(3) + content[end:]


QUIRKS = {
    "none": lambda content: content,
    "trailing zeros": lambda content: content + bytes(5000),
    "motion photo": lambda content: content + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 40,
    "stray bytes in the header": lambda content: before(b"\xff\xdb", b"\0\x12\x34", content),
    "stray bytes before the scan": lambda content: before(START_OF_SCAN, b"junk" * 200, content),
    "stray bytes before the end": lambda content: before(END, bytes(range(1, 40)), content),
    "padding before the end": lambda content: before(END, bytes(3000), content),
    "no end": lambda content: content[:-2],
    "unknown version": lambda content: content.replace(b"JFIF\0\x01", b"JFIF\0\x03"),
    "blank scan fields": with_blank_scan_fields,
}
DAMAGE = {
    "zeroed block": lambda content: zeroed(content, 0.5, 2048),
    "zeroed sector": lambda content: zeroed(content, 0.3, 512),
    "zeroed end": lambda content: zeroed(content, 0.6, len(content))[: len(content) - 2] + END,
    "cut and closed": lambda content: content[: len(content) // 2] + END,
    "nearly whole and closed": lambda content: content[: int(0.97 * len(content))] + END,
    "last scan lost": lambda content: content[: content.rindex(START_OF_SCAN)] + END,
}


def assert_refused(content):
    for scale in SCALES:
        with pytest.raises(PhotoError, match=r"damaged|not a JPEG"):
            Photo(content).decoded(scale)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_refused_even_behind_a_quirk(kind, damage):
    content = DAMAGE[damage](saved(CARD, kind))
    assert_refused(content)
    assert_refused(QUIRKS["stray bytes in the header"](content))
    assert_refused(QUIRKS["motion photo"](content))


@pytest.mark.parametrize("kind", KINDS)
def test_a_zeroed_sector_is_found_wherever_it_matters(kind):
    """One progressive scan holds only the last bit of each block's level, where zeros are valid.

    That moves a pixel by one level of brightness and one of colour, which is 1.8 of blue.
    """
    content = saved(CARD, kind)
    whole = Photo(content).decoded().astype(int)
    for share in np.linspace(0.05, 0.95, 40):
        with suppress(PhotoError):
            assert np.abs(Photo(zeroed(content, share, 512)).decoded() - whole).max() <= 3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("quirk", QUIRKS)
def test_quirks_change_no_pixel(kind, quirk):
    content = saved(CARD, kind)
    for scale in SCALES:
        assert (Photo(QUIRKS[quirk](content)).decoded(scale) == Photo(content).decoded(scale)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_pixels_are_those_that_pillow_decodes(kind):
    content = saved(CARD, kind)
    wanted = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), int)
    assert np.abs(Photo(content).decoded() - wanted).max() <= 1


def test_only_the_first_picture_of_an_mpo_matters():
    content = saved(CARD, format_="MPO", save_all=True, append_images=[CARD.rotate(180)])
    assert (Photo(content[:-3000]).decoded() == Photo(saved(CARD)).decoded()).all()


@pytest.mark.parametrize(
    ("kind", "format_"), [*((kind, "JPEG") for kind in KINDS), ("baseline", "PNG")]
)
@pytest.mark.parametrize(("kept", "turn"), [(0.5, 0), (0.85, 90), (0.2, 180)])
def test_a_grey_part_is_refused_when_saved_again_as_a_sound_file(kind, format_, kept, turn):
    content = saved(CARD, "cmyk" if kind == "cmyk" else "baseline")
    shown = Image.open(io.BytesIO(content[: int(kept * len(content))] + END))
    assert_refused(saved(shown.rotate(turn, expand=True), kind, format_))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("bars", "level"),
    [((0, 300, 0, 301), 0), ((0, 75, 0, 76), 128), ((90, 0, 90, 0), 127), ((0, 0, 0, 150), 114),
     ((0, 0, 0, 2000), 255), ((0, 0, 0, 40), 0), ((20, 30, 90, 200), 128)],
)  # fmt: skip
def test_letterboxes_banners_mats_and_whitened_scans_are_whole(kind, bars, level):
    framed = ImageOps.expand(CARD, bars, (level,) * 3)
    content = saved(framed, kind)
    for scale in SCALES:
        assert Photo(content).decoded(scale).shape[0] == np.ceil(framed.height * scale)
    assert Photo(QUIRKS["stray bytes in the header"](content)).decoded().shape[0] == framed.height


def test_a_damaged_photo_has_a_reason_and_no_count(counter):
    result = counter.count_photo(DAMAGE["cut and closed"](saved(CARD)))
    assert (result.status, result.count) == ("failed", None)
    assert "cut short or damaged" in result.reason


@needs_photos
def test_real_photos_are_whole():
    for path in sorted(DATA.rglob("*.jpg"))[::8]:
        assert Photo(path).decoded(1 / 8).size
