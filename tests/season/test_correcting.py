"""Folders as people keep them, and putting slips right by command."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from made_up import at, count, insects, photo, weeks
from support import run, save, small_card
from typer.testing import CliRunner

from trapcount import Season
from trapcount.cli import app
from trapcount.core.errors import TrapcountError
from trapcount.store.database import Store


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run a command within this process, which is quick, and give what it prints."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, typed=None):
        done = CliRunner().invoke(app, line.split(), typed, catch_exceptions=False)
        return done.output

    return invoke


def card(path, number, seed=0):
    return save(small_card(number, seed), path)


def placed():
    """Each trap's photos by day."""
    with Season() as season:
        return {
            t.label: [f"{t.clock(p.time):%d}" for p in season.photos(t.label)]
            for t in season.traps()
        }


def test_corrections_outlast_the_next_ingest(command, tmp_path):
    for day in (1, 8, 15):
        card(tmp_path / f"photos/a/2026-06-{day:02}.jpg", 5 + day)
    assert "New traps: a." in command("ingest photos")
    command("ingest photos/a/2026-06-01.jpg --trap north --time 2026-06-02")
    command("photos remove photos/a/2026-06-15.jpg")
    command("traps rename a south")
    shutil.copy(tmp_path / "photos/a/2026-06-08.jpg", tmp_path / "photos/a/copy.jpg")
    card(tmp_path / "photos/a/2026-06-22.jpg", 30)
    assert "Counted: 1. Already stored: 4. Not counted: 0." in command("ingest photos")
    assert placed() == {"north": ["02"], "south": ["08", "22"]}
    (tmp_path / "photos").rename(tmp_path / "moved")
    command("ingest moved --restore")
    assert placed() == {"north": ["02"], "south": ["08", "15", "22"]}


def test_a_moved_photo_and_a_renamed_folder_count_once(command, tmp_path):
    for name, seed in (("a/2026-06-01", 0), ("a/2026-06-04", 1), ("b/2026-06-01", 1)):
        card(tmp_path / f"photos/{name}.jpg", 9, seed)
    command("ingest photos")
    command("traps set b --threshold 5")
    (tmp_path / "photos/a/2026-06-04.jpg").rename(tmp_path / "photos/b/2026-06-04.jpg")
    command("ingest photos")
    (tmp_path / "photos/b").rename(tmp_path / "photos/c")
    command("ingest photos")
    assert placed() == {"a": ["01"], "c": ["01", "04"]}
    assert "5.000" in command("traps")


def test_a_phones_dump_waits_for_a_map(command, tmp_path):
    for number in range(5):
        card(tmp_path / f"DCIM/IMG_20260601_09{3 * number:02}00.jpg", 12, number)
    assert "Unsorted photos: 5." in command("ingest DCIM")
    assert (placed(), command("photos --unsorted").count("IMG_")) == ({}, 5)
    rows = [
        f"img_20260601_09{3 * number:02}00.JPG;{number % 2 + 1};{site}"
        for number, site in enumerate("EEWW")
    ]
    (tmp_path / "map.csv").write_text("\n".join(["File;Trap;Site", *rows]))
    assert "Unsorted photos: 1." in command("ingest --map map.csv")
    command("ingest DCIM")
    assert placed() == {name: ["01"] for name in ("E/1", "W/1", "E/2", "W/2")}
    with pytest.raises(TrapcountError, match="E/1 or W/1"):
        command("tally 1 5")


def test_the_daily_routine_is_not_cut_short(command, tmp_path):
    for day in (1, 8):
        card(tmp_path / f"photos/a/2026-06-0{day}.jpg", 25, day)
    card(tmp_path / "photos/a/scan.jpg", 3)
    command("traps set a --threshold 20")
    (tmp_path / "trapcount-store/rules.toml").write_text('[[rule]]\npreset = "codling-moth"')
    done = run("daily", "photos")
    assert (done.returncode, "scan.jpg: failed" in done.stdout) == (0, True)
    assert ("25 pests per week" in done.stdout, "Codling moth" in done.stderr) == (True, True)
    assert "25 pests per week" in (tmp_path / "trapcount-store/report.html").read_text("utf-8")


def test_typos_are_listed_corrected_and_removed(command):
    for line in (
        "traps set a --site hill",
        "traps set b --site dale",
        "tally a 250 --class trips --time 2026-06-08 --days 7",
        "tally b 5 --class thrips --time 2026-06-08 --days 7",
        "treatment sprayed --site hill --product soap --time 2026-06-09",
        "counts set 1 --count 25",
        "treatments set 1 --site dale --product neem",
        "traps merge a b",
        "classes merge trips thrips",
        "sites merge hill dale",
        "classes --role neither thrips",
    ):
        command(line)
    assert command("catches").split()[-7:] == [
        "thrips",
        "30",
        "30",
        "ok",
        "7.000",
        "4.286",
        "neither",
    ]
    assert "neem" in command("events --trap a")
    with pytest.raises(TrapcountError, match="Nothing was deleted"):
        command("sites delete dale", "n\n")
    assert "traps: 1, counts: 1, events and treatments: 1" in command("sites delete dale", "y\n")
    assert placed() == {}


def test_reading_neither_writes_nor_waits(store):
    count(store, at(-7), 4, days=7)
    photo(store, at(0), insects(1, 9))
    store.run("UPDATE traps SET stale = 1, revision = 1")
    with closing(sqlite3.connect(store.folder / "trapcount.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with Store(store.folder) as reader:
            assert weeks(reader) == [4, None]


def test_a_full_disk_loses_nothing(store):
    photo(store, at(0), insects(1, 9))
    store.run(f"PRAGMA max_page_count = {store.run('PRAGMA page_count')[0][0]}")
    with pytest.raises(TrapcountError, match="full"):
        photo(store, at(7), insects(1, 400))
    store.run("PRAGMA max_page_count = 100000")
    photo(store, at(7), insects(1, 12))
    assert weeks(store) == [None, 3]
