"""Where to act: trends, the order of traps, sites' means, and catches around treatments."""

import math
from datetime import date

import numpy as np
import pytest
from made_up import at, count, insects, photo, weeks

from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.season.overview import Overview, weeks_of
from trapcount.season.rates import Rate
from trapcount.season.treatments import Comparison, treatments_of
from trapcount.season.trends import CLEAR, Change, surprise
from trapcount.store.entries import log_event
from trapcount.store.sites import site_named
from trapcount.store.taxa import set_taxon
from trapcount.store.traps import set_trap


def week(caught):
    return Rate(caught, 7, caught, 0, 7, 0, 0)


def trend(*counts):
    return Change(week(counts[-1]), [week(one) for one in counts[-2::-1]]).trend


def weekly(store, trap, counts, taxon="thrips", first=0):
    with store.writing():
        set_trap(store, trap, site="east")
        for number, caught in enumerate(counts, first):
            count(store, at(7 * number), caught, taxon, trap, days=7)


def rules(store, *tables):
    text = "".join(f'[[rule]]\nname = "R{n}"\n{table}\n' for n, table in enumerate(tables))
    (store.folder / "rules.toml").write_text(text.replace("; ", "\n"))


def test_with_no_wobble_the_test_is_the_exact_binomial_one():
    """Given their total, two Poisson counts are binomial (Przyborowski and Wilenski 1940)."""
    for before in range(40):
        for now in range(1, 40):
            total = now + before
            tail = sum(math.comb(total, k) * 3 ** (total - k) for k in range(now, total + 1))
            chance = tail / 4**total
            clear = surprise([week(now)], [week(before / 3)] * 3, wobble=0) >= CLEAR
            assert clear == (chance < 0.01) or 0.006 < chance < 0.016, (now, before)


@pytest.mark.parametrize("mean", [0.5, 3, 20, 300])
def test_a_steady_trap_is_seldom_called_rising(mean):
    rng = np.random.default_rng(1)
    seasons = rng.poisson(mean * rng.gamma(25, 1 / 25, (1000, 6))).tolist()
    assert sum(trend(*counts) == "rising" for counts in seasons) <= 25


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((1, 3), None), ((2, 1, 0, 2, 4), None), ((2, 4, 8, 16), "rising"), ((3, 3, 4, 8, 11, 14), "rising"),
     ((500, 520, 480, 560), None), ((5, 5, 5, 60, 40), None), ((60, 55, 70, 12), "falling"), ((0, 0, 0), None)],
)  # fmt: skip
def test_trends(counts, expected):
    assert trend(*counts) == expected


def test_five_doubling_traps_among_sixty_come_first_before_any_passes_its_level(store):
    rng = np.random.default_rng(0)
    rules(store, 'class = "thrips"; per = "week"; at_least = 100')
    for number in range(55):
        weekly(store, f"steady {number}", rng.poisson(rng.uniform(3, 60), 5).tolist())
    for number in range(5):
        weekly(store, f"up {number}", [(number + 2) * 2**n // 2 for n in range(5)])
    traps = Overview.of(store).traps
    assert {(trap.trap.name[:2], trap.state) for trap in traps[:5]} == {("up", "rising")}
    assert traps[5].state == "calm"


def test_a_trap_is_listed_under_its_most_urgent_pest_and_helpers_raise_no_alarm(store):
    rules(store, 'class = "thrips"; per = "week"; at_least = 10')
    set_taxon(store, "mite", role="beneficial")
    weekly(store, "a", [90, 95, 80], "whitefly")
    weekly(store, "a", [8, 9, 12])
    weekly(store, "b", [2, 2, 3])
    weekly(store, "b", [5, 20, 90], "mite")
    a, b = Overview.of(store).traps
    assert (a.state, a.lead.group.name, a.lead.change.difference) == ("act", "thrips", 3)
    assert (b.state, b.pests.caught) == ("calm", 3)


def test_a_daily_camera_is_compared_with_the_seven_days_before(store):
    for day in range(16):
        count(store, at(day), 1 if day < 9 else 5, days=1)
    change = Overview.of(store).traps[0].lead.change
    assert (change.rate.caught, change.last_week.caught, change.trend) == (35, 7, "rising")


def test_a_short_exposure_has_no_difference_and_a_full_card_never_falls(store):
    weekly(store, "short", [30, 30])
    count(store, at(16), 9, "thrips", "short", days=2)
    for number, caught in enumerate((90, 90, 90, 20)):
        photo(store, at(7 * number), insects(number, caught), "full", lower_bound=number == 3)
    changes = {trap.trap.name: trap.lead.change for trap in Overview.of(store).traps}
    assert (changes["short"].difference, changes["short"].trend) == (None, None)
    assert (changes["full"].difference, changes["full"].trend) == (-70, None)


def test_a_site_s_mean_is_its_alert_s_and_a_new_or_missed_trap_is_no_change(store):
    rules(store, 'class = "thrips"; per = "week"; at_least = 20; scope = "site"')
    weekly(store, "a", [10, 10, 10, 10])
    weekly(store, "missed", [500, 500])
    weekly(store, "new", [70], first=3)
    count(store, at(0), 1, "aphid", "at no site")
    site, _ = Overview.of(store).sites
    [row] = site.pests
    assert (row.change.rate.caught, row.change.traps, row.trend) == (40, 2, None)
    assert (site.state, site.alerts[0].message[:3]) == ("act", "40 ")
    assert row.behind(site.weeks) == 0
    weekly(store, "not yet", [1, 1, 1])
    site, _ = Overview.of(store).sites
    assert [(row.change.rate.caught, row.behind(site.weeks)) for row in site.pests] == [(27, 1)]


@pytest.mark.parametrize("seed", range(4))
def test_the_pages_alerts_are_those_of_the_whole_history(store, seed):
    rng = np.random.default_rng(seed)
    rules(
        store,
        'class = "thrips"; per = "week"; at_least = 4; in_a_row = 3',
        "sum_over_days = 90; at_least = 60",
        'per = "week"; at_least = 6; scope = "site"',
        "silent_days = 9",
    )
    for trap in "abcd":
        set_trap(store, trap, site="east" if trap < "c" else "west", threshold=8)
        for day in np.cumsum(rng.choice([2, 7, 7, 7, 13], 25)).tolist():
            count(store, at(day), int(rng.integers(20)), rng.choice(["thrips", "aphid"]), trap)
    for _ in range(2):
        shown = {alert for trap in Overview.of(store).traps for alert in trap.alerts}
        assert shown == {finding.alert for finding in findings_of(feeds_of(store))}
        count(store, at(260), 50, "thrips", "a", days=7)


def test_an_earlier_day_is_shown_as_it_stood(store):
    rules(store, 'class = "thrips"; per = "week"; at_least = 20', "silent_days = 9")
    weekly(store, "a", [3, 4, 50, 2])
    states = [Overview.of(store, until=at(day).date()).traps[0].state for day in (8, 14, 22, 40)]
    assert states == ["calm", "act", "calm", "look"]
    assert Overview.of(store, until=date(2020, 1, 1)).traps[0].pests is None


@pytest.mark.parametrize("days", [(0, 7, 13, 21, 28), (6, 14, 21, 28), (6, 13, 21, 27), (0, 6, 14, 20, 28)])  # fmt: skip
def test_a_round_on_sunday_or_monday_leaves_no_week_empty(store, days):
    for day in days:
        count(store, at(day), day + 1)
    assert weeks(store) == [day + 1 for day in days]
    assert len(weeks_of(Overview.of(store).traps)) == len(days)


@pytest.mark.parametrize(("day", "expected"), [(7, (45, 10)), (10, (45, 3)), (21, None)])
def test_a_treatment_is_compared_by_whole_weeks_in_the_same_traps(store, day, expected):
    weekly(store, "a", [30, 40, 12, 4])
    weekly(store, "b", [35, 50, 8, 2])
    weekly(store, "new", [900, 900], first=2)
    log_event(store, site_named(store, "east"), "sprayed", at(day, 400), product="Soap")
    [site] = Overview.of(store).sites
    [treatment] = treatments_of(store, site.traps, site.weeks)
    both = treatment.compared(site.groups[0])
    assert (both and (both.before.caught, both.after.caught)) == expected


def test_a_treatment_s_difference_is_that_of_the_numbers_beside_it():
    before, after = week(4)._replace(days=7.1), week(7)._replace(days=6.9)
    assert Comparison(before, after, 1).ratio == 7 / 4
    assert Comparison(before, after._replace(days=3.5), 1).ratio == 14 / 4


def test_both_sides_and_an_evening_s_tally_are_one_check_in_changes_and_treatments(store):
    rules(store, 'class = "thrips"; per = "week"; at_least = 8; in_a_row = 2')
    set_trap(store, "t", site="east")
    for week in range(4):
        for minute, side in enumerate(("front", "back")):
            photo(store, at(7 * week, minute), insects([week, minute], 15), "t", side=side)
        count(store, at(7 * week, 8 * 60), 8, "thrips", "t")
    log_event(store, site_named(store, "east"), "sprayed", at(14, 9 * 60))
    [site] = Overview.of(store).sites
    [treatment] = treatments_of(store, site.traps, site.weeks)
    found = {
        group.name: (row.change.rate.caught, row.change.difference, treatment.compared(group).ratio)
        for group, row in site.traps[0].rows.items()
    }
    assert found == {"": (30, 0, 1), "thrips": (8, 0, 1), "insect": (22, 0, 1)}
    assert site.state == "act"
