"""A photo that is filed under the wrong trap, and true second sides that must not pass for one."""

import pytest
from made_up import add_photo, at, checks, event, found, insects, photo

from trapcount.season.following import settle
from trapcount.season.history import answer_check
from trapcount.store.photos import delete_photos, photo_with

UNSURE = "unsure"


def season(store, plan, add=add_photo):
    """Weekly checks, by hand. F and B gain 10 insects a week, X is another trap's card with 80,
    and | is a card change. In lower case, the photo's side is given. Returns the photos' ids."""
    event(store, at(-7))
    ids, week = [], 0
    for card, visits in enumerate(plan.split("|")):
        for age, visit in enumerate(visits.split(), 1):
            for minute, letter in enumerate(visit):
                face = "FBX".index(letter.upper())
                seen = insects(10 * card + face, 80 if face == 2 else 10 * age)
                side = {"f": "front", "x": "front", "b": "back"}.get(letter)
                ids.append(add(store, at(7 * week, minute), seen, side=side, shift=week % 2 * 30))
            week += 1
    settle(store)
    return ids


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ("F F X F", [10, 10, UNSURE, 20]),
        ("F F | XF F", [10, 10, UNSURE, 10]),
        ("F F FX", [10, 10, UNSURE]),
        ("F | F | FX | F", [10, 10, UNSURE, 10]),
        ("fx f", [UNSURE, 10]),
    ],
)
def test_another_traps_card_is_asked_about(store, plan, expected):
    season(store, plan)
    assert found(store) == expected


@pytest.mark.parametrize(
    "plan",
    [
        "F B F B F",
        "F F FB FB",
        "F F Fb F",
        "F | F | FB | FB",
        "FB F F | F F FB F",
    ],
)
def test_a_true_second_side_is_not(store, plan):
    season(store, plan)
    assert UNSURE not in found(store)


def test_the_question_goes_when_the_next_check_shows_the_back_again(store):
    season(store, "F F FB", photo)
    assert found(store) == [10, 10, UNSURE]
    photo(store, at(21), insects(0, 40))
    photo(store, at(21, 1), insects(1, 40))
    assert found(store) == [10, 10, 40, 20]


def test_a_back_that_is_seen_now_and_then_is_asked_about_once(store):
    ids = season(store, "F F FB F FB | F F FB F", photo)
    assert found(store) == [10, 10, UNSURE, 10, 30, 10, 10, 40, 10]
    assert checks(store)[2].id == ids[3]
    answer_check(store, ids[3], "other-side")
    assert found(store) == [10, 10, 40, 10, 30, 10, 10, 40, 10]


def test_the_check_counts_once_the_stray_is_removed(store):
    season(store, "F F FX F")
    assert found(store) == [10, 10, UNSURE, 10]
    delete_photos(store, [photo_with(store, checks(store)[2].id)])
    assert found(store) == [10] * 4
