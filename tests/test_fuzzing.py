"""Damaged text files give a result or a message, never a crash."""

import random
import re
from contextlib import suppress

import pytest
from support import drawn_dataset

from trapcount import TrapcountError
from trapcount.detect.model import model_folder, read_settings
from trapcount.evaluate.predictions import read_predictions
from trapcount.export.tables import period_table
from trapcount.intake import imports
from trapcount.intake.capture_time import times_in_name
from trapcount.labels.read import read_labels, write_labels
from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.store.database import Store
from trapcount.store.traps import set_trap

ROUNDS = 150
ODD = [
    "", " ", "-1", "0", "1e999", "1e38", "nan", "9" * 400, "9" * 5000, "²", "٣", "null", "true", "[]", "{}",
    "[[1]]", '"', '""', '"x"', "\0", "\n", ",", ";", "<", "&a;", "../..", "*a", "0001", "9999", r'"\ud800"',
    "[" * 3000,
]  # fmt: skip
TABLES = {
    imports.import_traps: "trap,site,lat,lon,timezone,kind,threshold\nn,a,52.1,5,Europe/Amsterdam,sticky,4\n",
    imports.import_counts: "trap;date;class;count;days\nn;2026-06-01 10:00+02:00;moth;3;7\nn;2026-06-08;moth;4;\n",
    imports.import_measurements: "date,tmin,tmax\n13/06/2026,3.5,9\n14/06/2026,4,12\n",
}
RULES = """[[rule]]
name = "a"
per = "week"
in_a_row = 2
traps = ["n"]
bands = [{ at_least = 1, advice = "x" }]
[[rule]]
name = "b"
silent_days = 3
[[rule]]
preset = "codling-moth"
class = "moth"
"""


def damaged(path, text):
    """Write one damaged version after another."""
    rng, tokens = random.Random(text[:20]), re.findall(r'"[^"\n]*"|\w+|\s+|.', text)
    for _ in range(ROUNDS):
        changed = tokens.copy()
        for _ in range(rng.choice([1, 1, 2, 4])):
            changed[rng.randrange(len(changed))] = rng.choice(rng.choice([ODD, ODD, tokens]))
        path.write_text("".join(changed), "utf-8")
        yield path
    path.write_text(text, "utf-8")


@pytest.mark.parametrize("format_", ["coco", "voc", "yolo", "cvat"])
def test_labels(tmp_path, format_):
    source = read_labels(drawn_dataset(tmp_path / "drawn", photos=1))
    out = tmp_path / "out" / ("labels.json" if format_ == "coco" else "")
    write_labels(source, format_, out)
    for file in sorted(set((tmp_path / "out").rglob("*.*")) - set(tmp_path.rglob("*.jpg"))):
        for _ in damaged(file, file.read_text("utf-8")):
            with suppress(TrapcountError):
                for photo in read_labels(out).photos:
                    assert ((photo.labels.boxes >= 0) & (photo.labels.boxes <= 256)).all()


def test_predictions(tmp_path):
    dataset = read_labels(drawn_dataset(tmp_path / "drawn", photos=1))
    text = '[{"image_id": 0, "category_id": 7, "bbox": [1, 2, 30, 40], "score": 0.5}]'
    for path in damaged(tmp_path / "found.json", text):
        with suppress(TrapcountError):
            assert len(read_predictions(path, dataset, dataset.photos)[1]) == 1


@pytest.mark.parametrize("read", TABLES)
def test_tables(tmp_path, read):
    with Store(tmp_path) as store:
        store.run("PRAGMA synchronous = OFF")
        set_trap(store, "n", timezone="Asia/Tokyo")
        for path in damaged(tmp_path / "table.csv", TABLES[read]):
            with suppress(TrapcountError):
                assert len(read(store, path).records) <= 4
                assert all(row[3] is None or row[3] >= 0 for row in period_table(store, "week")[1])


def test_rules(tmp_path):
    (tmp_path / "counts.csv").write_text(TABLES[imports.import_counts])
    with Store(tmp_path) as store:
        set_trap(store, "n")
        imports.import_counts(store, tmp_path / "counts.csv")
        for _ in damaged(tmp_path / "rules.toml", RULES):
            with suppress(TrapcountError):
                assert all(
                    finding.alert.place == "n" for finding in findings_of(feeds_of(store), True)
                )


def test_model_settings_and_photo_names(tmp_path):
    for _ in damaged(tmp_path / "model.json", (model_folder("insect") / "model.json").read_text()):
        with suppress(TrapcountError):
            assert 0 < read_settings(tmp_path).min_score <= 1
    for path in damaged(tmp_path / "name", "cam 2026-06-01 at 9.05.07 PM_250601213000"):
        assert len(times_in_name(path.read_text("utf-8")[:255])) <= 4
