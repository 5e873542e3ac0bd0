"""The stored insects' lengths, which follow from their boxes and the size of the trap's cards."""

import json
from collections.abc import Iterable

import numpy as np

from trapcount.store.database import Store


def measure_photos(store: Store, photos: Iterable[str]) -> None:
    """Work out again the lengths of the insects that first count in these photos."""
    for photo in photos:
        store.run("UPDATE insects SET length = NULL WHERE photo = ? AND length NOT NULL", photo)
        for outlines, width, height, *card in store.run(
            "SELECT outlines, width, height, card_width, card_height FROM photos "
            "JOIN traps ON trap = traps.id WHERE photos.id = ? AND card_width AND card_height",
            photo,
        ):
            # Only now, since it loads the networks' engine.
            from trapcount.identify.lengths import Scale, lengths_mm

            rows = store.run("SELECT id, x1, y1, x2, y2 FROM insects WHERE photo = ?", photo)
            boxes, scale = np.reshape(rows, (-1, 5))[:, 1:], Scale(card_cm=(card[0], card[1]))
            lengths = lengths_mm(boxes, json.loads(outlines), (width, height), scale)
            pairs = zip(lengths.tolist(), (row[0] for row in rows), strict=True)
            store.run_each("UPDATE insects SET length = round(?, 2) WHERE id = ?", pairs)


def measure_traps(store: Store, *traps: int) -> None:
    """After a change of card size."""
    for trap in traps:
        rows = store.run("SELECT DISTINCT photo FROM insects WHERE trap = ?", trap)
        measure_photos(store, (photo for (photo,) in rows))


def new_by_length(
    store: Store, trap: int, shortest: float, longest: float
) -> dict[tuple[str, int], tuple[int, int]]:
    """By photo and taxon: the new insects of known length, and those of them in this range."""
    rows = store.run(
        "SELECT photo, taxon, count(length), count(*) FILTER (WHERE length BETWEEN ? AND ?) "
        "FROM insects WHERE trap = ? AND new GROUP BY photo, taxon",
        *(shortest, longest, trap),
    )
    return {(photo, taxon): (known, within) for photo, taxon, known, within in rows}
