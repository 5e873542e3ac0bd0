"""What was entered for a trap, site or class outlasts its merging."""

import pytest
from made_up import at, count

from trapcount.core.errors import Conflict
from trapcount.store import deleting, entries, latest, plans, walks
from trapcount.store.sites import add_site, merge_sites
from trapcount.store.taxa import merge_taxa, taxon_named
from trapcount.store.traps import add_trap, merge_traps, trap_named


def counted(store):
    return [c.count for c in entries.counts_of(store, trap_named(store, "t"))]


def test_classes_counted_together_twice_in_a_day_are_added_up_both_times(store):
    for minutes, numbers in ((0, (5, 3)), (360, (20, 10))):
        for taxon, number in zip(("wf", "whitefly"), numbers, strict=True):
            count(store, at(0, minutes), number, taxon)
    merge_taxa(store, taxon_named(store, "wf"), taxon_named(store, "whitefly"))
    assert counted(store) == [8, 30]


def test_counts_over_different_days_are_not_added_up(store):
    count(store, at(), 70, "wf", days=14)
    count(store, at(), 3, "whitefly", days=2)
    with pytest.raises(Conflict, match="different numbers of days"):
        merge_taxa(store, taxon_named(store, "wf"), taxon_named(store, "whitefly"))
    assert counted(store) == [70, 3]


@pytest.mark.parametrize("own", [None, (0.9, 0.9)])
def test_a_merged_trap_takes_over_a_spot_on_the_plan_if_it_has_none(store, own):
    source, target = (add_trap(store, name, "east") for name in ("old", "new"))
    plans.put_spots(store, source.site_id, {source.id: (0.1, 0.2), target.id: own})
    merge_traps(store, source, target)
    assert plans.spots_of(store, target.site_id) == {target.id: own or (0.1, 0.2)}


@pytest.mark.parametrize("has_plan", [False, True])
def test_a_merged_site_takes_over_the_walk_and_a_plan_if_it_has_none(store, has_plan):
    source, target = add_site(store, "old"), add_site(store, "new")
    a, b = add_trap(store, "a", "old"), add_trap(store, "b", "old")
    add_trap(store, "c", "new")
    plans.put_drawing(store, source.id, b"old", 4, 3)
    plans.put_spots(store, source.id, {a.id: (0.1, 0.2)})
    walks.set_walk(store, source.id, [b.id, a.id])
    if has_plan:
        plans.put_drawing(store, target.id, b"new", 4, 3)
    merge_sites(store, source, target)
    assert plans.picture_of_drawing(store, target.id) == (b"new" if has_plan else b"old")
    assert plans.spots_of(store, target.id) == ({} if has_plan else {a.id: (0.1, 0.2)})
    assert [trap.name for trap in walks.walk_of(store, target.id)] == ["c", "b", "a"]


def test_deleting_a_site_says_that_its_plan_goes_too(store):
    site = add_site(store, "east")
    plans.put_drawing(store, site.id, b"plan", 4, 3)
    assert deleting.losses(store, site) == {"plans": 1}


def test_a_count_with_a_mistyped_century_is_listed_so_that_it_can_be_corrected(store):
    id_ = count(store, at().replace(year=1925), 5)
    assert [c.id for c in latest.counts(store, [trap_named(store, "t")], latest.Page())] == [id_]
