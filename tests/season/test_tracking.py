"""Which card and side a photo shows, and which of its insects are new."""

import numpy as np
import pytest
from made_up import (
    CARD,
    add_photo,
    at,
    checks,
    column,
    count,
    event,
    found,
    insects,
    photo,
    save,
    weeks,
)

from trapcount.season.following import settle
from trapcount.season.history import answer_check
from trapcount.season.overview import Overview
from trapcount.season.review import insects_in, rule_on_insects, undo_naming, undo_review
from trapcount.season.views import Viewer
from trapcount.store import boxes, photos
from trapcount.store.derived import find_insects
from trapcount.store.traps import set_trap
from trapcount.track.align import align
from trapcount.track.pattern import Pattern

BASELINE = "baseline"


def test_one_insect_missed_once_on_a_shifted_card_is_a_catch_of_one(store):
    event(store, at(0))
    for day, (number, shift) in enumerate([(1, 0), (1, 0), (0, 0), (1, 10), (1, 10)], 1):
        photo(store, at(day), insects(0, number), shift=shift, framed=False)
    assert found(store) == [1, 0, 0, 0, 0]


@pytest.mark.parametrize("turn", [0, 4, 37, 90, 180])
@pytest.mark.parametrize("number", [12, 60, 250])
def test_a_turned_and_shifted_card_adds_only_what_is_new(store, turn, number):
    photo(store, at(0), insects(turn, number), zoom=0.75)
    photo(store, at(7), insects(turn, number + 5), zoom=0.7, turn=turn, shift=30)
    assert found(store) == [BASELINE, 5]


@pytest.mark.parametrize("numbers", [(3, 3), (5, 60), (12, 12), (40, 100), (150, 150), (300, 300)])
def test_the_weekly_card_change_needs_no_logging(store, numbers):
    for week in range(8):
        add_photo(store, at(7 * week), insects(week, numbers[week % 2]))
    assert found(store)[1:] == [numbers[week % 2] for week in range(1, 8)]


def test_a_few_insects_are_not_found_again_by_chance_on_a_full_card():
    def pattern(seed, number):
        rng = np.random.default_rng(seed)
        points, sizes = rng.uniform(60, 940, (number, 2)), rng.lognormal(2.8, 0.3, number)
        return Pattern(points, sizes, np.ones(number, bool), CARD.astype(float))

    assert [
        seed for seed in range(40) if align(pattern(seed, 9), pattern(99, 300)) is not None
    ] == []


def test_flicker_and_glints_add_nothing_even_in_a_cards_first_photo(store):
    photo(store, at(-7), insects(9, 20))
    card, rng = insects(3, 31), np.random.default_rng(0)
    for day in range(6):
        scores = np.r_[[0.8] * 15, rng.uniform(0.46, 0.55, 15) - 0.1 * (day == 3), 0.5]
        photo(store, at(day), card[: 30 + (day == 0)], scores=scores[: 30 + (day == 0)])
    assert found(store)[1:] == [30, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("minutes", [1, 720])
@pytest.mark.parametrize("sides", [(None, None), ("front", "back")])
def test_front_and_back_are_one_card(store, minutes, sides):
    for day in range(3):
        for i in (0, 1):
            photo(store, at(day, minutes * i), insects(4 + i, 20 + 2 * day), side=sides[i])
    assert column(store, "new") == [20, 20, 2, 2, 2, 2]
    assert (column(store, "side"), set(column(store, "card"))) == (["front", "back"] * 3, {1})


def test_a_fixed_camera_has_one_side(store):
    for step in range(4):
        photo(store, at(0, 26 * step), insects(step, 15), framed=False)
    assert set(column(store, "side")) == {None}


@pytest.mark.parametrize("zoom", [1, 1.8, 3])
@pytest.mark.parametrize("minutes", [-1, 1])
def test_a_retake_or_close_up_adds_nothing(store, zoom, minutes):
    photo(store, at(0), insects(1, 100))
    photo(store, at(7), insects(1, 130))
    photo(store, at(7, minutes), insects(1, 133), zoom=zoom, turn=20 * (zoom > 1), framed=zoom == 1)
    assert found(store)[1] == (33 if (zoom, minutes) == (1, -1) else 30)


def test_a_close_up_alone_is_unsure_and_the_next_check_covers_its_time(store):
    set_trap(store, "t", threshold=1)
    photo(store, at(0), insects(1, 100))
    photo(store, at(7), insects(1, 130), zoom=2.5, framed=False)
    assert (found(store), Overview.of(store).traps[0].state) == ([BASELINE, "unsure"], "look")
    answer_check(store, checks(store)[1].id, "close-up")
    photo(store, at(14), insects(1, 160))
    assert weeks(store) == [None, 30, 30]


@pytest.mark.parametrize(("answer", "new"), [("same-card", 0), ("new-card", 2)])
def test_a_sparse_card_reframed_is_asked_about(store, answer, new):
    photo(store, at(0), insects(1, 2), framed=False)
    id_ = photo(store, at(7), insects(1, 2), framed=False, zoom=0.8, shift=90, turn=30)
    assert (found(store), checks(store)[1].answers) == (
        [BASELINE, "unsure"],
        ("new-card", "same-card"),
    )
    answer_check(store, id_, answer)
    assert found(store) == [BASELINE, new]
    answer_check(store, id_)
    assert found(store)[1] == "unsure"


@pytest.mark.parametrize(("numbers", "second"), [((30, 30, 30), 10), ((22, 30, 45), BASELINE)])
def test_undated_photos_give_a_rate_only_if_they_agree(store, numbers, second):
    photo(store, at(0), insects(1, 20))
    for step, number in enumerate(numbers):
        photo(store, at(7, step), insects(1, number), dated="upload")
    assert found(store) == [BASELINE, second]


def test_no_exposure_is_invented(store):
    for trap, times in (("winter", [at(0), at(220)]), ("retake", [at(0), at(0, 40)])):
        for seed, time in enumerate(times):
            photo(store, time, insects(seed * (trap == "winter"), 30), trap)
    for seed in range(4):
        photo(store, at(0, seed / 60), insects(0, 10 + 10 * seed), "undated", dated="upload")
    assert [summary.pests for summary in Overview.of(store).traps] == [None] * 3
    answer_check(store, checks(store, "winter")[1].id, since=at(213))
    assert checks(store, "winter")[1][3:6] == ("ok", 30, 7)


@pytest.mark.parametrize(
    ("kind", "second"), [("card-changed", 20), ("insects-removed", 20), ("same-card", BASELINE)]
)
def test_a_logged_event_overrides_what_the_photos_show(store, kind, second):
    for day in (0, 2):
        photo(store, at(day), insects(6, 20))
    event(store, at(1), kind)
    assert found(store)[1] == second


@pytest.mark.parametrize("minutes", [-300, -5, 5])
def test_a_change_logged_around_a_photo_starts_the_next_exposure(store, minutes):
    for day, seen in ((0, insects(1, 20)), (7, insects(1, 45)), (14, insects(2, 9))):
        photo(store, at(day), seen)
    event(store, at(7, minutes))
    assert [check[4:6] for check in checks(store)[1:]] == [(25, 7), (9, 7)]


def test_new_card_ticked_twice_is_one_change_and_goes_with_its_photos(store):
    photo(store, at(0), insects(1, 20))
    ticked = [photo(store, at(7, i), insects(1 + i % 2, 25), new_card=True) for i in range(3)]
    assert (found(store), set(column(store, "card"))) == ([BASELINE, 50], {1, 2})
    photos.delete_photos(store, [photos.photo_with(store, id_) for id_ in ticked])
    photo(store, at(7, 5), insects(1, 25))
    assert found(store) == [BASELINE, 5]


def test_the_old_card_and_the_fresh_one_in_one_check(store):
    photo(store, at(0), insects(1, 20))
    photo(store, at(7), insects(1, 30))
    photo(store, at(7, 2), insects(2, 0), new_card=True)
    photo(store, at(14), insects(2, 8))
    assert found(store) == [BASELINE, 10, 8]


def test_a_name_belongs_to_the_insect(store):
    ids = [
        photo(store, at(7 * week), insects(1, number)) for week, number in enumerate((20, 26, 30))
    ]
    save(store, ids[1], lambda rows: [(box, "thrips" if new else name) for box, name, new in rows])
    save(store, ids[2])
    rows = zip(column(store, "class"), column(store, "on_card"), column(store, "new"), strict=True)
    assert [row[1:] for row in rows if row[0] == "thrips"] == [(6, 6), (6, 0)]
    undo_review(store, ids[1])
    assert set(column(store, "class")) == {"insect"}


def test_added_insects_outlast_the_next_photo_saved_unchanged(store):
    ids = [
        photo(store, at(7 * week), insects(1, 20 + 7 * bool(week)), shift=9 * week)
        for week in range(3)
    ]
    missed = [([x, 80, x + 12, 92], "insect") for x in (200, 400, 600)]
    save(store, ids[1], lambda rows: rows + missed)
    save(store, ids[2])
    assert (found(store), column(store, "on_card")) == ([BASELINE, 10, 0], [20, 30, 30])


@pytest.mark.parametrize("deleted", [0, 1])
def test_two_boxes_on_one_gnat_are_no_new_catch_next_week(store, deleted):
    card = insects(1, 20)
    card = np.vstack([card, card[0] + [2, 1, 1]])
    save(store, photo(store, at(0), card), lambda rows: rows[: len(rows) - deleted])
    photo(store, at(7), card)
    assert (found(store), column(store, "on_card")) == ([BASELINE, 0], [21 - deleted] * 2)


def test_an_insect_keeps_its_id_and_name_through_earlier_photos_and_recounts(store):
    later = photo(store, at(7), insects(1, 30))
    ids = [insect.id for insect in find_insects(store)]
    naming = rule_on_insects(store, ids[:4], "thrips")
    photo(store, at(0), insects(1, 20), shift=15)
    stored, again = photos.photo_with(store, later), boxes.detections_in(store, later)[0]
    model = boxes.all_models(store)[again.model]
    boxes.put_detections(store, stored, model, again.found[::-1].moved(shift=(1, 1)), ["insect"])
    settle(store)
    assert [(i.id, i.named) for i in find_insects(store)] == [(id_, id_ in ids[:4]) for id_ in ids]
    assert len(set(insects_in(store, later).found.classes)) == 2
    undo_naming(store, naming)
    assert set(column(store, "class")) == {"insect"}


def test_adding_to_a_long_card_does_not_redo_it(store, monkeypatch):
    for day in range(60):
        add_photo(store, at(day), insects(1, 12 + day))
    settle(store)
    read, view = [], Viewer.view
    monkeypatch.setattr(Viewer, "view", lambda *given: read.append(1) or view(*given))
    count(store, at(30), 1)
    assert (sum(found(store)[1:]), read) == (59, [])
    photo(store, at(60), insects(1, 75))
    assert (found(store)[-1], len(read)) == (4, 2)
