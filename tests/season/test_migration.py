"""Opening older stores. Each ``format_N.sql`` was written by that format's own code."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import run, save, small_card

from trapcount.core.errors import StoreError
from trapcount.export import tables
from trapcount.season.opening import opened
from trapcount.store import alerts, photos, sites
from trapcount.store.database import FORMAT_VERSION, HERE, Store

NORTH_NEW = [
    ("insect", 4),
    ("insect", 4),
    ("Thrips", 1),
    ("insect", 3),
    ("insect", 6),
    ("insect", None),
]
"""As that code gave them."""


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def of_format(version, folder):
    with closing(sqlite3.connect(folder / "trapcount.db")) as database:
        database.executescript(Path(__file__).with_name(f"format_{version}.sql").read_text("utf-8"))
    (folder / "rules.toml").write_bytes((HERE / "rules.toml").read_bytes())
    return folder


@pytest.fixture
def old(tmp_path):
    return of_format(1, tmp_path)


def north(store):
    return [(row[2], row[4]) for row in tables.catch_table(store).rows if row[0] == "north"]


def test_everything_is_kept_and_nothing_fires_again(old):
    before, fired = (
        dump(old / "trapcount.db"),
        query(old / "trapcount.db", "SELECT key FROM alerts"),
    )
    stored = query(old / "trapcount.db", "SELECT id, digest, corrected FROM photos")
    assert run("alerts", "--store", old).stdout == "No new alerts.\n"
    assert dump(old / "trapcount.format-1.db") == before
    with opened(old) as store:
        assert north(store) == NORTH_NEW
        assert {(p.id, p.digest, p.reviewed) for p in photos.all_photos(store)} == set(stored)
        assert {alert[:1] for alert in alerts.fired(store)} == set(fired)
        assert [row[2:] for row in tables.count_table(store).rows] == [
            ("2026-06-01T10:00:00", "MR", 4, 7, False),
            ("2026-06-08T10:00:00", "insect", 3, 7, True),
            ("2026-06-08T10:00:00", "MR", 9, None, False),
        ]
        assert [row[1:4] for row in tables.event_table(store).rows] == [
            ("2026-05-25T12:00:00+02:00", "card-changed", ""),
            ("2026-06-09T23:59:59+02:00", "sprayed", "soap"),
        ]
        assert [row[::3] for row in sites.all_measurements(store)] == [
            ("", 20),
            ("", 8),
            ("Orchard", 21),
            ("Orchard", 9),
        ]
        assert tables.trap_table(store).rows[1] == ("north", "Orchard", None, None, "Europe/Amsterdam", 10, 25, "sticky", None, 5)  # fmt: skip
        assert ("MR", "Macrolophus", "beneficial", None) in tables.class_table(store).rows
    assert query(old / "trapcount.db", "PRAGMA foreign_key_check") == []


@pytest.mark.parametrize(
    "step",
    ["migration._entries", "migration._rulings", "following._save", "opening.recognise_fired"],
)
def test_a_kill_half_way_loses_nothing(old, step):
    script = (
        "import os, sys; from trapcount.store import migration; "
        "from trapcount.season import following, opening; "
        f"{step} = lambda *_: os._exit(9); opening.opened(sys.argv[1]).__enter__()"
    )
    assert subprocess.run([sys.executable, "-c", script, old], check=False).returncode == 9
    with opened(old) as store:
        assert (north(store), alerts.show_new(store, print)) == (NORTH_NEW, [])


def test_a_new_model_rewrites_nothing(old):
    save(small_card(4, 7), old / "in" / "north" / "2026-06-29.jpg")
    run("ingest", old / "in", "--store", old, "--model", "greenhouse")
    with opened(old) as store:
        assert north(store)[: len(NORTH_NEW)] == NORTH_NEW


def test_format_2_keeps_every_value_and_gets_a_new_stores_tables(tmp_path):
    path, copy = of_format(2, tmp_path) / "trapcount.db", tmp_path / "trapcount.format-2.db"
    before = dump(path)
    with opened(tmp_path) as store:
        assert (north(store), alerts.show_new(store, print)) == (NORTH_NEW, [])
    assert dump(copy) == before
    for (table,) in query(copy, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        columns = ", ".join(row[1] for row in query(copy, f"PRAGMA table_info({table})"))
        rows = f"SELECT {columns} FROM {table}"
        assert query(path, rows) == query(copy, rows)
    Store(tmp_path / "new").close()
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert query(path, schema) == query(tmp_path / "new" / "trapcount.db", schema)


def test_a_newer_store_is_refused(old):
    query(old / "trapcount.db", f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(StoreError, match="upgrade trapcount"):
        Store(old)
