"""Sheets reach the store whole, once, or not at all."""

import json
import sqlite3

import pytest
from support import run

from trapcount import Season, TrapcountError

WIDE = "Week,North,South,Total,Notes\n2026-W23,10,3,13,rain\n2026-W24,12,4,16,\nTotal,22,7,29,\n"


@pytest.fixture
def season(tmp_path):
    with Season(tmp_path / "store") as opened:
        yield opened


def sheet(text):
    return "a.csv", text.encode()


def weeks(season, trap):
    return [(str(week.start), week.caught) for week in season.periods(trap)]


def test_a_dry_run_tells_all_that_the_import_does_and_stores_nothing(season):
    preview = season.import_sheet("counts", sheet(WIDE), True, add_traps=True, class_="thrips")
    assert (season.traps(), season.taxa()) == ([], {})
    assert preview.notes[1:] == ["New traps: North, South.", "New classes: thrips."]
    assert json.loads(json.dumps(preview.preview(1)))[0]["insects"] == 10
    assert season.import_sheet("counts", sheet(WIDE), add_traps=True, class_="thrips") == preview
    assert weeks(season, "north") == [("2026-06-01", 10), ("2026-06-08", 12)]


def test_a_corrected_sheet_replaces_its_counts(season):
    season.import_sheet("counts", sheet(WIDE), add_traps=True)
    corrected = WIDE.replace("12,4,16", "2,4,6")
    assert "another value: 1." in season.import_sheet("counts", sheet(corrected)).notes[-1]
    assert weeks(season, "north") == [("2026-06-01", 10), ("2026-06-08", 2)]


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_row_that_the_store_refuses_stops_all(season, dry_run):
    with pytest.raises(TrapcountError, match=r"line 3: .* in the future"):
        text = "date,North\n2026-06-01,1\n2099-06-01,2"
        season.import_sheet("counts", sheet(text), dry_run, add_traps=True)
    assert season.traps() == []


def test_two_sites_with_one_trap_number(season):
    counts = sheet("Site,Trap,Date,Count\nA,1,2026-06-01,3\nB,1,2026-06-02,30")
    season.set_trap("1")
    with pytest.raises(TrapcountError, match="A and B both have a trap '1'"):
        season.import_sheet("counts", counts)
    season.import_sheet("traps", sheet("Site,Trap,lat\nA,1,52\nB,1,53\nTotal,,"))
    season.import_sheet("counts", counts)
    assert {t.label: [c.new for c in season.catches(t.label)] for t in season.traps()} == {
        "A/1": [3],
        "B/1": [30],
    }


def test_the_command_accounts_for_each_column(tmp_path):
    (tmp_path / "a.csv").write_text(WIDE.replace("Week", "Semaine"))
    command = "import", "counts", "a.csv", "--add-traps", "--column", "Semaine=week"
    tried = run(*command, "--ignore", "south", "--ignore", "total", "--dry-run", cwd=tmp_path)
    lines = [" ".join(line.split()) for line in tried.stdout.splitlines()]
    assert {"Semaine week", "North counts at North", "South left unread"} <= set(lines)
    assert lines[-1] == "Counts to store: 2. Nothing was stored."
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert run(*command, cwd=tmp_path).stdout.endswith("Counts stored: 4.\n")


def test_an_old_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(TrapcountError, match=r"SQLite 3\.35 or later"):
        Season(tmp_path / "store")
    assert list(tmp_path.iterdir()) == []
