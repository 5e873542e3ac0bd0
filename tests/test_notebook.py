import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import save, small_card

import trapcount
from trapcount import Counter, Detections, Result, TrapcountError
from trapcount.core.photos import Photo

BOXES = [[10, 20, 50, 40], [580, 430, 600, 450]]


@pytest.fixture
def result(tmp_path):
    path = save(small_card(3), tmp_path / "a&b.png")
    found = Detections.of(BOXES, [0.75, 0.5], [1, 0])
    return Result(str(path), "ok", ("<fly>", "bug", "moth"), size=(600, 450), detections=found)


def test_lists_images_and_paths_count_alike_and_in_order(tmp_path):
    paths = [save(small_card(count), tmp_path / f"{count}.png") for count in (2, 5)]
    pixels = small_card(4)
    given = tmp_path.glob("5.*"), [Image.open(paths[0]), pixels], paths[1].read_bytes()
    results = trapcount.count(*given, model="fast")
    assert [result.count for result in results] == [5, 2, 4, 5]
    assert [len(result.crops()) for result in results] == [5, 2, 4, 5]
    assert (np.asarray(results[2].picture())[:450] != pixels).any()
    assert np.array_equal(pixels, small_card(4))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_pillow_image_gives_the_pixels_of_its_file_and_is_not_turned(tmp_path, suffix, mode):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[0x112] = 6
    Image.fromarray(small_card(3)).convert(mode).save(path, exif=exif)
    with Image.open(path) as image:
        size = image.size
        assert np.abs(Photo(image).decoded() - np.int16(Photo(path).decoded())).mean() < 1
        assert image.size == size


def test_what_is_no_photo_fails_with_its_cause(tmp_path):
    path = save(small_card(3), tmp_path / "a.jpg")
    with Image.open(path) as closed:
        pass
    cut = Image.open(io.BytesIO(path.read_bytes()[:3000]))
    counter = Counter("fast")
    for photo, cause in ((closed, "was closed"), (cut, "cut short"), ([path], "not a list")):
        failed = counter.count_photo(photo)
        assert failed.count is None
        assert cause in failed.reason
        assert cause in repr(failed)
        assert "<img" not in failed._repr_html_()
        for form in (failed.table, failed.crops, failed.to_supervision):
            with pytest.raises(TrapcountError, match="was not counted"):
                form()


def test_a_result_shows_its_picture_and_a_short_line(result):
    assert repr(result) == f"<Result {result.photo}: 2 insects (1 bug, 1 <fly>)>"
    page = result._repr_html_()
    assert "a&amp;b.png" in page
    assert "<fly>" not in page
    shown = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', page)[1])))
    assert shown.size == result.picture().size


def test_table_and_crops_follow_the_boxes(result):
    rows = [(row["class"], row["score"], row["x2"]) for row in result.table()]
    assert rows == [("bug", 0.75, 50), ("<fly>", 0.5, 600)]
    pixels = small_card(0)
    pixels[20:40, 10:50] = 0
    save(pixels, Path(result.photo))
    assert [(np.asarray(crop) == 0).all(2).sum() > 700 for crop in result.crops()] == [True, False]


def test_a_photo_that_has_changed_is_not_cropped(result, tmp_path):
    save(small_card(3)[:200], tmp_path / "a&b.png")
    with pytest.raises(TrapcountError, match="has changed"):
        result.crops()


def test_supervision_takes_the_detections(result):
    pytest.importorskip("supervision")
    found = result.to_supervision()
    assert found.area.tolist() == [800, 400]
    assert found[found.confidence > 0.6]["class_name"].tolist() == ["bug"]
    assert len(Result("", "ok", ("fly",)).to_supervision()) == 0


def test_dir_shows_the_api():
    assert {"count", "Counter", "Result", "pack"} <= set(dir(trapcount))
    assert all(callable(getattr(trapcount, name)) for name in dir(trapcount))
