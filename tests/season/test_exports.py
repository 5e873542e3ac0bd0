"""What goes out of a store: each insect once for GBIF, and nothing private."""

import csv
import shutil
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from support import run, save, small_card

from trapcount import Season
from trapcount.export.camtrap import export_camtrap
from trapcount.export.tables import export_tables
from trapcount.season.opening import opened


@pytest.fixture
def folder(tmp_path):
    """Three weeks of one card with 6, 10 and 10 flies, then two tallies in one check."""
    exif = Image.Exif()
    exif[315] = "s3cret owner"
    exif.get_ifd(0x8825)[18] = "s3cret place"
    for name, flies in (("2026-06-01.jpg", 6), ("2026-06-08.png", 10), ("2026-06-15.jpg", 10)):
        save(small_card(flies), tmp_path / "s3cret" / "t" / name, exif=exif)
    with Season(tmp_path / "store") as season:
        season.ingest(tmp_path / "s3cret")
        season.set_trap("t", latitude=52, longitude=5, timezone="Europe/Amsterdam")
        season.add_count("t", 3, "moth", datetime(2026, 6, 22))
        season.add_count("t", 0, "thrips", datetime(2026, 6, 22))
    return tmp_path


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_conversion_for_gbif_finds_each_insect_once_with_its_photo(folder):
    """As camtrapdp's write_dwc: events' observations, with the media that lie in their time."""
    with opened(folder / "store") as store:
        assert export_camtrap(store, folder / "dp", "title", "me") == []
    media = rows(folder / "dp" / "media.csv")
    events = [
        r for r in rows(folder / "dp" / "observations.csv") if r["observationLevel"] == "event"
    ]
    assert len({row["eventID"] for row in events}) == 4
    assert [
        (
            row["observationType"],
            row["count"],
            row["classificationMethod"],
            [
                m["fileName"]
                for m in media
                if row["eventStart"] <= m["timestamp"] <= row["eventEnd"]
            ],
        )
        for row in events
    ] == [
        ("animal", "6", "machine", ["2026-06-01.jpg"]),
        ("animal", "4", "machine", ["2026-06-08.png"]),
        ("blank", "", "machine", ["2026-06-15.jpg"]),
        ("animal", "3", "human", []),
    ]


def test_tags_and_paths_go_out_only_when_asked_for(folder):
    def telling():
        files = (path for path in (folder / "out").rglob("*") if path.is_file())
        return sum(b"s3cret" in path.read_bytes() for path in files)

    with opened(folder / "store") as store:
        for originals, files in ((True, 4), (False, 0)):
            export_camtrap(store, folder / "out", "title", "me", originals)
            export_tables(store, folder / "out", originals)
            assert telling() == files
    assert rows(folder / "out" / "catches.csv")[0]["photo"] == "t/2026-06-01.jpg"
    copy = Image.open(folder / "out" / rows(folder / "out" / "media.csv")[0]["filePath"])
    assert np.array_equal(copy, Image.open(folder / "s3cret" / "t" / "2026-06-01.jpg"))


@pytest.mark.parametrize("form", ["csv", "camtrap-dp"])
def test_missing_photos_are_named(folder, form):
    shutil.move(folder / "s3cret" / "t" / "2026-06-08.png", folder)
    done = run("export", "--to", form, "--out", "out", "--store", "store", cwd=folder)
    assert (done.returncode, done.stderr.count("warning")) == (0, 1)
    assert "2026-06-08.png" in done.stderr
