import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import drawn_dataset, run

from trapcount.core.boxes import Detections, as_boxes
from trapcount.evaluate.figures import Scores
from trapcount.evaluate.noise import salt_and_pepper
from trapcount.evaluate.run import evaluate
from trapcount.labels.coco import annotation
from trapcount.labels.dataset import LabelledPhoto
from trapcount.labels.read import read_labels, write_labels


def photo_of(labels, ignored=()):
    return LabelledPhoto(Path("a.jpg"), (1000, 1000), labels, as_boxes(ignored))


def as_coco(per_photo, crowd=()):
    entries = []
    for image, found in enumerate(per_photo):
        for box, score, class_ in zip(
            found.boxes.tolist(), found.scores, found.classes, strict=True
        ):
            entries.append(annotation(len(entries) + 1, image, int(class_), box) | {"score": score})
        for box in crowd:
            entries += [
                annotation(len(entries) + 1 + c, image, c, box) | {"iscrowd": 1} for c in range(3)
            ]
    coco = COCO()
    images, categories = [{"id": i} for i in range(len(per_photo))], [{"id": i} for i in (1, 2, 3)]
    coco.dataset = {"images": images, "categories": categories, "annotations": entries}
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_agrees_with_pycocotools(seed):
    rng, truth, found, crowd = np.random.default_rng(seed), [], [], [[0, 0, 200, 200]]
    for _ in range(4):
        corner = rng.uniform(0, 600, (120, 2))
        boxes, classes = (
            np.hstack([corner, corner + rng.uniform(20, 90, (120, 2))]).round(),
            rng.integers(3, size=120),
        )
        truth.append(Detections.of(boxes, None, classes))
        again = rng.integers(120, size=200)
        guessed = np.where(rng.random(200) < 0.8, classes[again], rng.integers(3, size=200))
        found.append(
            Detections.of(
                (boxes[again] + rng.uniform(-7, 7, (200, 4))).round(), rng.random(200), guessed
            )
        )
    reference = COCOeval(as_coco(truth, crowd), as_coco(found), "bbox")
    reference.params.maxDets = [3000]
    reference.evaluate()
    reference.accumulate()
    precision = reference.eval["precision"][..., 0]
    scores = Scores.of([photo_of(labels, crowd) for labels in truth], found, ("a", "b", "c"), 0.5)
    ours = np.array(list(scores.average_precisions.values()))
    np.testing.assert_allclose(ours, precision[..., 0].mean(1).T, atol=1e-6)
    assert scores.by_size()["medium"]["map50"] == pytest.approx(
        precision[0, ..., 2].mean(), abs=0.02
    )


def test_500_perfect_predictions_on_one_photo_have_an_ap_of_1():
    corners = np.mgrid[:1000:40, :800:40].reshape(2, -1).T
    labels = Detections.of(np.hstack([corners, corners + 30]))
    figures = Scores.of([photo_of(labels)], [labels], ("fly",)).overall()
    assert (len(labels), figures["map50_95"], figures["count_error"]) == (500, 1, 0)


def test_counts_threshold_and_confusion():
    boxes = [[x, 0, x + 20, 20] for x in range(0, 150, 30)]
    labels = Detections.of(boxes[:3], None, [0, 0, 1])
    found = Detections.of([boxes[i] for i in (0, 1, 3, 4)], [0.9, 0.8, 0.7, 0.2], [0, 1, 0, 0])
    scores = Scores.of([photo_of(labels)], [found], ("a", "b"), 0.5)
    assert scores.confusion().tolist() == [[1, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert scores.overall()["f1"] == pytest.approx(1 / 3, abs=1e-3)
    assert 0.8 < Scores.of([photo_of(labels)], [found], ("a", "b")).min_score <= 0.9


def test_salt_and_pepper_strikes_its_share():
    noisy = salt_and_pepper(np.full((100, 100, 3), 128, np.uint8), np.random.default_rng(0), 0.05)
    assert (noisy != 128).all(2).sum() == 500
    assert set(noisy.ravel()) == {0, 128, 255}


def test_a_one_class_model_is_scored_against_all_boxes(tmp_path):
    data = drawn_dataset(tmp_path / "data", photos=2)
    (tmp_path / "some.txt").write_text("1.JPG\n")
    done = run("evaluate", data, "--json", "--noise", "--subset", f"second={tmp_path / 'some.txt'}")
    figures = json.loads(done.stdout)
    assert (figures["boxes"], figures["subsets"]["second"]["boxes"], len(figures["noise"])) == (
        16,
        8,
        11,
    )
    assert figures["recall"] > 0.6
    assert figures["model"]["parameters"] > 100_000


def test_a_photo_that_was_not_counted_is_named_and_scored_as_missed(tmp_path):
    broken = drawn_dataset(tmp_path, photos=2) / "1.jpg"
    broken.write_bytes(broken.read_bytes()[:2000])
    figures = evaluate(tmp_path).figures()
    assert list(figures["not_counted"]) == [broken.as_posix()]
    assert 0 < figures["recall"] <= 0.5


@pytest.mark.parametrize("form", ["coco", "list", "yolo"])
def test_saved_predictions_are_scored_and_reported(tmp_path, form):
    data = drawn_dataset(tmp_path / "data", classes=("<b>x</b>", "bug"))
    document = json.loads((data / "labels.json").read_text())
    document["annotations"] = [entry | {"score": 0.8} for entry in document["annotations"][:-8]]
    saved = tmp_path / "found.json"
    saved.write_text(json.dumps(document["annotations"] if form == "list" else document))
    if form == "yolo":
        write_labels(read_labels(data), "yolo", tmp_path / "yolo")
        saved = tmp_path / "yolo" / "labels"
        (saved / "5.txt").unlink()
    figures = json.loads(
        run("evaluate", data, "--predictions", saved, "--json", "--report", tmp_path).stdout
    )
    assert (figures["precision"], figures["recall"]) == (1, pytest.approx(5 / 6, abs=1e-3))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page
    assert "5.jpg: 0 found, 8 missed, 0 false" in page
