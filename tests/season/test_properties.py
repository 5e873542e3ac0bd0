"""What holds on any season, tried on seeded random ones."""

from functools import partial

import numpy as np
import pytest
from made_up import add_photo, at, count, event, insects, photo, save

from trapcount import Season
from trapcount.export.tables import catch_table, period_table
from trapcount.season.alerts import fire
from trapcount.season.following import settle
from trapcount.season.overview import Overview, weeks_of
from trapcount.store import entries, photos, sites, taxa, traps
from trapcount.store.database import Store

RULE = '[[rule]]\nname = "{}"\nclass = "insect"\nsite = "east"\ntraps = ["t"]\nper = "week"\nat_least = 1'
seeds = pytest.mark.parametrize("seed", range(5))


def random_season(seed):
    """Steps that each take a store, and the insects that were really there."""
    rng = np.random.default_rng(seed)
    steps, day, card, sides, on_card, total = [], 0, 0, 1 + seed % 2, [0, 0], 0
    for _ in range(9):
        day += int(rng.choice([1, 3, 7, 7, 7, 14, 200], p=[0.1, 0.15, 0.2, 0.2, 0.2, 0.1, 0.05]))
        minute = int(rng.integers(400))
        for side in range(sides):
            new = int(rng.integers(2 if seed == 4 else 6, 25))
            on_card[side], total = on_card[side] + new, total + new
            seen = insects([seed, card, side], on_card[side])
            scores = np.clip(rng.normal(0.7, 0.15, len(seen)), 0.2, 1)
            view = {
                "scores": scores,
                "zoom": 0.9,
                "turn": rng.uniform(-4, 4),
                "shift": rng.uniform(-9, 9),
            }
            steps.append(partial(add_photo, time=at(day - 600, minute + side), seen=seen, **view))
        if rng.random() < 0.3:
            taxon = str(rng.choice(["insect", "thrips"]))
            steps.append(partial(count, time=at(day - 600, minute + 9), number=new, taxon=taxon))
        if rng.random() < 0.35:
            card, on_card = card + 1, [0, 0]
            if rng.random() < 0.5:
                steps.append(partial(event, time=at(day - 600, minute + int(rng.integers(-9, 9)))))
    return steps, total


def built(store, seed):
    steps, total = random_season(seed)
    for step in steps:
        step(store)
    traps.set_trap(store, "t", site="east", threshold=5)
    settle(store)
    return steps, total


def figures(store):
    """Without any name."""
    rows = [(row[1], *row[3:-1]) for row in catch_table(store).rows]
    weeks = [(row[1], *row[3:]) for row in period_table(store, "week").rows]
    return (
        sorted(map(repr, rows)),
        sorted(map(repr, weeks)),
        [s.pests for s in Overview.of(store).traps],
    )


@seeds
def test_the_order_of_arrival_changes_no_figure(store, tmp_path, seed):
    steps, rng = built(store, seed)[0], np.random.default_rng(seed)
    with Store(tmp_path / "other") as other:
        for index in np.argsort(
            np.arange(len(steps)) + rng.normal(0, 1 + 4 * (seed % 3), len(steps))
        ):
            steps[index](other)
            settle(other) if rng.random() < 0.7 else None
        assert figures(other) == figures(store)
        settle(other)
        assert figures(other) == figures(store)


@seeds
def test_a_retake_changes_no_figure(store, seed):
    steps = built(store, seed)[0]
    before = figures(store)
    for step in [step for step in steps if step.func is add_photo][::3]:
        step(store, time=step.keywords["time"] + (at(0, 3) - at()), turn=5)
    assert figures(store)[1:] == before[1:]


@seeds
def test_adding_anything_and_removing_it_changes_no_figure(store, seed):
    built(store, seed)
    before, rng = figures(store), np.random.default_rng(seed)
    for _ in range(2):
        time = at(int(rng.integers(-600, -520)), 100)
        ids = count(store, time, 40, "moth"), event(store, time)
        added = photo(store, time, insects(99, 30), new_card=bool(rng.integers(2)))
        save(store, added, lambda rows: [(box, "moth") for box, *_ in rows[3:]])
        assert figures(store) != before
        entries.remove_count(store, ids[0])
        entries.remove_event(store, ids[1])
        photos.delete_photos(store, [photos.photo_with(store, added)])
        settle(store)
        assert figures(store) == before


@seeds
def test_saving_unchanged_and_renaming_change_no_figure_and_fire_no_alert(store, seed):
    built(store, seed)
    (store.folder / "rules.toml").write_text(RULE.format("Old"))
    fire(store, print)
    before = figures(store)[:2]
    for one in photos.all_photos(store)[seed % 2 :: 3]:
        save(store, one.id)
    traps.change_trap(store, traps.trap_named(store, "t"), name="north")
    sites.rename_site(store, sites.site_named(store, "east"), "west")
    taxa.rename_taxon(store, taxa.taxon_named(store, "insect"), "fly")
    (store.folder / "rules.toml").write_text(RULE.format("New"))
    assert (figures(store)[:2], fire(store, print)) == (before, ([], []))


@seeds
def test_every_interface_agrees_and_no_figure_is_more_than_was_there(store, seed):
    total = built(store, seed)[1]
    rows = period_table(store, "week").records()
    assert sum(row["new"] or 0 for row in rows) <= total
    [summary] = Overview.of(store).traps
    assert all((level or 0) <= total for level in summary.lead.weekly(weeks_of([summary])))
    with Season(store.folder) as season:
        assert season.rate("t") == summary.pests
        weeks = [
            (w.start.isoformat(), w.rate and str(w.rate)) for w in season.periods("t", "insect")
        ]
        assert weeks == [(row["week"], row["figure"]) for row in rows if row["class"] == "insect"]
        for alert in (alert for alert in season.alerts() if "threshold" in alert.rule):
            assert alert.message.startswith(f"{summary.pests.number} pests")
