"""How the store's insects look, and the name that is suggested for each."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from trapcount.core.boxes import Floats
from trapcount.core.errors import Missing
from trapcount.store.database import AMONG, Store

GIVEN = "(named OR state = 'refused')"
"""A person has said what the insect is."""
Box = tuple[float, ...]


class NewLook(NamedTuple):
    box: Box
    features: Floats
    sketch: bytes
    picture: bytes


class Example(NamedTuple):
    look: int
    name: str | None
    """None if it is not an insect."""
    card: str
    length: float | None


def photos_unseen(store: Store, trap: int | None = None, first_card: int = 0) -> list[str]:
    """Those with insects that have no look, the latest first."""
    rows = store.run(
        "SELECT photo FROM insects INDEXED BY insects_by_look WHERE look IS NULL "
        "AND trap = coalesce(?, trap) AND card >= ? GROUP BY photo ORDER BY max(time) DESC",
        *(trap, first_card),
    )
    return [photo for (photo,) in rows]


def photos_with_unseen_examples(store: Store) -> list[str]:
    rows = store.run(f"SELECT DISTINCT photo FROM insects WHERE {GIVEN} AND +look IS NULL")
    return [photo for (photo,) in rows]


def boxes_unseen(store: Store, photo: str) -> list[Box]:
    return store.run("SELECT x1, y1, x2, y2 FROM insects WHERE photo = ? AND +look IS NULL", photo)


def add_looks(store: Store, photo: str, looks: Iterable[NewLook]) -> None:
    """The photo's looks that belong to no insect any more make room for them."""
    with store.writing():
        if not store.run("SELECT 1 FROM photos WHERE id = ? AND NOT removed", photo):
            return
        for box, features, sketch, picture in looks:
            statement = (
                "INSERT OR IGNORE INTO looks (photo, x1, y1, x2, y2) VALUES (?, ?, ?, ?, ?) "
                "RETURNING id"
            )
            for (id_,) in store.run(statement, photo, *box):
                packed = features.astype("<f2").tobytes()
                store.run("INSERT INTO crops VALUES (?, ?, ?)", id_, packed, picture)
                store.run("INSERT INTO sketches VALUES (?, ?)", id_, sketch)
        link(store, [photo])
        store.run(
            "DELETE FROM looks WHERE photo = ? "
            "AND NOT EXISTS (SELECT 1 FROM insects WHERE look = looks.id)",
            photo,
        )
        store.run("UPDATE views SET lesson = '' WHERE photo = ?", photo)


def link(store: Store, photos: Iterable[str]) -> None:
    """Give each insect that first counts in these photos the look at its box."""
    store.run_each(
        "UPDATE insects AS i SET look = (SELECT id FROM looks "
        "WHERE (photo, x1, y1, x2, y2) = (i.photo, i.x1, i.y1, i.x2, i.y2)) WHERE photo = ?",
        ((photo,) for photo in photos),
    )


def features_of(store: Store, looks: Sequence[int], width: int) -> Floats:
    """In the order given."""
    rows = store.run(
        "SELECT features FROM json_each(?) JOIN crops ON look = value ORDER BY key",
        json.dumps(looks),
    )
    return np.frombuffer(b"".join(row[0] for row in rows), "<f2").reshape(len(looks), width)


def found_by(store: Store, models: Sequence[str], looks: Sequence[int]) -> list[int]:
    """The places among ``looks`` of those in photos that one of these models counted."""
    rows = store.run(
        "SELECT key FROM json_each(?) CROSS JOIN looks ON looks.id = value "
        f"CROSS JOIN photos ON photos.id = photo WHERE model {AMONG}",
        *(json.dumps(looks if models else []), json.dumps(models)),
    )
    return [place for (place,) in rows]


def picture_of(store: Store, look: int) -> bytes:
    if not (rows := store.run("SELECT picture FROM crops WHERE look = ?", look)):
        raise Missing(f"No picture {look} in the store.")
    return bytes(rows[0][0])


def examples(store: Store) -> list[Example]:
    """The insects that a person has named or rejected, as far as they have looks."""
    rows = store.run(
        "SELECT look, iif(state = 'refused', NULL, name), trap || ' ' || card, length "
        "FROM insects INDEXED BY insects_taught LEFT JOIN taxa ON taxon = taxa.id "
        f"WHERE {GIVEN} AND look NOT NULL ORDER BY photo, x1, y1"
    )
    return list(map(Example._make, rows))


def on_cards(store: Store, trap: int, cards: Collection[int]) -> list[tuple[int, float | None]]:
    """The look and length of each insect on these cards that has a look."""
    query = f"SELECT look, length FROM insects WHERE trap = ? AND card {AMONG} AND +look NOT NULL"
    return store.run(query, trap, json.dumps(list(cards)))


def put_suggestions(store: Store, rows: Iterable[tuple[int, float | None, int]]) -> None:
    """Each row has a suggestion, its score and the look."""
    store.run_each("UPDATE looks SET suggested = ?, score = ? WHERE id = ?", rows)


def suggestions_in(store: Store, photos: Sequence[str]) -> dict[tuple[str, Box], int]:
    """By photo and box, for the looks that a lesson has been applied to."""
    rows = store.run(
        "SELECT photo, suggested, x1, y1, x2, y2 FROM looks "
        f"WHERE photo {AMONG} AND score NOT NULL",
        json.dumps(photos),
    )
    return {(row[0], row[2:]): row[1] for row in rows}


def cards_behind(store: Store, lesson: str, only: int | None = None) -> dict[int, list[int]]:
    """By trap, those that another lesson named, the latest first. Stale traps have to wait."""
    behind: dict[int, list[int]] = {}
    which = f"AND trap = {only:d}" if only else ""
    for trap, card in store.run(
        "SELECT trap, card FROM views JOIN traps ON trap = id WHERE lesson != ? AND NOT stale "
        f"{which} GROUP BY trap, card ORDER BY max(check_time) DESC",
        lesson,
    ):
        behind.setdefault(trap, []).append(card)
    return behind


def mark_cards(store: Store, trap: int, cards: Collection[int], lesson: str) -> None:
    store.run(
        f"UPDATE views SET lesson = ?1 WHERE lesson != ?1 AND trap = ?2 AND card {AMONG}",
        *(lesson, trap, json.dumps(list(cards))),
    )
