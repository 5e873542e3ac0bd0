"""Bringing a store from an earlier format to today's, within the caller's transaction."""

import json
import os
from datetime import datetime
from typing import Any

from trapcount.core.boxes import Detections
from trapcount.store import boxes, lengths, names, photos
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.store.traps import Trap, TrapFacts, all_traps, touch
from trapcount.track.sightings import Verdict

UPGRADED = "upgraded"
"""A setting that stays until the photos have been followed and the fired alerts recognised."""
OLD_TABLES = (
    "settings sites traps classes models photos files detections events typed_counts measurements "
    "alerts cards catches"
)


def from_format_1(store: Store) -> None:
    for index in ("trap", "path", "digest"):
        store.run(f"DROP INDEX photos_by_{index}")
    for table in OLD_TABLES.split():
        store.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    store.create_tables()
    for (name,) in store.run("SELECT name FROM old_sites ORDER BY rowid"):
        names.id_or_new(store, "sites", name)
    facts = ", ".join(TrapFacts.model_fields)
    for statement in (
        "INSERT INTO settings SELECT * FROM old_settings",
        "INSERT INTO files SELECT * FROM old_files",
        "INSERT INTO alerts SELECT *, 0 FROM old_alerts",
        "INSERT INTO models SELECT id, name, min_score, count_error FROM old_models",
        "INSERT INTO taxa (key, name, scientific_name, role) SELECT * FROM old_classes",
        f"INSERT INTO traps (key, name, site, {facts}) SELECT key, name, "
        f"(SELECT id FROM sites WHERE name = site), {facts} FROM old_traps",
        "INSERT INTO measurements SELECT (SELECT id FROM sites WHERE sites.name = site), "
        "day, name, value FROM old_measurements",
    ):
        store.run(statement)
    traps = {trap.key: trap for trap in all_traps(store)}
    _entries(store, traps)
    _photos(store, traps)
    for table in OLD_TABLES.split():
        store.run(f"DROP TABLE old_{table}")
    for trap in traps.values():
        touch(store, trap.id)
    store.set_setting(UPGRADED, b"1")


def from_format_2(store: Store) -> None:
    store.create_tables(after=2)
    lengths.measure_traps(store, *(trap.id for trap in all_traps(store) if trap.card_width))


def _entries(store: Store, traps: dict[str, Trap]) -> None:
    for key, time, kind, note in store.run("SELECT * FROM old_events"):
        place = {"trap": traps[key].id, "time": traps[key].seconds(datetime.fromisoformat(time))}
        store.put("events", place | {"kind": kind, "product": "", "note": note})
    taxa, taken = dict(store.run("SELECT key, id FROM taxa")), set()
    for key, time, class_, *rest in store.run("SELECT * FROM old_typed_counts ORDER BY rowid"):
        seconds = traps[key].seconds(datetime.fromisoformat(time))
        while (key, seconds, class_) in taken:  # one moment, once with and once without an offset
            seconds += 1
        taken.add((key, seconds, class_))
        values = traps[key].id, seconds, taxa[class_], *rest
        store.run("INSERT INTO counts VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)


def _photos(store: Store, traps: dict[str, Trap]) -> None:
    models = boxes.all_models(store)
    classes = {
        id_: list(map(key_of, json.loads(listed)))
        for id_, listed in store.run("SELECT id, classes FROM old_models")
    }
    kept = "id side path digest status reason warning width height outlines model".split()  # noqa: SIM905
    for key, time, corrected, *values in store.run(
        f"SELECT trap, time, corrected, {', '.join(kept)} FROM old_photos ORDER BY trap, time, id"
    ):
        fields = dict(zip(kept, values, strict=True))
        seconds = traps[key].seconds(datetime.fromisoformat(time))
        # Format 1 did not note which traps and times a person had chosen. The next ingest notes
        # what the folders say, and follows only what changes from then on.
        uploaded = os.fsdecode(fields["path"]).startswith(f"{photos.UPLOADS}/{fields['id']}")
        place = {"trap": traps[key].id, "time": seconds, "folder": "", "assigned": uploaded}
        photo = photos.add_photo(store, **fields, **place, dated="photo", reviewed=corrected)
        rows = store.run(
            "SELECT x1, y1, x2, y2, score, class FROM old_detections WHERE photo = ? "
            "ORDER BY number",
            photo.id,
        )
        own = classes[photo.model]
        found = Detections.of(
            [row[:4] for row in rows],
            [row[4] for row in rows],
            [own.index(row[5]) if row[5] in own else 0 for row in rows],
        )
        boxes.put_detections(store, photo, models[photo.model], found, own)
        if corrected:
            _rulings(store, photo.id, rows, own)
    # A box that a person left in one photo and the model missed in another is an insect.
    store.run(
        "UPDATE rulings SET id = id + (SELECT max(id) FROM rulings) WHERE verdict != ?",
        Verdict.NOT_INSECT,
    )
    store.run(
        "UPDATE sqlite_sequence SET seq = (SELECT max(id) FROM rulings) WHERE name = 'rulings' "
        "AND EXISTS (SELECT 1 FROM rulings)"
    )


def _rulings(store: Store, photo: str, rows: list[Any], classes: list[str]) -> None:
    """A person's boxes scored 1 and those left out 0. A model's only class is nobody's naming."""
    rulings = [
        boxes.NewRuling(
            photo,
            box,
            Verdict.INSECT if score else Verdict.NOT_INSECT,
            names.id_or_new(store, "taxa", class_) if score and [class_] != classes else None,
        )
        for *box, score, class_ in rows
    ]
    boxes.add_rulings(store, rulings)
