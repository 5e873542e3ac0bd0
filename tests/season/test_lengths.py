"""Insects' lengths in a store, and rules on them."""

import made_up
import numpy as np
import pytest

from trapcount.season.feeds import feeds_of
from trapcount.season.findings import findings_of
from trapcount.store import traps

RULE = '[[rule]]\nname = "{}"\nper = "week"\nat_least = 1\n{}\n'


def week(store, day=0, **options):
    """A card of 900 px with insects of 10, 10, 10, 20 and 30 px."""
    seen = np.column_stack([made_up.insects(day, 5)[:, :2], [10, 10, 10, 20, 30]])
    made_up.event(store, made_up.at(day - 7, 5))
    made_up.photo(store, made_up.at(day), seen, **options)


def outcome(store, **rules):
    text = "".join(RULE.format(name, keys) for name, keys in rules.items())
    (store.folder / "rules.toml").write_text(text)
    feeds = feeds_of(store)
    return {f.alert.rule: f.alert.message.split(" per ")[0] for f in findings_of(feeds)}, feeds.problems  # fmt: skip


def test_a_rule_counts_only_insects_of_its_lengths(store):
    traps.set_trap(store, "t", card_width=18, card_height=18)
    week(store)
    lengths = [length for (length,) in store.run("SELECT length FROM insects ORDER BY length")]
    assert lengths == pytest.approx([2, 2, 2, 4, 6], rel=0.05)
    rules = {"small": "max_length_mm = 3", "middle": "min_length_mm = 3\nmax_length_mm = 5"}
    assert outcome(store, **rules, huge="min_length_mm = 9") == (
        {"small": "3 pests up to 3 mm", "middle": "1 pests from 3 mm up to 5 mm"},
        [],
    )
    assert len({finding.alert.key for finding in findings_of(feeds_of(store))}) == 2
    assert "more than" in outcome(store, odd="min_length_mm = 3\nmax_length_mm = 2")[1][0]


@pytest.mark.parametrize("card", [{}, {"card_width": 18, "card_height": 18}])
def test_unknown_lengths_are_a_problem_and_no_count_of_zero(store, card):
    traps.set_trap(store, "t", **card)
    week(store, framed=not card)
    alerts, [problem] = outcome(store, small="max_length_mm = 3")
    assert not alerts
    assert "unknown length at t" in problem
    assert not any(feeds_of(store).feeds[0].catches.values())
