import csv
import json
import random
import re
import shutil
import threading
import time
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
import writer
from PIL import Image
from support import DATA, SHARED, bare_card, needs_photos, run, save, small_card

from trapcount.core.errors import StoreError
from trapcount.detect.model import model_folder
from trapcount.export.tables import catch_table, period_table, photo_table
from trapcount.intake.capture_time import UnknownTime, capture_time
from trapcount.intake.ingest import Ingester
from trapcount.intake.layout import photos_under, places
from trapcount.labels.read import read_labels
from trapcount.season.labelled import review_from
from trapcount.store import boxes
from trapcount.store.database import Store
from trapcount.store.derived import find_insects
from trapcount.store.traps import all_traps, set_trap


def card(path, count, seed=0):
    return save(small_card(count, seed), path)


@pytest.fixture
def season(tmp_path):
    for day, count, seed in ((1, 4, 0), (2, 9, 0), (3, 8, 0), (5, 15, 0), (6, 3, 1)):
        card(tmp_path / "photos" / "<b>north" / f"2026-06-0{day}.jpg", count, seed)
    return tmp_path / "photos"


def ingested(folder, *paths, **options):
    with Store(folder) as store:
        list(Ingester(store, **options).ingest(paths))
        return [row[:6] for row in catch_table(store)[1]]


def dump(folder):
    """Every figure, photo and insect, without the ids that depend on the order of arrival."""
    with Store(folder) as store:
        insects = sorted(insect[4:] for insect in find_insects(store, most=10**6))
        return catch_table(store), photo_table(store, all_traps(store)), insects


def test_a_season_through_the_commands(season, tmp_path):
    (season / "<b>north" / "2026-06-07.jpg").write_bytes(b"junk")
    save(bare_card(99, 99, (0, 0, 0)), season / "<b>north" / "2026-06-08.jpg")
    assert run("ingest", season, cwd=tmp_path).returncode == 1
    assert "Counted: 0. Already stored: 6" in run("ingest", season, cwd=tmp_path).stdout
    assert run("catches", "--csv", "out.csv", cwd=tmp_path).returncode == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(r["on_card"], r["new"], r["status"], r["per_day"]) for r in rows] == [
        ("4", "4", "baseline", ""), ("9", "5", "ok", "5.0"), ("8", "0", "ok", "0.0"), ("15", "6", "ok", "3.0"),
        ("3", "3", "ok", "3.0"), ("", "", "failed", ""), ("", "", "unusable", ""),
    ]  # fmt: skip
    with Store(tmp_path / "trapcount-store") as store:
        assert [row[4] for row in period_table(store, "day")[1]][2:5] == ["ok", "no photo", "ok"]
    assert run("report", "--out", "r.html", cwd=tmp_path).returncode == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;b&gt;north" in page
    assert "<b>north" not in page
    assert "no usable photo or count since 2026-06-06" in page


def test_the_order_of_arrival_does_not_matter(season, tmp_path):
    in_order = ingested(tmp_path / "a", season)
    for path in random.Random(1).sample(sorted(season.glob("*/*")), 5):
        late = ingested(tmp_path / "b", path)
    assert late == in_order
    assert dump(tmp_path / "a") == dump(tmp_path / "b")


def test_an_emptied_trap_catches_all_that_each_photo_shows(season, tmp_path):
    with Store(tmp_path / "s") as store:
        set_trap(store, "<B>North ", kind="emptied")
    assert [row[4] for row in ingested(tmp_path / "s", season)] == [4, 9, 8, 15, 3]


def test_a_photo_whose_saving_fails_is_retried(season, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(
            boxes, "put_detections", lambda store, *_: store.run("SELECT * FROM full_disk")
        )
        ingested(tmp_path / "s", season)
    assert ingested(tmp_path / "s") == []
    assert len(ingested(tmp_path / "s", season)) == 5


def test_another_model_rewrites_nothing_until_a_recount_and_shows_no_new_catches(season, tmp_path):
    ingested(tmp_path / "s", season)
    (season / "<b>north" / "2026-06-06.txt").write_text("0 0.5 0.5 0.1 0.1")
    (season / "classes.txt").write_text("moth")
    with Store(tmp_path / "s") as store:
        review_from(store, read_labels(season))
    strict = Path(shutil.copytree(model_folder("insect"), tmp_path / "strict"))
    (strict / "model.json").write_text(
        json.dumps(json.loads((strict / "model.json").read_text()) | {"min_score": 0.999})
    )
    before = ingested(tmp_path / "s")
    assert ingested(tmp_path / "s", season, model=strict) == before
    run("recount", "--store", tmp_path / "s")
    assert [row[2:4] for row in ingested(tmp_path / "s")] == [("insect", 0)] * 5 + [("moth", 1)]

    # The usual model takes over again, and sees the nine insects that the strict one missed.
    ingested(tmp_path / "t", card(tmp_path / "t1" / "2026-06-01.jpg", 9), model=strict)
    rows = ingested(tmp_path / "t", card(tmp_path / "t1" / "2026-06-08.jpg", 12), model="insect")
    assert [row[3:5] for row in rows] == [(0, 0), (12, 3)]


def test_watching_waits_for_a_half_written_file(tmp_path):
    whole = card(tmp_path / "whole.jpg", 6).read_bytes()
    upload = tmp_path / "cam" / "20260601120000.jpg"
    upload.parent.mkdir()
    upload.write_bytes(whole[:4000])
    threading.Timer(1, upload.write_bytes, [whole]).start()
    with Store(tmp_path / "s") as store:
        outcome = next(Ingester(store).watch([upload.parent], pause=0.05))
    assert (outcome.trap, outcome.status, outcome.insects) == ("cam", "ok", 6)


def test_two_writers_lose_nothing_and_kills_change_nothing(tmp_path):
    photos = tmp_path / "in"
    for trap in "ab":
        for day in range(1, 29):
            card(photos / trap / f"202606{day:02}.jpg", day)
    writer.ingest(tmp_path / "unbroken", photos)
    unbroken = dump(tmp_path / "unbroken")
    assert unbroken[2]
    with (
        writer.started(tmp_path / "two", photos / "a") as (first, _),
        writer.started(tmp_path / "two", photos) as (second, _),
    ):
        first.join()
        second.join()
    assert (first.exitcode, second.exitcode) == (0, 0)
    assert dump(tmp_path / "two") == unbroken
    rng = random.Random(0)
    for _ in range(50):
        with writer.started(tmp_path / "killed", photos) as (_, progress):
            if rng.random() < 0.5:  # just after one photo is stored, or at any time from the start
                progress.poll(60)
                time.sleep(rng.uniform(0, 0.03))
            else:
                time.sleep(rng.uniform(0, 0.2))
    writer.ingest(tmp_path / "killed", photos)
    assert dump(tmp_path / "killed") == unbroken


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cam_250601213000", "2025-06-01 21:30:00"),
        ("08038ade.2020-07-08_10-48-38", "2020-07-08 10:48:38"),
        ("192.168.1.100_01_20220407220514567_ALARM_INPUT", "2022-04-07 22:05:14"),
        ("141-20190901033210-00", "2019-09-01 03:32:10"),
        ("IMG_20210926_160921", "2021-09-26 16:09:21"),
        ("WhatsApp Image 2026-06-01 at 9.05.07 PM", "2026-06-01 21:05:07"),
        ("IMG-20260601-WA0003", "2026-06-01 12:00:00"),
        ("trap 03.06.2026", "2026-06-03 12:00:00"),
        ("trap 03-06-2026", "could mean"),
        ("IMG_0382", "no date"),
        ("19700101_000512", "clock was wrong"),
    ],
)
def test_times_in_names(tmp_path, name, expected):
    try:
        found = str(capture_time(save(bare_card(8, 8), tmp_path / f"{name}.jpg")))
    except UnknownTime as error:
        found = str(error)
    assert expected in found


def test_times_in_exif(tmp_path):
    def taken(name, stamp, offset="+02:00"):
        exif = Image.Exif()
        exif.get_ifd(0x8769).update({36867: stamp, 36881: offset})
        return capture_time(save(bare_card(8, 8), tmp_path / name, exif=exif))

    assert taken("a.jpg", "2026:06:01 10:00:00").isoformat() == "2026-06-01T10:00:00+02:00"
    for offset, read in (("-5:00", "-05:00"), ("+0530", "+05:30"), ("+9", "+09:00"), ("x", "")):
        assert taken("a.jpg", "2026:06:01 10:00:00", offset).isoformat()[19:] == read
    assert taken("20260603.jpg", "1970:01:01 00:00:00") == datetime(2026, 6, 3, 12)
    with pytest.raises(UnknownTime, match="--time-from"):
        taken("20260603.jpg", "2025:01:01 00:00:00")


@needs_photos
def test_camtrap_dp_is_valid(season, tmp_path):
    card(season / "<b>north" / "2026-06-09.jpg", 0)
    run("ingest", season, "--trap", "n", cwd=tmp_path)
    run("tally", "n", 3, "--class", "moth", "--time", "2026-06-10", "--days", 2, cwd=tmp_path)
    assert "--latitude" in run("export", "--to", "camtrap-dp", "--out", "dp", cwd=tmp_path).stderr
    run(
        "traps",
        "set",
        "N",
        "--latitude",
        -33.9,
        "--longitude",
        18.4,
        "--timezone",
        "africa/johannesburg",
        cwd=tmp_path,
    )
    assert run("export", "--to", "camtrap-dp", "--out", "dp", cwd=tmp_path).returncode == 0
    specs = SHARED / "specs" / "camtrap-dp"
    profile = json.loads((specs / "camtrap-dp-profile.json").read_text())
    del (
        profile["allOf"][0],
        profile["allOf"][0]["properties"]["spatial"]["$ref"],
    )  # these are online
    jsonschema.validate(json.loads((tmp_path / "dp" / "datapackage.json").read_text()), profile)
    tables = {}
    for name in ("deployments", "media", "observations"):
        fields = json.loads((specs / f"{name}-table-schema.json").read_text())["fields"]
        rows = tables[name] = list(
            csv.DictReader((tmp_path / "dp" / f"{name}.csv").read_text().splitlines())
        )
        assert list(rows[0]) == [field["name"] for field in fields]
        for field in fields:
            rules, values = (
                field.get("constraints", {}),
                [row[field["name"]] for row in rows if row[field["name"]]],
            )
            assert not rules.get("required") or len(values) == len(rows)
            assert not rules.get("unique") or len(set(values)) == len(values)
            for value in values:
                assert value in rules.get("enum", [value])
                assert re.match(rules.get("pattern", ""), value)
                assert field["type"] != "datetime" or datetime.strptime(value, field["format"])
                assert "minimum" not in rules or rules["minimum"] <= float(value) <= rules.get(
                    "maximum", 1e9
                )
    assert all((tmp_path / "dp" / row["filePath"]).exists() for row in tables["media"])
    kinds = {"media": [], "event": []}
    for row in tables["observations"]:
        kinds[row["observationLevel"]].append(row["observationType"])
    assert kinds["media"] == ["animal"] * 39 + ["blank"]
    assert kinds["event"][-2:] == ["blank", "animal"]


@needs_photos
def test_one_real_card_twice(tmp_path):
    for day, name in ((1, "IMG_0382.jpg"), (2, "IMG_0383.jpg")):
        rows = ingested(
            tmp_path / "s", DATA / "spohf" / "train" / name, time=datetime(2026, 6, day)
        )
    assert rows[1][4] <= 0.05 * rows[1][3]


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """One card over an hour. No insect lands, but the time is written on it again and again."""
    return ingested(tmp_path_factory.mktemp("series") / "s", DATA / "unlabelled" / "series")


@needs_photos
def test_handwriting_is_hardly_counted(series):
    assert len(series) == 5
    assert series[1][4] <= 2


@needs_photos
@pytest.mark.xfail(strict=True, reason="two dots of ink pass for insects")
def test_later_handwriting_is_no_catch(series):
    assert sum(row[4] for row in series[2:]) == 0


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("loose", ("farm", None)),
        ("north/Back/a", ("north", "back")),
        ("north/a_front", ("north", "front")),
        ("north/2026/06/24/a", ("north", None)),
        ("2026/June/north/a", ("north", None)),
        ("2026-06-24/7/a", ("7", None)),
        ("2026/7/a", ("7", None)),
        ("2026/week 26/east/1/a", ("east/1", None)),
        ("north/2026-W26/a", ("north", None)),
        ("north/06 Juni 2026/a", ("north", None)),
        ("north/06/a", ("north", None)),
        ("north/KW26/DCIM/100_PANA/a", ("north", None)),
        ("DCIM/Camera/a", ("farm", None)),
        ("east/6/a", ("east/6", None)),
    ],
)
def test_folders_name_the_trap_and_the_side(tmp_path, name, place):
    path = save(bare_card(8, 8), tmp_path / "farm" / f"{name}.jpg")
    assert places(photos_under([tmp_path / "farm"]), {path: datetime(2026, 6, 24)}) == {path: place}
