"""Counts by eye, and the figures that everything shows."""

from datetime import datetime, timedelta

import pytest
from made_up import at, checks, count, event, found, insects, photo, weeks

from trapcount import Season
from trapcount.core.clock import now
from trapcount.core.errors import StoreError
from trapcount.intake.imports import import_counts
from trapcount.season.alerts import fire
from trapcount.season.overview import Overview, weeks_of
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import set_trap


def shown(store):
    """The trap's figure, and the messages of its threshold alerts."""
    [summary] = Overview.of(store).traps
    return str(summary.pests), [a.message for a in summary.alerts if "action level" in a.message]


@pytest.mark.parametrize("minutes", [-200, -1, 0, 1, 200])
def test_a_card_change_at_a_count_starts_the_next_exposure(store, minutes):
    count(store, at(0), 20)
    event(store, at(7, minutes))
    count(store, at(7), 25)
    assert shown(store)[0] == "25 a week"
    count(store, at(14), 30, on_card=True)
    assert weeks(store) == [20, 25, 30]


@pytest.mark.parametrize("days", [None, 7])
def test_a_weekly_checker_sees_their_own_numbers(store, days):
    for day, hours, number in ((0, 0, 100), (7, 6, 100), (15, -2, 300), (21, 0, 35)):
        count(store, at(day, 60 * hours), number, days=days)
    assert weeks(store) == [100, 100, 300, 35]


def test_a_count_after_weekly_photos_leaves_them_alone(store):
    event(store, at(-7))
    for week, number in enumerate((11, 49, 38, 74)):
        photo(store, at(7 * week), insects(week, number))
    count(store, at(28), 12)
    assert weeks(store) == [11, 49, 38, 74, 12]


def test_a_count_between_two_photos_of_a_card_is_not_counted_again(store):
    photo(store, at(0), insects(1, 20))
    count(store, at(7), 12)
    photo(store, at(14), insects(1, 50))
    assert weeks(store) == [None, 12, 18]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [({"whitefly": 20}, [10, 20]), ({"whitefly": 45}, [0, 45]), ({"insect": 33}, [33]), ({"whitefly": 20, "insect": 33}, [13, 20])],
)  # fmt: skip
def test_a_count_beside_a_photo_says_what_its_insects_are(store, typed, expected):
    for week in range(2):
        photo(store, at(7 * week), insects(week, 30))
    for taxon, number in typed.items():
        count(store, at(7, 180), number, taxon)
    assert (weeks(store)[1:], found(store)[1]) == (expected, sum(expected))


def test_a_first_running_total_is_no_newer_than_the_photo_beside_it(store):
    for week, number in enumerate((40, 50)):
        photo(store, at(7 * week), insects(1, number))
    count(store, at(7, 60), 25, "whitefly", on_card=True)
    assert found(store)[1] == 10


def test_two_counts_in_a_week_give_one_figure(store):
    set_trap(store, "t", threshold=20)
    count(store, at(0), 30, days=7)
    count(store, at(3), 90)
    assert shown(store) == (
        "120 in 10 days",
        ["120 pests in 10 days; the action level is 20 per week"],
    )
    assert (weeks(store), weeks(store, "figure")) == ([120], ["120 in 10 days"])


def test_a_short_exposure_is_never_scaled_up_and_a_long_one_is_shared_out(store):
    set_trap(store, "t", threshold=50)
    count(store, at(0), 40, days=2)
    assert shown(store) == ("40 in 2 days", [])
    count(store, at(14), 90)
    assert (shown(store), weeks(store)) == (("45 a week", []), [40, 45, 45])


def test_a_daily_camera_is_judged_on_its_last_seven_days(store):
    for day in range(10):
        count(store, at(day), 3, days=1)
    assert (shown(store)[0], weeks(store)) == ("21 a week", [21, 9])


@pytest.mark.parametrize("first", [0, 4])
def test_thrips_stand_until_recounted_and_by_catch_stays_out(store, first):
    set_trap(store, "t", threshold=50)
    set_taxon(store, "gnat", role="neither")
    count(store, at(first), 70, "thrips", days=7)
    count(store, at(first + 5), 2, "whitefly")
    count(store, at(first + 5), 500, "gnat")
    assert shown(store) == ("72 a week", ["72 pests per week; the action level is 50"])
    count(store, at(first + 7), 6, "thrips")
    assert shown(store) == ("8 a week", [])


def test_the_future_is_refused(store):
    for enter in (lambda time: count(store, time, 5), lambda time: event(store, time)):
        with pytest.raises(StoreError, match="in the future"):
            enter(datetime.now() + timedelta(1))


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_a_time_zone_given_later_changes_nothing(store, zone):
    event(store, datetime.now() - timedelta(7))
    event(store, datetime.now() - timedelta(minutes=5))
    count(store, now(), 25)
    set_trap(store, "t", timezone=zone)
    assert (shown(store)[0], checks(store)[0].new) == ("25 a week", 25)


def test_old_alerts_never_fire(store, tmp_path):
    rules = store.folder / "rules.toml"
    rules.write_text(rules.read_text() + '[[rule]]\nname = "Many"\nper = "week"\nat_least = 5\n')
    set_trap(store, "t")
    rows = (f"t,{at(-7 * week):%Y-%m-%d},50" for week in range(150))
    (tmp_path / "c.csv").write_text("\n".join(["trap,date,count", *rows]))
    import_counts(store, tmp_path / "c.csv")
    assert fire(store, print) == ([], [])
    count(store, now(), 9, days=7)
    assert [alert.message for alert in fire(store, print).new] == [
        "9 pests per week; the action level is 5"
    ]
    rules.write_text(rules.read_text().replace("Many", "Too many"))
    assert fire(store, print) == ([], [])


@pytest.mark.parametrize(
    ("day", "taxon", "card", "expected"),
    [(14, "whitefly", 1, [12, 18]), (7, "whitefly", 2, [12, 38]), (7, "insect", 2, [12, 38]), (14, "whitefly", 2, [12, 50])],
)  # fmt: skip
def test_a_count_between_photos_is_in_all_pests_once(store, day, taxon, card, expected):
    photo(store, at(0), insects(1, 20))
    count(store, at(day // 2), 12, taxon)
    photo(store, at(day), insects(card, 50))
    assert found(store)[1:] == expected


@pytest.mark.parametrize("minutes", [-5, 5, None])
def test_a_count_takes_nothing_off_the_next_card(store, minutes):
    photo(store, at(0), insects(1, 20))
    count(store, at(7), 12)
    event(store, at(7, minutes)) if minutes else set_trap(store, "t", kind="emptied")
    photo(store, at(14), insects(2, 30))
    assert weeks(store) == [None, 12, 30]


def test_a_count_typed_the_next_day_is_not_added_to_the_photo(store):
    for week in range(2):
        photo(store, at(7 * week), insects(1, 20 + 30 * week))
    count(store, at(8), 20, "whitefly", days=7)
    assert shown(store)[0] == "30 a week"
    photo(store, at(14), insects(1, 65))
    assert found(store)[-1] == 15


@pytest.mark.parametrize(("totals", "options"), [((20,), {"days": 7}), ((20, 40), {"on_card": True})])  # fmt: skip
def test_a_weekly_count_is_not_added_to_a_daily_camera(store, totals, options):
    for day in range(15):
        photo(store, at(day), insects(1, 20 + 5 * day), framed=False)
    for back, total in enumerate(reversed(totals)):
        count(store, at(14 - 7 * back, 60), total, "whitefly", **options)
    assert shown(store)[0] == "35 a week"


def test_a_week_s_count_typed_again_that_day_is_a_correction(store):
    count(store, at(0), 52, days=7)
    count(store, at(0, 300), 25, days=7)
    assert weeks(store) == [25]


def test_running_totals_of_an_emptied_trap_are_all_new(store):
    set_trap(store, "t", kind="emptied")
    for week, number in enumerate((55, 38, 35)):
        count(store, at(7 * week), number, on_card=True)
    assert weeks(store) == [55, 38, 35]


def test_an_upgraded_count_in_the_future_does_not_freeze_the_trap(store):
    count(store, at(0), 25, days=7)
    store.update("counts", count(store, at(7), 3), {"time": 2**32})
    assert shown(store)[0] == "25 a week"


def test_a_heap_is_shown_as_a_lower_bound(store):
    photo(store, at(0), insects(1, 20))
    photo(store, at(7), insects(1, 50), lower_bound=True)
    assert Overview.of(store).traps[0].lead.change.is_lower_bound
    assert [checks(store)[1].status, weeks(store, "status")[1]] == ["full", "full"]


def test_a_count_before_a_card_s_first_photo_is_not_counted_again(store):
    event(store, at(0))
    count(store, at(3), 12, "whitefly")
    photo(store, at(7), insects(1, 30))
    assert shown(store)[0] == "30 a week"


def test_a_count_of_new_ones_adds_to_a_running_total(store):
    for week, (number, on_card) in enumerate(((10, True), (30, True), (5, False), (45, True))):
        count(store, at(7 * week), number, on_card=on_card)
    assert weeks(store) == [10, 20, 5, 10]


def test_a_first_running_total_of_a_photographed_card_is_a_baseline(store):
    for week, number in ((0, 40), (1, 50), (3, 70)):
        photo(store, at(7 * week), insects(1, number))
    count(store, at(14), 45, "whitefly", on_card=True)
    assert found(store) == ["baseline", 10, "baseline", 20]


@pytest.mark.parametrize("options", [{}, {"days": 7}, {"on_card": True}])
@pytest.mark.parametrize(("hour", "later"), [(6, 15), (9, 26), (6 * 24 + 18, 14)])
def test_a_tally_typed_that_night_or_next_day_is_of_the_photo_s_check(store, hour, later, options):
    for week in range(2):
        photo(store, at(7 * week, 60 * (hour - 9)), insects(week, 30))
        count(store, at(7 * week, 60 * (hour + later - 9)), 33, **options)
    assert shown(store)[0] == "33 a week"
    photo(store, at(14, 60 * (hour - 9)), insects(2, 30))
    assert (shown(store)[0], found(store)[1:]) == ("30 a week", [33, 30])


@pytest.mark.parametrize(
    ("gap", "number", "options"), [(7, 4, {}), (7, 20, {"days": 1}), (1, 20, {})]
)
def test_a_tally_of_one_day_s_catch_is_a_check_of_its_own(store, gap, number, options):
    photo(store, at(-gap), insects(1, 20))
    photo(store, at(0), insects(1, 50))
    count(store, at(1), number, **options)
    assert found(store)[1:] == [30, number]


def test_a_class_typed_in_the_evening_has_the_week_of_the_morning_s_check(store):
    set_trap(store, "t", threshold=25)
    for week in range(2):
        count(store, at(7 * week, -120), 5, "whitefly")
        count(store, at(7 * week, 720), 20, "thrips")
    assert shown(store) == ("25 a week", ["25 pests per week; the action level is 25"])


def test_python_gives_a_class_s_figure_with_the_classes_under_it(store):
    set_taxon(store, "gnat", parent="fly")
    count(store, at(0), 7, "gnat", days=7)
    count(store, at(0), 12, "fly", days=7)
    with Season(store.folder) as season:
        assert [season.rate("t", name).caught for name in ("fly", "gnat", None)] == [12, 7, 12]
        with pytest.raises(StoreError, match="day, week"):
            season.periods("t", by="month")
        with pytest.raises(StoreError, match="traps, counts, measurements"):
            season.import_sheet("weather", "weather.csv")


def test_an_earlier_day_has_nothing_from_later_in_its_week(store):
    count(store, at(0), 5, days=7)
    count(store, at(4), 90)
    [summary] = Overview.of(store, until=at(1).date()).traps
    assert summary.lead.weekly(weeks_of([summary])) == [5]
    assert Overview.of(store).traps[0].pests.caught == 95
