"""Proposing a trap for each photo of a dump, and typing a site's traps."""

import numpy as np
import pytest

from trapcount.core.errors import StoreError
from trapcount.intake.sorting import Clue, photos_per_trap, proposal
from trapcount.intake.typed import typed_names
from trapcount.store.photos import StoredPhoto
from trapcount.store.traps import Trap

WALK = [Trap(id=n, key=str(n), name=str(n), label=str(n), site_id=1) for n in range(12)]
BLANK = StoredPhoto._make([None] * len(StoredPhoto._fields))


def walked(rng, each):
    """A scout who skips traps, but then shows the next label; and who retakes photos."""
    clues, truth, lost = [], [], False

    def shoot(belongs, **seen):
        clues.append(Clue(BLANK._replace(id=str(len(clues)), time=60 * len(clues)), **seen))
        truth.append(belongs)

    for trap in WALK:
        if rng.random() < 0.2:
            lost = True
            continue
        label = rng.choice(["beside", "before"] if lost else ["beside", "before", ""])
        if label == "before":
            shoot("remove", label=trap, label_only=True)
        for _ in range(each):
            shoot(trap, label=trap if label == "beside" else None)
            if rng.random() < 0.2:
                shoot(trap, retake=True)
        lost = False
    return clues, truth


@pytest.mark.parametrize("each", [1, 2])
def test_every_photo_of_a_random_walk_finds_its_trap(each):
    for seed in range(50):
        clues, truth = walked(np.random.default_rng(seed), each)
        assert [one.place for one in proposal(clues, {1: WALK}, 1, each)] == truth, seed
        assert photos_per_trap(clues, WALK) == each, seed


def test_pairs_are_front_and_back_and_photos_past_the_last_trap_wait():
    clues = [Clue(BLANK._replace(id=str(n), time=n)) for n in range(5)]
    found = [(one.place, one.side) for one in proposal(clues, {1: WALK[:2]}, 1, 2)]
    pairs = [(trap, side) for trap in WALK[:2] for side in ("front", "back")]
    assert found == [*pairs, ("later", None)]


def test_runs_of_names():
    assert typed_names("door, A09 to A11\n3-1;B1 to 2,C1-C2") == ["door", "A09", "A10", "A11", "3-1", "B1", "B2", "C1", "C2"]  # fmt: skip
    assert typed_names("A1 to A2, B10 to B8, C10 to C09") == ["A1", "A2", "B10", "B9", "B8", "C10", "C09"]  # fmt: skip
    for unclear in ("A1 to B4", "1 to 999999999"):
        with pytest.raises(StoreError):
            typed_names(unclear)
