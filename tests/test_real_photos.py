"""The bundled models on real photos that they were not trained on."""

import importlib.util
import json

import cv2
import numpy as np
import pytest
from support import DATA, SHARED, needs_photos, run

import trapcount
from trapcount.core.boxes import centres, ious
from trapcount.core.photos import Photo
from trapcount.evaluate.run import evaluate, evaluate_photos
from trapcount.labels.read import read_labels

pytestmark = needs_photos
CARDS = [
    DATA / "spohf" / "valid" / f"IMG_{number}.jpg" for number in ("0269", "0341", "0627", "0781")
]


@pytest.mark.parametrize(
    ("name", "least"), [("spohf", 0.85), ("stickypi", 0.70), ("light-tray", 0.80)]
)
def test_accuracy_by_the_reference_scorer(counter, tmp_path, name, least):
    spec = importlib.util.spec_from_file_location("score", SHARED / "score.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    folder = DATA / name / "valid"
    assert (
        run("count", folder, "--min-score", 0.01, "--coco", tmp_path / "found.json").returncode == 0
    )
    truth, found = (
        json.loads(p.read_text())
        for p in (folder / "_annotations.coco.json", tmp_path / "found.json")
    )
    reference = scorer.score(truth, found, counter.min_score)
    assert reference["map50"] >= least
    assert name != "spohf" or reference["count_error"] <= 0.10
    assert evaluate(DATA / name).scores.overall() == pytest.approx(reference, abs=0.005)


def test_pale_insects_on_cards_kept_out_of_training(counter):
    found = []
    for photo in read_labels(DATA / "wageningen").photos:
        if photo.path.stem in ("1026", "1237", "1259"):
            middles, boxes = (
                centres(counter.count_photo(photo.path).detections.boxes)[:, None],
                photo.labels.boxes,
            )
            found += ((middles >= boxes[:, :2]) & (middles <= boxes[:, 2:])).all(2).any(0).tolist()
    assert len(found) == 77
    assert np.mean(found) >= 0.8


def test_foliage_shows_no_trap():
    assert {result.reason for result in trapcount.count(DATA / "unlabelled" / "foliage")} == {
        "no trap in view"
    }


def test_every_unfamiliar_trap_is_searched():
    folders = [DATA / "unlabelled" / name for name in ("cards", "pest24", "moth-sheet", "series")]
    assert {
        result.status for result in trapcount.count(*folders, DATA / "olive-fly" / "valid")
    } == {"ok"}


@pytest.mark.parametrize("path", CARDS, ids=lambda path: path.stem)
def test_3_and_12_megapixels_agree(counter, path):
    larger = cv2.resize(Photo(path).decoded(), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    assert counter.count_photo(larger).count == pytest.approx(
        counter.count_photo(path).count, rel=0.08
    )


def test_a_close_up_finds_the_same_insects(counter):
    same = before = after = 0
    for path in CARDS:
        whole = counter.count_photo(path)
        left, top = whole.regions[0].mean(0).astype(int) - 320
        part = cv2.resize(
            Photo(path).decoded()[top : top + 640, left : left + 640], None, fx=4, fy=4
        )
        close = counter.count_photo(part).detections.moved((0.25, 0.25), (left, top))
        far = whole.detections[
            (np.abs(centres(whole.detections.boxes) - (left + 320, top + 320)) < 320).all(1)
        ]
        same += (ious(far.boxes[:, None], close.boxes).max(1) > 0.4).sum()
        before, after = before + len(far), after + len(close)
    assert same / before >= 0.9
    assert after / before <= 1.6  # it also shows specks and remains that the whole card does not


def test_the_greenhouse_model_tells_whitefly_from_bugs():
    dataset = read_labels(DATA / "wageningen")
    photos = [photo for photo in dataset.photos if photo.path.stem in ("1026", "1237", "1259")]
    counter = trapcount.Counter("greenhouse", min_score=0.01)
    assert counter.classes == dataset.classes
    classes = evaluate_photos(photos, dataset.classes, counter, None, "test").scores.by_class()
    assert min(figures["map50"] for figures in classes.values()) >= 0.7
