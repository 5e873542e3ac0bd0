"""Seasons from made-up detections, with no model and no pictures."""

from datetime import datetime, timedelta

import numpy as np

from trapcount import Detections
from trapcount.export.tables import catch_table, period_table
from trapcount.season.following import settle
from trapcount.season.history import checks_of
from trapcount.season.review import insects_in, review_photo
from trapcount.store import boxes, entries, photos, traps
from trapcount.store.taxa import all_taxa

MONDAY = datetime(2025, 6, 2, 9)
MODEL = boxes.StoredModel("made-up", "made-up", 0.45, 0.1)
CARD = np.array([[50, 50], [950, 50], [950, 950], [50, 950]])


def at(days=0, minutes=0):
    return MONDAY + timedelta(days, minutes=minutes)


def insects(seed, count):
    """Rows of x, y and size. With the same seed, a higher count only adds to them."""
    rng = np.random.default_rng(seed)
    places = rng.permutation(np.mgrid[110:900:36, 110:900:36].reshape(2, -1).T)
    sizes = np.clip(rng.lognormal(2.6, 0.3, len(places)), 7, 24)
    return np.column_stack([places + rng.uniform(-11, 11, places.shape), sizes])[:count]


def add_photo(
    store, time, seen, trap="t", scores=0.8, framed=True, zoom=1, turn=0, shift=0, **facts
):
    """A photo of 1,000 px. It is left for the caller to settle."""

    def pictured(points):
        moved = (points - 500) @ [1, 1j] * zoom * np.exp(1j * np.radians(turn)) + shift * (1 + 1j)
        return np.column_stack([moved.real, moved.imag]) + 500

    rng = np.random.default_rng(int(time.timestamp()))
    middles, reach = (
        pictured(seen[:, :2]) + rng.normal(0, 0.5, (len(seen), 2)),
        seen[:, 2:] * zoom / 2,
    )
    found = Detections.of(
        np.hstack([middles - reach, middles + reach]), np.broadcast_to(scores, len(seen))
    )
    with store.writing():
        trap = traps.find_trap(store, trap) or traps.add_trap(store, trap)
        boxes.put_model(store, MODEL)
        id_ = photos.free_id(store, trap.key, time)
        outlines = str([pictured(CARD).round(1).tolist()] if framed else [])
        fields = {"digest": id_, "path": b"gone.jpg", "folder": "", "dated": "photo", "status": "ok", "reason": "",
                  "warning": "", "width": 1000, "height": 1000, "outlines": outlines, "model": MODEL.id}  # fmt: skip
        photo = photos.add_photo(
            store, id=id_, trap=trap.id, time=trap.seconds(time), **fields | facts
        )
        boxes.put_detections(
            store, photo, MODEL, found[((middles > 0) & (middles < 1000)).all(1)], ["insect"]
        )
    return id_


def photo(store, *given, **options):
    id_ = add_photo(store, *given, **options)
    settle(store)
    return id_


def count(store, time, number, taxon="insect", trap="t", **options):
    return entries.add_count(store, traps.set_trap(store, trap), time, taxon, number, **options)


def event(store, time, kind="card-changed", trap="t"):
    return entries.log_event(store, traps.set_trap(store, trap), kind, time)


def save(store, id_, change=lambda rows: rows):
    """Review a photo. ``change`` gets and gives rows of a box, a class and whether it is new."""
    shown, taxa = insects_in(store, id_), all_taxa(store)
    names = [taxa[taxon].name for taxon in shown.found.classes.tolist()]
    rows = change(list(zip(shown.found.boxes.tolist(), names, shown.new.tolist(), strict=True)))
    labels = Detections.of([row[0] for row in rows], None, range(len(rows)))
    review_photo(store, id_, labels, [row[1] for row in rows], shown.revision)
    settle(store)


def checks(store, trap="t"):
    return checks_of(store, traps.trap_named(store, trap))


def found(store):
    """Each check's catch; or its status, if it gives no rate."""
    return [check.new if check.days else check.status for check in checks(store)]


def column(store, name):
    return [row[name] for row in catch_table(store).records()]


def weeks(store, name="new"):
    return [row[name] for row in period_table(store, "week").records()]
