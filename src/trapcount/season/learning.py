"""Learning from a store's named insects, and suggesting names for its other ones."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from pydantic import TypeAdapter

from trapcount.core.boxes import Floats, Ints
from trapcount.identify.learning import learn_names
from trapcount.identify.looks import WIDTH
from trapcount.identify.namer import NOT_AN_INSECT, SOMETHING_ELSE, Namer, plain_name
from trapcount.identify.trust import FEWEST_EXAMPLES, Trust, trust_in
from trapcount.season.cards import count_again, taxon_id
from trapcount.season.looking import LOOKS, look_at
from trapcount.store import looks
from trapcount.store.database import Store
from trapcount.store.lesson import Lesson, lesson_of, mode_of, put_lesson, tuned_models, use_looks
from trapcount.store.looks import Example
from trapcount.store.taxa import UNNAMED

SPECIAL = {NOT_AN_INSECT: None, SOMETHING_ELSE: UNNAMED}
"""The taxa that a namer has words of its own for."""
# JSON has no infinity, which is the upper end of some intervals.
_TRUST = TypeAdapter(list[Trust], config={"ser_json_inf_nan": "constants"})
_namer = lru_cache(2)(Namer.from_bytes)


def taxon_of(store: Store, name: str) -> int:
    """The id of one of a namer's names. See `taxon_id`."""
    return taxon_id(store, SPECIAL.get(name, name))


def arrays_of(
    store: Store, examples: Sequence[Example]
) -> tuple[Floats, list[str], list[str], Floats]:
    """Their looks, names, cards and lengths."""
    special = {taxon_of(store, name): name for name in SPECIAL}
    taught = {
        name: special.get(taxon_id(store, name)) or plain_name(name or "")
        for name in {one.name for one in examples}
    }
    return (
        looks.features_of(store, [one.look for one in examples], WIDTH),
        [taught[one.name] for one in examples],
        [one.card for one in examples],
        np.array([one.length for one in examples], float),
    )


def relearn(store: Store) -> None:
    """Learn from the examples as they are now, unless that has been done."""
    use_looks(store, LOOKS)
    with store.reading():
        mode = mode_of(store)
        examples = looks.examples(store) if mode else []
        digest = hashlib.sha256(repr((mode, examples)).encode()).hexdigest()[:16] * bool(examples)
        if digest == lesson_of(store).digest:
            return
        arrays = arrays_of(store, examples)
    if not examples:
        put_lesson(store, Lesson(), None, None)
        return
    learned = learn_names(*arrays)
    trust = trust_in(learned)
    # A name with nothing to tell it from would be given to all that is at all like it.
    counted = [
        one
        for one in trust
        if mode == b"counting"
        and min(one.examples, len(examples) - one.examples) >= FEWEST_EXAMPLES
    ]
    names = tuple(SPECIAL.get(one.name, one.name) for one in counted)
    doubted = (one.name for one in counted if one.verdict in ("poor", "too few"))
    lesson = Lesson(digest, names, tuple(name for name in doubted if name not in SPECIAL))
    put_lesson(store, lesson, learned.namer.to_bytes(), _TRUST.dump_json(trust))


def trust_of(store: Store) -> list[Trust]:
    return _TRUST.validate_json(store.setting("trust") or "[]")


def suggestions(
    store: Store, ids: Sequence[int], lengths: Sequence[float | None]
) -> tuple[Ints, Floats]:
    """For these looks: a taxon, `DISMISSED`, or 0 for one unlike every example; and its score.

    The score is NaN where there is nothing to suggest.
    """
    with store.reading():
        if not (ids and (stored := store.setting("namer"))):
            return np.zeros(len(ids), int), np.full(len(ids), np.nan)
        namer, features = _namer(stored), looks.features_of(store, ids, WIDTH)
        taxa = np.array([taxon_of(store, name) for name in (*namer.classes, NOT_AN_INSECT)])
        tuned = looks.found_by(store, tuned_models(store), ids)
    named = namer(features, np.array(lengths, float))
    suggested, scores = (np.where(named.unlike, 0, x) for x in (taxa[named.classes], named.scores))
    suggested[tuned], scores[tuned] = 0, np.nan
    return suggested, scores


def name_cards(store: Store, trap: int, cards: Collection[int]) -> None:
    """Apply the store's lesson to those of them that are behind."""
    with store.writing():
        digest = lesson_of(store).digest
        cards = set(cards).intersection(looks.cards_behind(store, digest, trap).get(trap, ()))
        if not cards:
            return
        rows = looks.on_cards(store, trap, cards)
        ids = [row[0] for row in rows]
        taxa, scores = suggestions(store, ids, [row[1] for row in rows])
        looks.put_suggestions(store, zip(taxa.tolist(), scores.tolist(), ids, strict=True))
        count_again(store, trap, cards)
        looks.mark_cards(store, trap, cards, digest)


def name_new(store: Store, trap: int, cards: Collection[int]) -> None:
    """Look at the insects that have come to these cards, and name them."""
    for photo in looks.photos_unseen(store, trap, min(cards)):
        look_at(store, photo)
    name_cards(store, trap, cards)
