"""The weekly report and the Excel workbook, by command."""

import csv
import re
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from made_up import at, count, insects, photo
from typer.testing import CliRunner

from trapcount.cli import app
from trapcount.core.errors import TrapcountError
from trapcount.export.tables import period_table
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import set_trap

FORMULA = "=1+1"


@pytest.fixture
def command(store, monkeypatch):
    monkeypatch.chdir(store.folder.parent)
    (store.folder / "rules.toml").write_text(
        '[[rule]]\nname = "Thrips"\nclass = "thrips"\nper = "week"\nat_least = 15\nadvice = "spray"'
    )
    set_taxon(store, "mite", role="beneficial")
    for trap, site, numbers in ((FORMULA, "east", (3, 0, 30)), ("<b>2", "east", (1, None, 4)), ("w", "west", (9, 9, 9))):  # fmt: skip
        set_trap(store, trap, site=site)
        for week, number in enumerate(numbers):
            for taxon in ("thrips", "mite", "a/b: [c]") if number is not None else ():
                count(store, at(7 * week), number, taxon, trap, days=7)

    def run(*words):
        done = CliRunner().invoke(app, [*words, "--store", "store"], catch_exceptions=False)
        assert done.exit_code == 0, done.output

    return run


def cells(sheet):
    return [[cell.value for cell in row] for row in sheet.iter_rows()]


def test_the_workbook_has_the_weekly_table_s_numbers_and_no_formula(store, command):
    count(store, at(21), 8, "thrips", "w", days=2)
    command("export", "--to", "xlsx", "--out", "all.xlsx")
    book = openpyxl.load_workbook("all.xlsx")
    assert book.sheetnames == ["All pests", "A b   c", "Thrips", "Mite", "Notes"]
    head, *rows = cells(book["Thrips"])
    found = {(r[1], f"{head[i]:%Y-%m-%d}"): r[i] for r in rows for i in range(3, 7)}
    wanted = [row for row in period_table(store, "week").records() if row["class"] == "thrips"]
    assert {key: n for key, n in found.items() if n is not None} == {
        (row["trap"], row["week"]): row["new"] for row in wanted if row["new"] is not None
    }
    assert rows[0] == ["east", "<b>2", 15, 1, None, 4, None]
    assert [row[5] for row in cells(book["All pests"])[1:]] == [8, 60, 18]
    sheet = book["Thrips"]
    assert (sheet["B3"].value, sheet["B3"].data_type) == (FORMULA, "s")
    assert (sheet["F3"].font.bold, sheet["F2"].font.bold) == (True, False)
    assert "2 d" in sheet["G4"].number_format


def test_the_workbook_is_filtered_by_site_pest_and_dates(command):
    filters = "--site", "WEST", "--pest", "Thrips", "--since", "2025-06-11", "--until", "2025-06-15"
    command("export", "--to", "xlsx", "--out", "w.xlsx", *filters)
    book = openpyxl.load_workbook("w.xlsx")
    assert book.sheetnames == ["Thrips", "Notes"]
    assert [row[1:] for row in cells(book["Thrips"])] == [
        ["Trap", "Action level", datetime(2025, 6, 9)],
        ["w", 15, 9],
    ]


def text_of(name):
    page = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", Path(name).read_text("utf-8"))
    return " ".join(page.split())


def test_a_site_s_report_says_what_to_do_and_needs_no_other_file(command):
    command("report", "--site", "east", "--out", "east.html")
    text, page = text_of("east.html"), Path("east.html").read_text("utf-8")
    assert f"Thrips in {FORMULA}: 30 thrips per week" in text and "Spray" in text
    assert "17 a week" in text and "&lt;b&gt;2" in text and "west" not in text
    assert not re.search(r'<script|(src|href)="(?!data:)|url\(', page)
    command("report", "--site", "east", "--until", "2025-06-10", "--out", "then.html")
    assert "No action level is reached" in text_of("then.html")
    command("report", "--pest", "mite")
    assert "Thrips" not in text_of("store/report.html")
    assert text_of("store/report.html").count("Weekly report on Mite") == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("report --site north", "No site 'north'; the store has: east, west"),
        ("report --pest moth", "No class 'moth'"),
        ("report --since 2025-07-01 --until 2025-06-01", "lies after the last"),
        ("report --out r.pdf", "A browser prints it as PDF"),
        ("export --to xlsx --out folder", "ends in .xlsx"),
        ("export --out book.xlsx", "give --to xlsx"),
        ("export --site east --out folder", "go with --to xlsx"),
        ("export --to xlsx --out b.xlsx --since 2026-01-01", "no counts"),
    ],
)
def test_slips_are_named_and_write_nothing(command, words, message):
    with pytest.raises(TrapcountError, match=message):
        command(*words.split())
    assert [path.name for path in Path().iterdir()] == ["store"]


def test_the_catches_table_names_photos_that_open_from_anywhere(store, command):
    (store.folder / "gone.jpg").touch()
    photo(store, at(0), insects(1, 5), "p")
    command("catches", "--trap", "p", "--csv", "out/c.csv")
    [row] = csv.DictReader(Path("out/c.csv").read_text("utf-8-sig").splitlines())
    assert Path(row["photo"]) == store.folder / "gone.jpg"


def test_a_report_does_not_say_that_all_is_well_with_no_figure_or_no_level(store, command):
    set_trap(store, "fresh", site="new")
    count(store, at(0), 90, "thrips", "fresh")
    command("report", "--site", "new", "--out", "first.html")
    command("report", "--site", "west", "--pest", "a/b: [c]", "--out", "free.html")
    assert "no weekly figure yet" in text_of("first.html")
    assert "No action level is set" in text_of("free.html")
