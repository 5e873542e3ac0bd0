import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from support import bare_card, save

from trapcount import find_photos
from trapcount.core.boxes import as_boxes, ious, stored_to_upright
from trapcount.core.errors import PhotoError
from trapcount.core.photos import Photo

TO_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def stored(pixels, orientation, format_="JPEG"):
    image = Image.fromarray(pixels)
    image = image.transpose(TO_STORED[orientation]) if orientation > 1 else image
    exif, stream = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    image.save(stream, format_, exif=exif, **({} if format_ == "TIFF" else {"quality": 97}))
    return stream.getvalue()


def dark_box(pixels):
    rows, columns = np.nonzero(pixels[..., 0] < 100)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("step", [1, 4, 16])
def test_every_orientation_is_read_upright_at_every_size(orientation, format_, step):
    pixels = bare_card(320, 192)
    pixels[32:64, 48:128] = 0
    photo = Photo(stored(pixels, orientation, format_))
    assert (photo.width, photo.height) == (320, 192)
    assert dark_box(photo.view(1 / step)) == [value // step for value in (48, 32, 128, 64)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_stored_boxes_turn_as_pillow_turns_pixels(orientation):
    pixels = bare_card(320, 192)
    pixels[32:64, 48:128] = 0
    raw = np.asarray(Image.open(io.BytesIO(stored(pixels, orientation, "PNG"))))
    assert stored_to_upright(as_boxes(dark_box(raw)), orientation, (320, 192)).tolist() == [
        [48, 32, 128, 64]
    ]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_gives_the_same_insects(counter, card, orientation):
    pixels, truth = card
    result = counter.count_photo(stored(pixels, orientation))
    assert (result.size, result.count) == ((1500, 2000), 40)
    assert ious(truth[:, None], result.detections.boxes).max(1).min() > 0.4


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGB", "JPG"), ("RGB", "webp"), ("RGB", "tif"), ("RGB", "bmp"), ("RGBA", "png"), ("P", "png"),
     ("CMYK", "jpg"), ("CMYK", "tiff"), ("L", "jpg"), ("LA", "png"), ("I;16", "png"), ("I;16", "tif")],
)  # fmt: skip
def test_colour_twins_give_the_same_count(counter, card, tmp_path, mode, suffix):
    image = Image.fromarray(card[0])
    if mode == "I;16":
        image = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)
    else:
        image = image.quantize() if mode == "P" else image.convert(mode)
    image.save(tmp_path / f"card.{suffix}")
    assert counter.count_photo(tmp_path / f"card.{suffix}").count == 40


def test_heic_is_read_upright_whatever_its_name(tmp_path, request):
    """The file is a 320x192 yellow picture with one black box, stored on its side."""
    path = tmp_path / "phone.jpg"
    path.write_bytes((request.path.parent / "turned.heic").read_bytes())
    photo = Photo(path)
    assert (photo.width, photo.height) == (320, 192)
    assert dark_box(photo.view()) == [48, 32, 128, 64]


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.97])
def test_a_half_written_file_fails(counter, card, format_, kept):
    whole = stored(card[0][:600, :600], 1, format_)
    result = counter.count_photo(whole[: int(kept * len(whole))])
    assert (result.status, result.count, result.counts) == ("failed", None, {"insect": None})


def test_a_download_that_stopped_in_a_full_size_file_fails(counter, card):
    whole = stored(card[0], 1)
    assert counter.count_photo(whole[: len(whole) // 2].ljust(len(whole), b"\0")).status == "failed"


@pytest.mark.filterwarnings("ignore")
def test_damaged_files_never_raise(counter, card):
    rng = np.random.default_rng(0)
    for format_ in ("JPEG", "PNG", "TIFF", "WEBP"):
        whole = np.frombuffer(stored(card[0][400:480, 400:480], 6, format_), np.uint8)
        for _ in range(40):
            damaged = whole.copy()
            damaged[rng.integers(200, size=3)] = rng.integers(256, size=3)
            result = counter.count_photo(damaged.tobytes())
            assert (result.count is None) == bool(result.reason)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [17_000, 60_000])
def test_a_photo_past_the_limit_is_refused_from_its_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )
    with pytest.raises(PhotoError, match="260 megapixels"):
        Photo(png)


def test_a_200_megapixel_photo_is_counted(counter, card):
    stream = io.BytesIO()
    Image.fromarray(card[0]).convert("L").resize((12240, 16320), Image.Resampling.BILINEAR).save(
        stream, "JPEG"
    )
    result = counter.count_photo(stream.getvalue())
    assert (result.size, result.count) == ((12240, 16320), 40)


@pytest.mark.parametrize("format_", ["JPEG", "MPO", "PNG", "TIFF", "WEBP", "HEIF"])
def test_an_anonymous_copy_keeps_only_the_picture(format_):
    pixels = bare_card(320, 192)
    pixels[32:64, 48:128] = 0
    exif, stream = Image.Exif(), io.BytesIO()
    exif.update({274: 6, 315: "s3cret"})
    exif.get_ifd(0x8825)[18] = "s3cret"
    image = Image.fromarray(pixels).transpose(TO_STORED[6])
    image.save(stream, format_, exif=exif.tobytes(), xmp=b"<x>s3cret</x>", comment=b"s3cret")
    content = stream.getvalue() + b"s3cret" * (format_ == "JPEG")
    assert b"s3cret" in content
    copy = Photo(content).anonymous_jpeg()
    assert b"s3cret" not in copy
    error = np.abs(Photo(copy).decoded().astype(int) - Photo(content).decoded()).mean()
    assert error <= (0 if format_ in ("JPEG", "MPO") else 1)


def test_folders_are_walked_without_their_clutter(tmp_path):
    wanted = [
        save(bare_card(8, 8), tmp_path / name) for name in ("b.png", "Gewächshaus 3/粘虫板 é.JPG")
    ]
    for name in ("._b.png", "Thumbs.db", "notes.txt", ".thumbnails/a.jpg", "__MACOSX/a.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"junk")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert find_photos([tmp_path, wanted[0], tmp_path / "._b.png"]) == wanted
