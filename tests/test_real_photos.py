"""The bundled models on real photos that they were not trained on."""

import importlib.util
import json
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import DATA, SHARED, needs_photos, run

import trapcount
from trapcount.core.boxes import centres, ious, sides
from trapcount.core.photos import Photo
from trapcount.evaluate.run import evaluate, evaluate_photos
from trapcount.labels.read import read_labels

pytestmark = needs_photos
CARDS = [
    DATA / "spohf" / "valid" / f"IMG_{number}.jpg" for number in ("0269", "0341", "0627", "0781")
]


def short(reason, *values):
    """A goal that the bundled model does not meet yet."""
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, reason=reason))


@cache
def reference_figures(name, model="insect"):
    """What the command finds, scored by the reference scorer."""
    spec = importlib.util.spec_from_file_location("score", SHARED / "score.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    folder = DATA / name if "/" in name else DATA / name / "valid"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "found.json")
        done = run("count", folder, "--model", model, "--min-score", 0.01, "--coco", path)
        assert done.returncode == 0
        found = json.loads(path.read_text())
    truth = json.loads(next(folder.glob("*.json")).read_text())
    return scorer.score(truth, found, trapcount.Counter(model).min_score)


@pytest.mark.parametrize(
    ("name", "figure", "least"),
    [
        ("spohf", "map50", 0.85),
        short("0.872", "spohf", "map50", 0.88),
        ("stickypi", "map50", 0.88),
        ("light-tray", "map50", 0.88),
        ("glue-board", "spot_f1", 0.80),
        ("funnel", "spot_f1", 0.88),
        ("unseen/liner", "spot_recall", 0.92),
    ],
)
def test_accuracy_by_the_reference_scorer(name, figure, least):
    assert reference_figures(name)[figure] >= least


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("spohf", 0.10),
        short("9.8%", "spohf", 0.08),
        ("light-tray", 0.20),
        short("it boxes the faded remains on one card of three", "stickypi", 0.20),
    ],
)
def test_count_error_by_the_reference_scorer(name, most):
    assert reference_figures(name)["count_error"] <= most


@pytest.mark.parametrize("name", ["light-tray", "glue-board"])
def test_fast_is_accurate(name):
    assert reference_figures(name, "fast")["spot_f1"] >= 0.80


def test_evaluate_agrees_with_the_reference_scorer():
    figures = evaluate(DATA / "light-tray", "fast").scores.overall()
    assert figures == pytest.approx(reference_figures("light-tray", "fast"), abs=0.005)


@pytest.mark.parametrize("most", [8, short("7 boxes", 5)])
def test_empty_cards_get_few_boxes(counter, most):
    cards = counter.count_each(trapcount.find_photos([DATA / "unseen" / "empty-cards"]))
    assert sum(card.count for card in cards) <= most


def test_only_a_heap_is_a_lower_bound(counter):
    trays = counter.count_each(trapcount.find_photos([DATA / "unlabelled" / "pest24"]))
    assert [(tray.lower_bound, "lower bound" in tray.warning) for tray in trays] == [
        *[(True, True)] * 4,
        (False, False),
    ]
    assert not any(card.lower_bound for card in counter.count_each(CARDS))


def test_large_insects_among_frass_are_not_taken_for_one(counter):
    tray = counter.count_photo(DATA / "unlabelled" / "pest24" / "0035542.jpg")
    assert sides(tray.detections.boxes).max() < 150
    assert tray.count >= 15  # of about 19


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


def test_every_unfamiliar_trap_is_searched(counter):
    folders = [DATA / "unlabelled" / name for name in ("cards", "pest24", "moth-sheet", "series")]
    photos = trapcount.find_photos(folders) + trapcount.find_photos([DATA / "olive-fly/valid"])[::8]
    assert {result.status for result in counter.count_each(photos)} == {"ok"}


@pytest.mark.parametrize(
    "path", [*CARDS[:3], short("9% apart", CARDS[3])], ids=lambda path: path.stem
)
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
    assert after / before <= 1.35


@pytest.mark.parametrize(
    "how", [cv2.INTER_CUBIC, short("27% more: its kinks pass for fine detail", cv2.INTER_LINEAR)]
)
def test_enlarged_quarters_add_up_to_the_card(counter, how):
    whole = parts = 0
    for card in counter.count_each(CARDS):
        (left, top), (right, bottom) = np.percentile(card.regions[0], [0, 100], 0).astype(int)
        pixels = cv2.resize(
            Photo(card.photo).decoded()[top:bottom, left:right], None, None, 3, 3, how
        )
        quarters = [q for half in np.array_split(pixels, 2) for q in np.array_split(half, 2, 1)]
        whole += card.count
        parts += sum(quarter.count for quarter in counter.count_each(quarters))
    assert parts == pytest.approx(whole, rel=0.15)


@cache
def greenhouse_figures():
    dataset = read_labels(DATA / "wageningen")
    photos = [photo for photo in dataset.photos if photo.path.stem in ("1026", "1237", "1259")]
    counter = trapcount.Counter("greenhouse", min_score=0.01)
    least = counter.model.settings.min_score
    assert counter.classes == (*dataset.classes, "insect")
    return evaluate_photos(photos, counter.classes, counter, least, "test").scores.by_class()


@pytest.mark.parametrize(
    ("name", "figure", "least"),
    [
        ("WF", "spot_f1", 0.85),
        ("MR", "spot_f1", 0.85),
        *(
            short("its boxes are tighter than the labels", name, "map50", 0.7)
            for name in ("WF", "MR")
        ),
        short("it names three of six", "NC", "map50", 0.7),
    ],
)
def test_the_greenhouse_model_tells_whitefly_from_bugs(name, figure, least):
    assert greenhouse_figures()[name][figure] >= least
