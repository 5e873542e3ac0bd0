"""A stored photo as a picture for a page."""

from trapcount.core.boxes import Pixels
from trapcount.core.errors import PhotoError
from trapcount.core.files import is_unchanged
from trapcount.core.photos import Photo
from trapcount.store.database import Store
from trapcount.store.photos import StoredPhoto, path_of


def picture_of(store: Store, photo: StoredPhoto, longest: int) -> tuple[Pixels, float]:
    """The photo at no more than ``longest`` pixels, and its scale."""
    path = path_of(store, photo)
    if not is_unchanged(path, photo.digest):
        raise PhotoError(f"{path} has been moved or changed since it was counted.")
    opened = Photo(path)
    scale = min(1.0, longest / max(opened.width, opened.height))
    return opened.view(scale), scale
