"""Learning and trust, on made-up looks whose truth is known."""

import io
import pickle

import numpy as np
import pytest

from trapcount import TrapcountError
from trapcount.identify.learning import learn_names
from trapcount.identify.looks import WIDTH
from trapcount.identify.namer import REJECTED, Namer
from trapcount.identify.trust import Photos, trust_in

KINDS = np.random.default_rng(0).normal(size=(40, WIDTH))


def looks(kinds, seed=0, noise=0.3):
    made = KINDS[kinds] + noise * np.random.default_rng(seed).normal(size=(len(kinds), WIDTH))
    return made / np.linalg.norm(made, axis=1, keepdims=True)


def names_of(namer, *arguments):
    return [None if c == REJECTED else namer.classes[c] for c in namer(*arguments).classes]


def test_what_is_unlike_every_example_stays_an_insect():
    taught = ["aphid", "thrips", "Not_an_insect", "Something else"]
    namer = learn_names(looks([0, 1, 2, 3] * 5), taught * 5).namer
    assert names_of(namer, looks(range(5), 1)) == ["aphid", "thrips", None, "insect", "insect"]
    assert names_of(namer, looks([])) == []


@pytest.mark.parametrize("examples", [1, 6])
def test_one_name_is_not_forced_on_everything(examples):
    learned = learn_names(looks([0] * examples), ["aphid"] * examples)
    assert names_of(learned.namer, looks([0, 1], 1)) == ["aphid", "insect"]
    (trust,) = trust_in(learned)
    assert (trust.verdict, trust.right) == ("too few", None)


def test_length_parts_names_that_look_alike_and_is_not_needed():
    namer = learn_names(
        looks([0, 0, 1] * 8), ["large", "small", "other"] * 8, lengths=np.tile([6, 2, 3], 8)
    ).namer
    lengths = np.array([5.5, 2.2, 40, np.nan])
    assert names_of(namer, looks([0, 0, 0, 1], 1), lengths) == ["large", "small", "insect", "other"]


def test_names_that_only_a_card_gives_away_are_not_trusted():
    cards = np.repeat(np.arange(20), 6)
    examples, names = looks(cards), ["ab"[card % 2] for card in cards]
    assert {one.verdict for one in trust_in(learn_names(examples, names))} == {"good"}
    honest = trust_in(learn_names(examples, names, cards))
    assert all(one.found.value <= 0.6 and one.fine_tune for one in honest)


def test_the_stated_interval_holds_what_new_insects_give():
    """Each name's insects look like the other's in a fifth of the cases."""
    held = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        labels = rng.integers(2, size=700)
        examples = looks(labels ^ (rng.random(700) < 0.2), seed)
        learned = learn_names(examples[:100], ["ab"[n] for n in labels[:100]], np.arange(100) % 12)
        found = trust_in(learned)[0].found
        later = (learned.namer(examples[100:]).classes[labels[100:] == 0] == 0).mean()
        held.append(found.low <= later <= found.high)
    assert sum(held) >= 17


def test_insects_that_the_detector_misses_are_in_the_count_error():
    photos = np.repeat(np.arange(6), 4)
    learned = learn_names(looks([0, 1] * 12), ["a", "b"] * 12, photos)
    missing, whole = trust_in(learned, Photos(photos, {"a": photos[::2]}, np.arange(6)))
    assert (missing.count_error.value, whole.count_error.value) == (0.5, 0)
    assert (missing.fine_tune, whole.fine_tune) == (True, False)


def test_many_examples_are_not_all_kept_but_a_rare_name_is():
    kinds = [0] * 900 + [1] * 4
    namer = learn_names(looks(kinds), ["ab"[kind] for kind in kinds]).namer
    assert len(namer.examples) <= 512
    assert names_of(namer, looks([0, 1], 1)) == ["a", "b"]


def test_saved_names_come_back_and_damage_or_a_pickle_is_refused():
    namer = learn_names(looks([0, 1] * 3), ["Grüne Wanze", "=1+1"] * 3).namer
    content = namer.to_bytes()
    again = Namer.from_bytes(content)
    assert again.classes == namer.classes
    assert np.array_equal(again(looks([1, 0, 2])).scores, namer(looks([1, 0, 2])).scores)
    arrays, changed = dict(np.load(io.BytesIO(content))), []
    for change in ({"names": np.array([print, 1], object)}, {"weights": arrays["weights"][1:]}):
        np.savez(stream := io.BytesIO(), **arrays | change)
        changed.append(stream.getvalue())
    for bad in (b"", content[:-40], pickle.dumps(namer), *changed):
        with pytest.raises(TrapcountError, match="cannot be read"):
            Namer.from_bytes(bad)


def test_a_confusion_is_named_as_it_was_taught():
    aphid, _ = trust_in(learn_names(looks([0] * 20), ["aphid", "something else"] * 10))
    assert [other for other, _ in aphid.confused_with] == ["something else"]
