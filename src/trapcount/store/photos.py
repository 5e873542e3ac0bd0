"""A store's photos: where each lies, and when and where it was taken."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from trapcount.core.choices import Answer, Side
from trapcount.core.errors import Missing
from trapcount.store.database import Store
from trapcount.store.traps import touch

UPLOADS = "photos"
"""The store's own folder of photos."""
Dating = Literal["given", "photo", "upload"]
ID_LENGTH = 20
FILLS_PHOTO = 0.97
"""An outline with more of the photo than this inside it is the photo's edge, not a card's."""


class StoredPhoto(NamedTuple):
    """The table ``photos`` explains the fields."""

    number: int
    id: str
    digest: str
    path: bytes
    folder: str
    own_time: int | None
    trap: int | None
    time: int
    side: Side | None
    dated: Dating
    assigned: bool
    vetted: bool
    removed: bool
    new_card: bool
    answer: Answer | None
    put_out: int | None
    status: Literal["ok", "unusable", "failed"]
    reason: str
    warning: str
    width: int
    height: int
    outlines: str
    model: str
    reviewed: bool
    found: int | None
    doubt: float
    lower_bound: bool
    revision: int

    @property
    def corners(self) -> list[list[float]]:
        """Of all that was searched."""
        corners = [point for outline in json.loads(self.outlines) for point in outline]
        return corners or [[0, 0], [self.width, 0], [self.width, self.height], [0, self.height]]

    @property
    def framed(self) -> bool:
        """Whether the photo shows the card's outline."""
        xs, ys = zip(*self.corners, strict=True)
        inside = (max(xs) - min(xs)) * (max(ys) - min(ys))
        return inside < FILLS_PHOTO * self.width * self.height


def _photos(store: Store, where: str, *values: object) -> list[StoredPhoto]:
    return list(map(StoredPhoto._make, store.run(f"SELECT * FROM photos WHERE {where}", *values)))


def photos_of(store: Store, trap: int | None) -> list[StoredPhoto]:
    """A trap's photos in order of time; for None, the unsorted ones."""
    return _photos(store, "trap IS ? AND NOT removed ORDER BY time, side IS 'back', digest", trap)


def all_photos(store: Store) -> list[StoredPhoto]:
    return _photos(store, "NOT removed ORDER BY trap, time, digest")


def photo_with(store: Store, id_: str) -> StoredPhoto:
    if not (found := _photos(store, "id = ? AND NOT removed", id_)):
        raise Missing(f"No photo {id_!r} in the store.")
    return found[0]


def photo_named(store: Store, name: str) -> StoredPhoto:
    """By its id, or the path of its file."""
    return (at_path(store, Path(name)) or [photo_with(store, name)])[-1]


def with_content(store: Store, digest: str) -> list[StoredPhoto]:
    """Also those that were removed."""
    return _photos(store, "digest = ? ORDER BY number", digest)


def with_later_copies(store: Store) -> list[StoredPhoto]:
    """Those whose picture was stored again from another file, with the same date of its own."""
    return _photos(
        store,
        "NOT removed AND EXISTS (SELECT 1 FROM photos AS copy WHERE copy.number > photos.number "
        "AND (copy.digest, copy.own_time) = (photos.digest, photos.own_time) "
        "AND copy.trap IS NOT NULL AND copy.path != photos.path)",
    )


def at_path(store: Store, path: Path) -> list[StoredPhoto]:
    return _photos(store, "path = ? AND NOT removed", stored_path(store, path))


def from_folder(store: Store, folder: str) -> list[StoredPhoto]:
    return _photos(store, "folder = ? AND NOT removed ORDER BY time, digest", folder)


def unvetted_folders(store: Store) -> list[str]:
    return [row[0] for row in store.run("SELECT DISTINCT folder FROM photos WHERE NOT vetted")]


def stored_path(store: Store, path: Path) -> bytes:
    """Relative for a photo inside the store's folder, so that the folder can be moved."""
    path, folder = path.resolve(), store.folder.resolve()
    return os.fsencode(path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path)


def path_of(store: Store, photo: StoredPhoto) -> Path:
    return store.folder / os.fsdecode(photo.path)


def has_left(store: Store, photo: StoredPhoto) -> bool:
    """Whether its file is gone from its path, or an ingest has found another one there."""
    query = "SELECT 1 FROM files WHERE path = ? AND digest != ?"
    return bool(store.run(query, photo.path, photo.digest)) or not path_of(store, photo).exists()


def traps_named_in(store: Store, folder: Path) -> list[str]:
    """The trap names that earlier ingests read from the paths of the photos under a folder."""
    start = stored_path(store, folder / "x").removesuffix(b"x")  # with its separator
    query = "SELECT DISTINCT folder FROM photos WHERE path > ? AND path < ? ORDER BY length(folder)"
    return [row[0] for row in store.run(query, start, start + b"\xff")]


def free_id(store: Store, *facts: object) -> str:
    """An id that the same facts give in any store, unless a photo has it already."""
    id_ = hashlib.sha256(ascii(facts).encode()).hexdigest()[:ID_LENGTH]
    return free_id(store, id_) if _photos(store, "id = ?", id_) else id_


def add_photo(store: Store, **fields: Any) -> StoredPhoto:
    store.put("photos", fields)
    touch(store, fields["trap"])
    return photo_with(store, fields["id"])


def change_photo(store: Store, photo: StoredPhoto, **fields: Any) -> StoredPhoto:
    fields = {name: value for name, value in fields.items() if getattr(photo, name) != value}
    if fields.keys() & {"trap", "time"}:
        fields |= {"answer": None, "put_out": None}  # they were about another check
    with store.writing():
        store.update("photos", photo.id, fields)
        if fields.keys() - {"path", "folder", "own_time", "vetted", "assigned"}:
            for trap in {photo.trap, fields.get("trap")}:
                touch(store, trap)
            store.run("UPDATE photos SET revision = revision + 1 WHERE id = ?", photo.id)
    return photo._replace(**fields)


def remove_photos(store: Store, photos: Iterable[StoredPhoto]) -> list[Path]:
    """Forget photos. Returns the store's own copies of them, to delete once this is stored."""
    copies = []
    with store.writing():
        for photo in photos:
            for table in ("detections", "rulings", "views"):
                store.run(f"DELETE FROM {table} WHERE photo = ?", photo.id)
            change_photo(store, photo, trap=None, removed=True, reviewed=False, vetted=True)
            path = path_of(store, photo)
            if path.parent == store.folder / UPLOADS and path.stem == photo.id:
                copies.append(path)
                forget_photo(store, photo)
    return copies


def delete_photos(store: Store, photos: Iterable[StoredPhoto]) -> None:
    for copy in remove_photos(store, photos):
        copy.unlink(missing_ok=True)


def forget_photo(store: Store, photo: StoredPhoto) -> None:
    """Leave no trace of it, so that an ingest would take its file as new."""
    store.run("DELETE FROM photos WHERE id = ?", photo.id)
    touch(store, photo.trap)


def known_digest(store: Store, path: Path, stamp: str) -> str | None:
    """Spares reading a file that has not changed."""
    query = "SELECT digest FROM files WHERE (path, stamp) = (?, ?)"
    rows = store.run(query, stored_path(store, path), stamp)
    return rows[0][0] if rows else None


def note_digests(store: Store, files: Iterable[tuple[Path, str, str]]) -> None:
    rows = [{"path": stored_path(store, p), "stamp": s, "digest": d} for p, s, d in files]
    if rows:
        with store.writing():
            store.put("files", *rows)
