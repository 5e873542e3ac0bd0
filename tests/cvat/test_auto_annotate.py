from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("cvat_sdk")

from stand_in_server import Task

from trapcount.core.boxes import as_boxes, ious
from trapcount.cvat.auto_annotate import create


def detect(image, threshold=None):
    return create().detect(SimpleNamespace(conf_threshold=threshold, frame_name="x"), image)


def test_cvat_cli_annotates_a_task(server, small_card, tmp_path, monkeypatch, caplog):
    cli = pytest.importorskip("cvat_cli.__main__")
    from cvat_sdk.core import auth, client

    monkeypatch.setattr(auth, "Config", lambda **more: client.Config(cache_dir=tmp_path, **more))
    Image.new("RGB", (800, 600)).save(tmp_path / "black.jpg")
    files = {path.name: path.read_bytes() for path in (tmp_path / "black.jpg", small_card.turned)}
    task = Task({"not counted": "tag", "card": "any", "insect": "rectangle"}, files)
    command = ["--server-host", server.url, "task", "auto-annotate", str(server.add(task))]
    module = ["--function-module", "trapcount.cvat.auto_annotate", "-p", "model=str:insect"]
    assert cli.main(command + module) == 0
    found = as_boxes([shape["points"] for shape in task.drawn(1, "insect")])
    assert len(found) == 12
    assert ious(small_card.boxes[:, None], found).max(1).min() > 0.3
    assert task.drawn(1, "card")[0]["points"] == pytest.approx(small_card.card, abs=20)
    assert [len(task.drawn(frame, "not counted")) for frame in (0, 1)] == [1, 0]
    assert "'black.jpg' was not counted" in caplog.text


def test_an_image_that_still_has_its_exif_rotation_gives_upright_boxes(small_card):
    with Image.open(small_card.turned) as image:
        image.load()
        found = as_boxes([shape.points for shape in detect(image)[1:]])
        assert image.size == (1000, 750)
    assert len(found) == 12
    assert ious(small_card.boxes[:, None], found).max(1).min() > 0.3


def test_the_threshold_is_honoured(small_card, counter):
    with Image.open(small_card.upright) as image:
        scores = np.sort(counter.count_photo(np.asarray(image)).detections.scores)
        assert len(detect(image.convert("RGBA"), float(scores[7:9].mean()))) == 1 + 4


def test_a_photo_with_a_lost_part_is_tagged(small_card):
    with Image.open(small_card.upright) as image:
        image.paste((128, 128, 128), (0, 500, 750, 1000))
        assert [type(found).__name__ for found in detect(image)] == ["LabeledImageRequest"]
