"""Things done twice, late or in another order, and then corrected."""

import pytest
from made_up import at, checks, count, event, found, insects, photo, weeks

from trapcount.core.errors import Conflict, StoreError
from trapcount.season.alerts import fire
from trapcount.season.history import answer_check
from trapcount.store.photos import delete_photos, photo_with
from trapcount.store.taxa import merge_taxa, taxon_named
from trapcount.store.traps import add_trap, all_traps, merge_traps, set_trap, trap_named


def test_a_retake_after_the_logged_change_is_of_the_old_card(store):
    photo(store, at(0), insects(1, 20))
    photo(store, at(7), insects(1, 50))
    event(store, at(7, 10))
    photo(store, at(7, 40), insects(1, 50), turn=4)
    photo(store, at(14), insects(2, 15))
    assert weeks(store) == [None, 30, 15]


@pytest.mark.parametrize(("minutes", "ticked"), [(-2, False), (-2, True), (2, True)])
def test_a_new_card_that_is_also_logged_at_its_first_check_is_one_change(store, minutes, ticked):
    photo(store, at(0), insects(1, 20))
    event(store, at(7, minutes))
    photo(store, at(7), insects(2, 30), new_card=ticked)
    photo(store, at(14), insects(2, 40))
    assert weeks(store) == [None, 30, 10]


@pytest.mark.parametrize(("minutes", "status"), [(45, "ok"), (200, "unsure")])
def test_another_full_card_soon_after_is_no_new_card(store, minutes, status):
    event(store, at(-7))
    photo(store, at(0), insects(1, 30))
    photo(store, at(0, minutes), insects(2, 30))
    late = checks(store)[1]
    assert (late.status, late.card) == (status, 1)


@pytest.mark.parametrize("by_eye", [False, True])
def test_the_date_given_for_a_baseline_can_be_corrected_and_taken_back(store, by_eye):
    id_ = str(count(store, at(0), 30)) if by_eye else photo(store, at(0), insects(1, 30))
    for days in (7, 42, 3):
        answer_check(store, id_, since=at(-days))
        assert checks(store)[0].days == days
    answer_check(store, id_)
    assert found(store) == ["baseline"]


def test_the_date_given_for_a_baseline_goes_with_its_photo(store):
    first = photo(store, at(0), insects(1, 20))
    photo(store, at(7), insects(1, 30))
    answer_check(store, first, since=at(-7))
    delete_photos(store, [photo_with(store, first)])
    assert found(store) == ["baseline"]


def test_an_answer_about_a_gap_holds_for_both_sides_and_leaves_earlier_checks(store):
    for day, number in ((0, 20), (7, 30), (56, 70)):
        ids = [photo(store, at(day, side), insects(side, number)) for side in range(2)]
    with pytest.raises(StoreError, match="last photographed on 2025-06-09"):
        answer_check(store, ids[0], since=at(3))
    answer_check(store, ids[0], "same-card")
    assert found(store) == ["baseline", 20, 80]


def test_merging_classes_adds_up_counts_typed_minutes_apart(store):
    for minutes, number, taxon in ((0, 5, "whitefly"), (1, 100, "wf"), (2, 10, "wf")):
        count(store, at(0, minutes), number, taxon, days=7)
    count(store, at(0), 9, "white fly", on_card=True)
    merge_taxa(store, taxon_named(store, "wf"), taxon_named(store, "whitefly"))
    assert weeks(store) == [9, 15]
    with pytest.raises(Conflict, match="running total"):
        merge_taxa(store, taxon_named(store, "white fly"), taxon_named(store, "whitefly"))


def test_merging_traps_keeps_a_threshold(store):
    source = set_trap(store, "old", threshold=5, lure="moth")
    merge_traps(store, source, set_trap(store, "new", lure="codling moth"))
    assert [(trap.threshold, trap.lure) for trap in all_traps(store)] == [(5, "codling moth")]


def test_a_folder_s_trap_is_found_by_its_site_and_number(store):
    made = add_trap(store, "east/1")
    assert set_trap(store, "1", site="east").id == trap_named(store, "1", "East").id == made.id


def test_merging_two_traps_does_not_fire_an_alert_again(store):
    count(store, at(), 30, trap="old", days=7)
    source, target = set_trap(store, "old", threshold=20), set_trap(store, "new")
    assert [alert.place for alert in fire(store, print).new if "30" in alert.message] == ["old"]
    merge_traps(store, source, target)
    assert fire(store, print).new == []
