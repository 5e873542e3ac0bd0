"""Drawn cards with flies, red bugs and blots, stored with their true boxes and no detector."""

import made_up
import numpy as np
from support import RED_BUG, bare_card, save

from trapcount import Detections
from trapcount.core.files import digest_of
from trapcount.sample import FLY, draw_insect
from trapcount.season.following import settle
from trapcount.store import boxes, photos, traps
from trapcount.store.derived import find_insects


def card(kinds, seed):
    """``kinds`` has a letter for each thing: f, b, or x for a blot. More only add to the card."""
    rng, pixels, found = np.random.default_rng(seed), bare_card(600, 450), []
    places = rng.permutation(np.mgrid[50:560:62, 50:410:62].reshape(2, -1).T)
    for kind, place in zip(kinds, places, strict=False):
        x, y = middle = place + rng.integers(-12, 12, 2)
        if kind == "x":
            pixels[y - 9 : y + 9, x - 9 : x + 9] = 30, 60, 200
            found.append([x - 10, y - 10, x + 10, y + 10])
        else:
            species = FLY if kind == "f" else RED_BUG
            found.append(draw_insect(pixels, middle, rng.uniform(28, 36), rng, species))
    return pixels, np.array(found, float).reshape(-1, 4)


def add(store, trap, kinds, seed, day=0, classes=("insect",)):
    """Returns the ids of the insects that first count in it, by their letters."""
    pixels, found = card(kinds, seed)
    path = save(pixels, store.folder / "in" / f"{trap} {day}.jpg")
    facts = {"path": photos.stored_path(store, path), "digest": digest_of(path), "framed": False}
    with store.writing():
        empty, size = made_up.insects(0, 0), {"width": 600, "height": 450}
        id_ = made_up.add_photo(store, made_up.at(day), empty, trap, **facts, **size)
        seen = Detections.of(found, [0.9] * len(found))
        boxes.put_detections(store, photos.photo_with(store, id_), made_up.MODEL, seen, classes)
    settle(store)
    own = traps.trap_named(store, trap).id
    insects = [*find_insects(store, trap=own), *find_insects(store, trap=own, refused=True)]
    ids = {kind: [] for kind in "fbx"}
    for one in (one for one in insects if one.photo == id_):
        ids[kinds[np.abs(found - one.box).sum(1).argmin()]].append(one.id)
    return ids
