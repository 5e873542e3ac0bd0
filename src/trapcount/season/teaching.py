"""Teaching a store names: each one that a person gives is an example for all other insects."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Role
from trapcount.core.errors import StoreError
from trapcount.detect.settings import About
from trapcount.identify.examples import Examples
from trapcount.identify.learning import learn_names
from trapcount.identify.namer import NOT_AN_INSECT, SOMETHING_ELSE, plain_name
from trapcount.identify.saving import save_model
from trapcount.identify.trust import Trust
from trapcount.season import learning
from trapcount.season.cards import taxon_id
from trapcount.season.following import settle
from trapcount.season.looking import LOOKS, look_at
from trapcount.season.review import rule_on_insects, undo_naming
from trapcount.store import gallery, looks, names
from trapcount.store.database import Store
from trapcount.store.lesson import lesson_of, mode_of, set_mode, use_looks
from trapcount.store.taxa import all_taxa, set_taxon
from trapcount.track.insects import DISMISSED

CARDS_AT_ONCE, PHOTOS_AT_ONCE = 20, 5
"""Other writers wait while cards are named, and a new lesson waits while photos are looked at."""
LONGEST_REST = 0.15


class Name(NamedTuple):
    taxon: int
    """Or `DISMISSED`."""
    name: str
    role: Role | None
    given: int
    """The insects that a person gave it."""
    others: int
    """The further insects that are counted under it, or dismissed."""
    counted: bool
    """Whether its suggestions go into counts."""
    trust: Trust | None


def teach(store: Store, ids: Iterable[int], name: str, role: Role | None = None) -> int:
    """Name insects, and learn from that. Returns the round, to undo. A new name takes ``role``."""
    plain = plain_name(name)
    with store.writing():
        if role and plain == name and names.id_named(store, "taxa", name) is None:
            set_taxon(store, name, role=role)
        round_ = rule_on_insects(store, ids, learning.SPECIAL.get(plain, name))
        if not mode_of(store):
            set_mode(store, b"counting")
    settle(store)
    learning.relearn(store)
    return round_


def undo(store: Store, round_: int) -> None:
    undo_naming(store, round_)
    settle(store)
    learning.relearn(store)


def count_suggestions(store: Store, wanted: bool) -> None:
    set_mode(store, b"counting" if wanted else b"suggesting")
    learning.relearn(store)


def steps(store: Store) -> Iterator[None]:
    """Look at every insect and name it, a little at a time. It may be left off at any step."""
    tried: set[str] = set()
    while True:
        learning.relearn(store)
        digest = lesson_of(store).digest
        behind = looks.cards_behind(store, digest)
        for trap, own in behind.items():
            for start in range(0, len(own), CARDS_AT_ONCE):
                if lesson_of(store).digest == digest:
                    began = time.monotonic()
                    learning.name_cards(store, trap, own[start : start + CARDS_AT_ONCE])
                    # SQLite's writers do not queue: they get in only if they find the store free.
                    time.sleep(min(LONGEST_REST, (time.monotonic() - began) / 2))
                    yield
        seen = 0
        for photo in (photo for photo in looks.photos_unseen(store) if photo not in tried):
            tried.add(photo)
            seen += look_at(store, photo)
            yield
            if seen == PHOTOS_AT_ONCE:
                break
        if not seen and not behind:
            return


def names_of(store: Store) -> list[Name]:
    """Every taxon, by name; "something else" and "not an insect" come last."""
    with store.reading():
        taxa, totals = all_taxa(store), gallery.totals(store)
        trust = {learning.taxon_of(store, one.name): one for one in learning.trust_of(store)}
        counted = {taxon_id(store, name) for name in lesson_of(store).counted}
        unnamed = learning.taxon_of(store, SOMETHING_ELSE)
    special = {unnamed: SOMETHING_ELSE, DISMISSED: NOT_AN_INSECT}
    rows = [(t.id, t.name, t.role) for t in taxa.values() if t.id not in special]
    return [
        Name(id_, name, role, *totals.get(id_, (0, 0)), id_ in counted, trust.get(id_))
        for id_, name, role in (*rows, *((id_, name, None) for id_, name in special.items()))
    ]


def examples_in(store: Store) -> Examples:
    """The insects that a person has named or rejected."""
    use_looks(store, LOOKS)
    for photo in looks.photos_with_unseen_examples(store):
        look_at(store, photo)
    with store.reading():
        if not (examples := looks.examples(store)):
            raise StoreError(
                f"No insect in {store.folder} has been named yet: name some on the Teach page."
            )
        return Examples(*learning.arrays_of(store, examples))


def facts_of_names(store: Store) -> dict[str, About]:
    taxa = all_taxa(store).values()
    return {t.name: About(scientific_name=t.scientific_name, role=t.role) for t in taxa}


def save_taught(store: Store, out: Path, base: str | Path) -> Path:
    """A model folder that finds insects as ``base`` does, and names them as the store would."""
    namer = learn_names(*examples_in(store)[:4]).namer
    return save_model(namer, out, base, about=facts_of_names(store))
