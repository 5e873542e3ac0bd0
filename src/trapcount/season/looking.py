"""Taking the picture and the look of each stored insect from its photo."""

from functools import cache

import cv2
import numpy as np

from trapcount.core.boxes import Floats, as_boxes
from trapcount.core.errors import Missing, PhotoError
from trapcount.core.files import is_unchanged
from trapcount.core.photos import Photo, as_jpeg
from trapcount.identify.looks import KIND, SIDE, WIDTH, crops_of, looks_of_crops
from trapcount.store import looks, photos
from trapcount.store.database import Store
from trapcount.store.lesson import use_looks
from trapcount.store.looks import NewLook

LOOKS = f"{KIND} {SIDE}"
SKETCH = 128
"""So many random projections keep the distance between two looks to within about a tenth."""
STEPS = 32
"""A sketch's values deviate by this much, so that a byte holds nearly all of them."""


def look_at(store: Store, id_: str) -> bool:
    """At those of a photo's insects that have no look. False if its file is gone or changed."""
    use_looks(store, LOOKS)
    try:
        with store.reading():
            photo, boxes = photos.photo_with(store, id_), looks.boxes_unseen(store, id_)
        path = photos.path_of(store, photo)
        if not boxes or not is_unchanged(path, photo.digest):
            return not boxes
        crops = list(crops_of(Photo(path), as_boxes(boxes)))
    except (Missing, PhotoError, OSError):
        return False
    features = looks_of_crops(crops, cv2.getNumberOfCPUs())
    parts = zip(boxes, features, sketches_of(features), map(as_jpeg, crops), strict=True)
    looks.add_looks(store, id_, [NewLook(*one) for one in parts])
    return True


def sketches_of(features: Floats) -> list[bytes]:
    values = (features.astype(np.float32) @ _directions()).round().clip(-127, 127)
    return [row.tobytes() for row in values.astype(np.int8)]


@cache
def _directions() -> Floats:
    """NumPy keeps this generator's numbers the same in every release."""
    return np.random.RandomState(0).normal(0, STEPS, (WIDTH, SKETCH)).astype(np.float32)
