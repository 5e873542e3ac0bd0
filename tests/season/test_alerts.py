import json
import threading
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support import run

from trapcount.core.errors import StoreError
from trapcount.export.tables import catch_table, trap_table
from trapcount.intake.imports import import_counts, import_measurements, import_traps
from trapcount.season.alerts import fire
from trapcount.season.feeds import feeds_of
from trapcount.season.field import correlations, development, single_sine, spearman
from trapcount.season.findings import _message, findings_of
from trapcount.season.rates import Rate
from trapcount.season.rules import Band, Rule
from trapcount.store.entries import add_count
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import set_trap

WEDNESDAY = datetime(2026, 6, 3, 10)


def weekly(store, trap, class_, counts, **fields):
    trap = set_trap(store, trap, **fields)
    for week, count in enumerate(counts):
        add_count(store, trap, WEDNESDAY + timedelta(weeks=week), class_, count, days=7)


def alerts(store, rule):
    """All that the rule gives through the season."""
    (store.folder / "rules.toml").write_text(f"[[rule]]\n{rule}")
    return [finding.alert for finding in findings_of(feeds_of(store), history=True)]


def test_a_weekly_count_is_not_split_by_calendar_weeks_and_fires_once(store):
    weekly(store, "a", "Western Flower Thrips", [14, 15])
    [alert] = alerts(store, 'preset = "western-flower-thrips"')
    assert (alert.time[:10], "Rettke" in alert.message) == ("2026-06-10", True)
    assert [fire(store, print).new for _ in range(2)] == [[alert], []]


@pytest.mark.parametrize("scope", ["trap", "site"])
def test_each_weekly_check_fires_once_whether_on_monday_or_sunday(store, scope):
    trap, monday = set_trap(store, "a", site="house"), WEDNESDAY - timedelta(2)
    rule = f'name = "r"\nper = "week"\nat_least = 5\nscope = "{scope}"'
    days = 0, 6, 13, 21, 27
    alerts(store, rule)
    add_count(store, trap, monday - timedelta(7), "thrips", 0)
    for day in days:
        add_count(store, trap, monday + timedelta(day), "thrips", 9)
        assert [len(fire(store, print).new) for _ in range(2)] == [1, 0]
    assert len(alerts(store, rule)) == len(days)


def test_periods_in_a_row_on_all_insects_of_a_trap_with_that_lure(store):
    weekly(store, "lured", "insect", [3, 1, 2, 2], lure="Cydia pomonella")
    weekly(store, "plain", "insect", [9, 9, 9, 9])
    assert [(a.place, a.time[:10]) for a in alerts(store, 'preset = "codling-moth"')] == [
        ("lured", "2026-06-24")
    ]


def test_bands(store):
    weekly(store, "a", "corn earworm", [1, 2, 7, 91])
    found = alerts(store, 'preset = "corn-earworm"')
    assert [a.message.split("every ")[1][0] for a in found] == ["6", "4", "3"]


@pytest.mark.parametrize(
    ("preset", "words"),
    [("western-flower-thrips", ["1,000 sq ft", "predatory mites"]), ("codling-moth", ["2.5 acres"]),
     ("corn-earworm", ["sweet corn in silk", "Scentry", "Hercon"])],
)  # fmt: skip
def test_a_presets_alert_says_where_it_holds(store, preset, words):
    weekly(store, "a", preset.replace("-", " "), [30, 30])
    message = alerts(store, f'preset = "{preset}"')[-1].message
    assert [word for word in words if word not in message] == []


def test_site_means_rolling_sums_and_beneficials(store):
    weekly(store, "a", "fly", [10, 10, 0], site="East")
    weekly(store, "b", "fly", [0, 20, 0], site="east ")
    weekly(store, "b", "bug", [500, 500, 500])
    set_taxon(store, "bug", role="beneficial")
    [alert] = alerts(store, 'name = "r"\nscope = "Site"\nsum_over_days = 14\nat_least = 20')
    assert (alert.place, alert.message[:8]) == ("East", "20 pests")


def test_the_means_of_two_parts_of_a_site_each_have_their_alert(store):
    rule = 'name = "Bay {0}"\nscope = "site"\ntraps = ["{0}"]\nper = "week"\nat_least = 5'
    for trap in "ab":
        weekly(store, trap, "fly", [9], site="house")
    alerts(store, "\n[[rule]]\n".join(map(rule.format, "ab")))
    assert [alert.rule for alert in fire(store, print).new] == ["Bay a", "Bay b"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('preset = "codling-moth"', "None of its traps has a count of codling moth"),
        ('name = "r"\nper = "week"', "give one of"),
        ('name = "r"\nper = "week"\nat_lest = 3', "at_lest"),
        ('name = "r"\nsilent_days = 3\ntraps = ["b"]', "No trap 'b'"),
    ],
)
def test_a_rule_that_cannot_work_breaks_only_itself(store, rule, cause):
    weekly(store, "a", "insect", [5])
    working = 'name = "works"\nper = "week"\nat_least = 5'
    assert [alert.rule for alert in alerts(store, f"{rule}\n[[rule]]\n{working}")] == ["works"]
    [problem] = fire(store, print).problems
    assert cause in problem


def test_the_expected_error_is_shown_only_near_the_threshold():
    rule = Rule(name="r", per="week", at_least=15)
    rates = [Rate(value, 7, value, 1.6, 7, 0, 0) for value in (16, 30)]
    assert ["expected error 1.6" in _message(rule, rate, Band(at_least=15)) for rate in rates] == [
        True,
        False,
    ]


def test_a_failed_webhook_is_retried_and_nothing_is_posted_twice(store):
    answers, received = [500, 200], []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(answers.pop(0))
            self.end_headers()

    weekly(store, "a", "insect", [5])
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = (
            "alerts",
            "--store",
            store.folder,
            "--webhook",
            f"http://127.0.0.1:{server.server_port}/",
        )
        runs = [run(*command) for _ in range(3)]
        server.shutdown()
    assert [(done.returncode, "Silent trap" in done.stdout) for done in runs] == [
        (2, True),
        (0, False),
        (0, False),
    ]
    assert [body["place"] for body in received] == ["a", "a"]


def test_a_new_alert_sets_the_exit_status_and_names_stay_text(store, tmp_path):
    weekly(store, "=1+1", "@x", [5])
    assert [run("alerts", "--store", store.folder).returncode for _ in range(2)] == [1, 0]
    run("export", "--store", store.folder, "--out", tmp_path)
    assert (
        (tmp_path / "catches.csv")
        .read_text()
        .splitlines()[1]
        .startswith("'=1+1,2026-06-03T10:00:00,'@x,5,5")
    )


def test_typed_totals_that_dip_and_a_new_card(store):
    trap = set_trap(store, "a", card_width=10, card_height=25)
    for day, total in ((1, 4), (2, 9), (3, 8), (5, 15), (6, 3)):
        add_count(store, trap, datetime(2026, 6, day), "fly", total, on_card=True)
    rows = catch_table(store)[1]
    assert ([row[4] for row in rows], rows[1][8]) == ([4, 5, 0, 6, 3], 2)


@pytest.mark.parametrize(
    "text",
    [
        "trap,date,count,days\nNorth,2026-06-03,4,7.5\nNorth,2026-06-13,0,\n",
        "\ufeffScouting 2026\r\n\r\nTrap ID;Date;Count;Days\r\nnorth ;03.06.2026;4;7,5\r\n;;;\r\nNORTH;13.6.26;0;\r\n",
        "trap\tdate\tcount\tdays\nNorth\t6/3/2026\t4.0\t7.5\nNorth\t6/13/2026\t0\tn/a\nNorth\t6/20/2026\t\t\n",
        "trap,date,count,days\nNorth,03/06/2026,4,7.5\nNorth,13 June 2026,0\nNorth,20/06/2026\n",
    ],
)
def test_counts_as_people_save_them(store, tmp_path, text):
    (tmp_path / "traps.csv").write_text("Name;Lat;Lon;Card width (cm)\nNorth;52,123;-5,5;10\n")
    import_traps(store, tmp_path / "traps.csv")
    assert trap_table(store)[1][0][:6] == ("North", None, 52.123, -5.5, None, 10)
    (tmp_path / "a.csv").write_text(text, "utf-8", newline="")
    import_counts(store, tmp_path / "a.csv")
    assert [(row[1][:10], row[4], row[6]) for row in catch_table(store)[1]] == [
        ("2026-06-03", 4, 7.5),
        ("2026-06-13", 0, 10),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,03/06/2026,4", "day or month"),
        ("a,2026-06-03,1.200", "ambiguous"),
        ("b,2026-06-03,4", "No trap 'b'"),
        ("a,June,4", "not a date"),
    ],
)
def test_an_unclear_row_is_named_and_nothing_is_stored(store, tmp_path, row, cause):
    set_trap(store, "a")
    (tmp_path / "a.csv").write_text(f"trap,date,count\na,2026-05-01,1\n{row}\n")
    with pytest.raises(StoreError, match=f"line 3: .*{cause}"):
        import_counts(store, tmp_path / "a.csv")
    assert catch_table(store)[1] == []


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(96, 110, 35), (45, 54, 0), (60, 80, 15), (75, 88, 26.5), (50, 82, 11.85), (45, 70, 5.31), (60, 100, 22.82),
     (75, 95, 28.91), (50, 101, 18.95), (48, 95, 16.96)],
)  # fmt: skip
def test_degree_days_match_zalom_1983(low, high, expected):
    assert single_sine(low, high, 55, 90) == pytest.approx(expected, abs=0.01)


def test_stages_and_lagged_correlation(store, tmp_path):
    rain = np.random.default_rng(0).permutation(12)
    days = [(date(2026, 5, 21) + timedelta(n), rain[n // 7]) for n in range(84)]
    (tmp_path / "w.csv").write_text(
        "Date,Min (F),Max (F),Rain,Note\n" + "".join(f"{d},60,80,{r},dry\n" for d, r in days)
    )
    import_measurements(store, tmp_path / "w.csv")
    growth = development(store, date(2026, 8, 3), 55, 90)
    assert (growth.reaches(30), growth.reaches(200)) == (
        (date(2026, 8, 4), False),
        (date(2026, 8, 16), True),
    )
    with pytest.raises(StoreError, match="No site 'orchad'"):
        development(store, date(2026, 8, 3), 55, 90, "orchad")
    weekly(store, "a", "fly", (rain**2).tolist())
    best = max(correlations(store, range(0, 15, 7)), key=lambda row: row.rho)
    assert best[2:] == ("rain", 7, pytest.approx(1), 12)
    assert spearman(np.array([1, 2, 2, 3, 4.0]), np.array([1, 3, 2, 5, 4.0])) == pytest.approx(
        0.8721, abs=1e-4
    )
