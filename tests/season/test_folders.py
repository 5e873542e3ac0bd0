"""Folders as people keep them, and as they rearrange them between ingests."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest
from support import bare_card, run, save

from trapcount import Season
from trapcount.intake.layout import Folders, places

DATES = (
    "June 24th|Wed 24 June|24.6.2026|2026-6-24|24-06-26|260624|20260624|202606|06-24|0624|W26"
    "|2026-06-24 Wednesday|2026-06-24T0900|2026-06-24 check|Week 26 (22-28 June)|26 week|juin"
    "|junio 2026|2025-26|summer 2026|2026 Q2|day 12|100EK113|DCIM/Camera Roll|Front side"
)


def trap_of(folder):
    path = Path("photos", folder, "a.jpg")
    found = {path: Folders(("photos",), tuple(folder.split("/")))}
    return places(found, {path: datetime(2026, 6, 24)})[path].trap


@pytest.mark.parametrize("folder", DATES.split("|"))
def test_a_date_above_or_below_names_no_trap(folder):
    assert trap_of(f"north/{folder}") == trap_of(f"{folder}/north") == "north"


@pytest.mark.parametrize(
    "trap", ["spring", "north 2026", "2026-104", "1201", "3-12", "w 3", "check 1", "may field", "6"]
)
def test_a_trap_may_look_a_little_like_a_date(trap):
    assert trap_of(f"2026-06-24/{trap}") == trap


@pytest.fixture
def season(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Season() as opened:
        yield opened


def add(*names):
    """Each picture differs from the others. What it shows plays no part."""
    for name in names:
        folder, day = name.split()
        shade = len(list(Path().rglob("*.jpg")))
        save(bare_card(40 + shade, 40), Path("photos", folder, f"2026-{day}.jpg"))


def widths(season):
    """By trap, which pictures it has, in the order in which they were added."""
    return {t.label: [p.width - 40 for p in season.photos(t.label)] for t in season.traps()}


@pytest.mark.parametrize(
    ("first", "then", "trap"), [("photos", "photos/east/1", "east/1"), ("photos/east/1", "photos", "1")]
)  # fmt: skip
def test_ingesting_from_another_level_keeps_the_trap(season, first, then, trap):
    add("east/1 06-01")
    season.ingest(first)
    add("east/1 06-08")
    season.ingest(then)
    assert widths(season) == {trap: [0, 1]}


def test_a_number_that_proves_to_be_a_month_keeps_the_trap(season):
    for name in ("n/6 06-24", "n/7 07-01"):
        add(name)
        season.ingest("photos")
    assert widths(season) == {"n": [0, 1]}


def test_renumbered_folders_with_the_same_file_names_are_followed(season):
    add("1 06-01", "2 06-01")
    season.ingest("photos")
    season.set_trap("1", threshold=5)
    for old, new in ("23", "12"):
        Path("photos", old).rename(Path("photos", new))
    season.ingest("photos")
    assert (widths(season), season.trap("2").threshold) == ({"2": [0], "3": [1]}, 5)


def test_a_renamed_folder_takes_along_photos_whose_files_were_deleted(season):
    add("a 06-01", "a 06-08")
    season.ingest("photos")
    Path("photos/a/2026-06-01.jpg").unlink()
    Path("photos/a").rename("photos/b")
    season.ingest("photos")
    assert widths(season) == {"b": [0, 1]}


def test_copying_and_later_deleting_is_a_move(season):
    add("a 06-01", "a 06-08", "b 06-01")
    season.ingest("photos")
    shutil.copy("photos/a/2026-06-08.jpg", "photos/b")
    season.ingest("photos")
    Path("photos/a/2026-06-08.jpg").unlink()
    season.ingest("photos")
    assert widths(season) == {"a": [0], "b": [2, 1]}


def test_an_undated_copy_is_no_failure(season):
    add("a 06-01")
    shutil.copy("photos/a/2026-06-01.jpg", "photos/a/0.jpg")
    assert "failed" not in {outcome.status for outcome in season.ingest("photos")}


def test_a_map_can_be_corrected_and_given_again(season, tmp_path):
    add("phone 06-01")
    season.ingest("photos", trap="nroth")
    Path("map.csv").write_text("photo,trap\n2026-06-01.jpg,north\n")
    assert run("ingest", "--map", "map.csv", cwd=tmp_path).returncode == 0
    assert widths(season) == {"north": [0]}
