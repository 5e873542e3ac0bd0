"""From photos with no labels to counts by name, as a user goes."""

import csv
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import RED_BUG, bare_card, drawn_dataset, run, save

import trapcount
from trapcount import Counter, TrapcountError
from trapcount.detect.model import model_folder, read_settings
from trapcount.evaluate.run import evaluate
from trapcount.evaluate.seen import count_seen, write_seen
from trapcount.labels.read import read_labels
from trapcount.sample import FLY, Species, draw_insect
from trapcount.season.labelled import review_from
from trapcount.season.opening import opened

BLUE = Species(body=(10, 30, 110), wing=(20, 60, 190), wing_opacity=0.9, wing_spread=75)
ROWS = {"fly": FLY, "bug": RED_BUG, "stranger": BLUE}


def card(seed, kinds=("fly", "bug")):
    """Five insects of each kind, in a row of their own."""
    rng, pixels = np.random.default_rng(seed), bare_card(420, 300)
    for row, kind in enumerate(kinds):
        for x in range(50, 400, 80):
            draw_insect(pixels, np.array([x, 50 + 100 * row]), rng.uniform(30, 42), rng, ROWS[kind])
    return pixels


def names_by_row(result):
    rows = result.detections.boxes[:, 3] * 3 // result.size[1]
    return [
        sorted(np.array(result.classes)[result.detections.classes[rows == n]]) for n in range(3)
    ]


def table(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """Three cards are cut up, the crops of two are sorted, and the names are learned."""
    folder = tmp_path_factory.mktemp("naming")
    for seed, trap in enumerate(("north", "south", "west")):
        save(card(seed), folder / "photos" / trap / "card.jpg")
    options = "--insects", "insects.csv", "--crops", "crops", "--pixels-per-mm", 10
    assert run("count", "photos", *options, cwd=folder).returncode == 0
    for row in table(folder / "insects.csv"):
        if "west" not in row["photo"]:
            (name := folder / "crops" / ("fly" if float(row["y2"]) < 100 else "bug")).mkdir(
                exist_ok=True
            )
            shutil.move(folder / row["crop"], name)
    (folder / "crops" / "fly" / "broken.jpg").write_bytes(b"junk")
    return folder, run("learn", "crops", "--out", "names", cwd=folder)


def test_a_row_and_a_picture_for_each_insect(taught):
    rows = table(taught[0] / "insects.csv")
    assert len({row["crop"] for row in rows}) == len(rows) >= 27
    for row in rows:
        longer = max(float(row[f"{axis}2"]) - float(row[f"{axis}1"]) for axis in "xy")
        assert float(row["length_mm"]) == pytest.approx(longer / 10, abs=0.02)
    assert len(trapcount.find_photos([taught[0] / "crops"])) == 1, "only broken.jpg"


def test_the_report_names_what_it_left_out_and_says_that_two_cards_are_few(taught):
    done = taught[1]
    assert done.returncode == 0
    assert "broken.jpg is skipped" in done.stderr
    assert "no name's folder are left out" in done.stderr
    line = next(line for line in done.stdout.splitlines() if line.startswith("fly"))
    assert line.split()[1:4] == [str(len(list(taught[0].glob("crops/fly/*.png")))), "2", "100%"]
    assert "too few to tell" in line


@pytest.fixture(scope="module")
def new_card(taught):
    """Its pixels and its result, from three distances."""
    named = Counter(taught[0] / "names")
    photos = (
        cv2.resize(card(7, ROWS), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for zoom in (0.7, 1, 3)
    )
    return [(pixels, named.count_photo(pixels)) for pixels in photos]


def test_most_of_a_new_card_is_named_from_any_distance_and_no_names_are_swapped(new_card, counter):
    for pixels, result in new_card:
        flies, bugs, strangers = names_by_row(result)
        assert "bug" not in flies
        assert "fly" not in bugs
        for name, row in (("fly", flies), ("bug", bugs), ("insect", strangers)):
            assert row.count(name) > len(row) / 2
        assert result.count == counter.count_photo(pixels).count
        assert result.lengths_mm is None


@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="a blurred bug is as far from its examples as a stranger is from the flies",
)
def test_a_new_card_is_named_from_any_distance_and_a_stranger_is_not(new_card):
    for _, result in new_card:
        assert [set(row) for row in names_by_row(result)] == [{"fly"}, {"bug"}, {"insect"}]


def test_crops_are_named_and_an_unreadable_one_is_skipped(taught):
    folder = taught[0]
    done = run("name", "crops", "--model", "names", "--csv", "named.csv", cwd=folder)
    assert (done.returncode, "broken.jpg" in done.stderr) == (1, True)
    named = {row["photo"]: row for row in table(folder / "named.csv")}
    assert len(named) == len(table(folder / "insects.csv"))
    for row in (row for row in table(folder / "insects.csv") if "west" in row["photo"]):
        assert list(named[row["crop"]]) == ["photo", "class", "score"]
        assert named[row["crop"]]["class"] == ("fly" if float(row["y2"]) < 100 else "bug")


def test_what_is_taught_to_be_no_insect_is_not_counted(taught, counter, tmp_path):
    shutil.copytree(taught[0] / "crops" / "bug", tmp_path / "examples" / "Not an insect")
    shutil.copytree(taught[0] / "crops" / "fly", tmp_path / "examples" / "insect")
    shutil.copytree(taught[0] / "names", tmp_path / "names")
    trapcount.learn(tmp_path / "examples", tmp_path / "names")
    flies, bugs, strangers = names_by_row(counter.count_photo(card(7, ROWS)))
    result = Counter(tmp_path / "names").count_photo(card(7, ROWS))
    assert bugs
    assert names_by_row(result) == [flies, [], strangers]


def test_cutting_again_replaces_only_that_photos_unsorted_crops(taught, tmp_path):
    crops = shutil.copytree(taught[0] / "crops", tmp_path / "crops")
    run("count", "photos", "--crops", crops, "--model", "names", cwd=taught[0])
    assert {path.name[:3] for path in crops.glob("*.png")} == {"bug", "fly"}
    assert len(list(crops.glob("*.png"))) == len(table(taught[0] / "insects.csv"))
    assert len(list(crops.glob("*/*.png"))) == len(list(taught[0].glob("crops/*/*.png")))


def test_in_labelled_photos_the_unlabelled_are_something_else(tmp_path):
    labels = drawn_dataset(tmp_path / "labels", photos=3)
    lesson = trapcount.learn(labels, tmp_path / "names", classes=["bug"])
    assert [(one.name, one.examples) for one in lesson.names] == [
        ("bug", 12),
        ("something else", 12),
    ]
    assert lesson.names[0].count_error.value == 0
    other = drawn_dataset(tmp_path / "other", photos=1, seed=5)
    assert evaluate(other, lesson.folder, classes=["bug"]).figures()["count_error"] == 0


def test_a_detector_that_knows_the_photos_is_said_to_flatter(tmp_path):
    labels = drawn_dataset(tmp_path / "labels", photos=1)
    trained = shutil.copytree(model_folder("fast"), tmp_path / "trained")
    others = drawn_dataset(tmp_path / "others", photos=1, seed=1)
    photos = [*read_labels(labels).photos, *read_labels(others).photos]
    write_seen([replace(photo, split="train") for photo in photos], trained)
    lesson = trapcount.learn(labels, tmp_path / "names", model=trained, min_score=0.3)
    assert "trained on 1 of these photos" in lesson.notes[0]
    assert read_settings(lesson.folder).min_score == 0.3
    assert count_seen(photos, lesson.folder, "train") == 2


def test_a_store_teaches_what_people_named_in_it(tmp_path):
    labels, store = drawn_dataset(tmp_path / "labels", photos=1), tmp_path / "store"
    run("ingest", labels / "0.jpg", "--trap", "a", "--time", "2026-05-01", "--store", store)
    with pytest.raises(TrapcountError, match="has been named yet"):
        trapcount.learn(store, tmp_path / "names")
    with opened(store) as own:
        review_from(own, read_labels(labels))
    lesson = trapcount.learn(store, tmp_path / "names")
    assert [(one.name, one.examples) for one in lesson.names] == [("bug", 4), ("fly", 4)]


def test_slips_get_a_message_and_leave_no_model(taught, tmp_path):
    (tmp_path / "empty" / "fly").mkdir(parents=True)
    drawn_dataset(tmp_path / "broken", photos=1).joinpath("0.jpg").unlink()
    for examples, out, message in (
        (tmp_path / "empty", tmp_path / "out", "No examples"),
        (tmp_path / "nowhere", tmp_path / "out", "does not exist"),
        (tmp_path / "broken", tmp_path / "out", "0.jpg is missing"),
        (taught[0] / "crops", taught[0] / "photos", "in use"),
        (taught[0] / "crops", model_folder("greenhouse"), "comes with trapcount"),
    ):
        with pytest.raises(TrapcountError, match=message):
            trapcount.learn(examples, out)
    assert not (tmp_path / "out").exists()
    with pytest.raises(TrapcountError, match="no names"):
        trapcount.name_crops(taught[0] / "crops", model="insect")


def test_greenhouse_is_in_step_with_the_networks_that_it_shares():
    """If this fails, run recipes/greenhouse.py again."""
    own = {"format_version", "classes", "naming", "count_error", "origin"}
    greenhouse, insect = (read_settings(model_folder(name)) for name in ("greenhouse", "insect"))
    assert greenhouse.model_dump(exclude=own) == insect.model_dump(exclude=own)
    assert "whitefly (WF)" in greenhouse.titles


def test_a_cluster_worker_gets_all_of_a_model_that_shares_networks():
    cluster = pytest.importorskip("trapcount.cluster")
    here = Counter("greenhouse")
    there = cluster._counter(cluster._kit(here))
    assert there.count_photo(card(0)).counts == here.count_photo(card(0)).counts
