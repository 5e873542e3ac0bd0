"""Whether a file is a photo that the store has already: in its place, moved, or copied."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from trapcount.core.choices import Side
from trapcount.core.clock import DAY, now, seconds_of
from trapcount.core.errors import StoreError
from trapcount.store import boxes, photos
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.store.photos import StoredPhoto
from trapcount.store.traps import Trap, add_trap, find_trap, trap_with


class Said(NamedTuple):
    """What a person says of photos. It goes before what their files say, and lasts."""

    trap: str | None = None
    time: datetime | None = None
    side: Side | None = None
    site: str | None = None


class File(NamedTuple):
    path: Path
    digest: str
    folder: str
    """The trap that its folders name."""
    own_time: datetime | None
    side: Side | None
    said: Said

    @property
    def own_seconds(self) -> int | None:
        return seconds_of(self.own_time) if self.own_time else None


def known_as(store: Store, file: File, copies: bool = True) -> StoredPhoto | None:
    """The same picture counts again only where it is filed under another trap or another day.

    Without ``copies``, only the photo whose own file this is, in place or moved.
    """
    same = photos.with_content(store, file.digest)
    if not same:
        return None
    place = photos.stored_path(store, file.path)
    if here := [photo for photo in same if photo.path == place]:
        return min(here, key=lambda photo: photo.removed)
    gone = [photo for photo in same if photos.has_left(store, photo)]
    if gone:
        return min(gone, key=lambda p: (p.own_time != file.own_seconds, p.folder != file.folder))
    if not copies:
        return None
    trap = find_trap(store, file.said.trap or file.folder, file.said.site)
    time = file.said.time or file.own_time
    for photo in same:
        folder = not file.said.trap and key_of(photo.folder) == key_of(file.folder)
        days = {own // DAY for own in (photo.time, photo.own_time) if own is not None}
        beside = folder or (trap and trap.id == photo.trap)
        if time is None or (beside and seconds_of(time) // DAY in days):
            return photo
    return None


def forget_originals(store: Store, files: Iterable[File]) -> None:
    """Copying a file to another trap, and deleting the first some ingests later, is a move."""
    present = {file.digest for file in files}
    for photo in photos.with_later_copies(store):
        said = photo.assigned or photo.answer or photo.put_out or photo.dated != "photo"
        left = photo.digest in present and photos.has_left(store, photo)
        # A folder that is gone as a whole may only be archived.
        deleted = left and photos.path_of(store, photo).parent.exists()
        if deleted and not said and not boxes.rulings_on(store, photo.id):
            with store.writing():
                photos.forget_photo(store, photo)


def trap_for(store: Store, name: str, site: str | None = None) -> Trap:
    return find_trap(store, name, site) or add_trap(store, name, site)


def past(trap: Trap | None, time: datetime) -> int:
    """As `Trap.past`. With no trap, it may still be tomorrow in the trap's time zone."""
    if trap:
        return trap.past(time)
    if seconds_of(time) > seconds_of(now()) + 2 * DAY:
        raise StoreError(f"{time:%Y-%m-%d %H:%M} is in the future.")
    return seconds_of(time)


def facts_of(store: Store, file: File) -> dict[str, Any]:
    """For a new photo, which must have a time."""
    said, time = file.said, file.said.time or file.own_time
    assert time
    trap = trap_for(store, said.trap or file.folder, said.site)
    return {
        "id": photos.free_id(store, trap.key, trap.past(time), file.digest),
        "digest": file.digest,
        "path": photos.stored_path(store, file.path),
        "folder": file.folder,
        "own_time": file.own_seconds,
        "trap": trap.id,
        "time": trap.past(time),
        "side": said.side or file.side,
        "dated": "given" if said.time else "photo",
        "assigned": bool(said.trap),
        "vetted": bool(said.trap),
    }


def brought_up_to_date(store: Store, photo: StoredPhoto, file: File) -> StoredPhoto:
    """Follow a file that was moved or renamed, except in what a person has corrected."""
    place = photos.stored_path(store, file.path)
    moved = photo.path != place and photos.has_left(store, photo)
    if not moved and photo.path != place:  # a copy
        return photo
    if not moved and photo.folder and not any(file.said):
        return photo
    with store.writing():
        fields: dict[str, Any] = {"path": place, "own_time": file.own_seconds}
        if moved or not photo.folder:
            fields["folder"] = file.folder
        said = file.said
        if moved and not photo.removed:
            if key_of(file.folder) != key_of(photo.folder) and not (photo.assigned or said.trap):
                fields |= {"trap": trap_for(store, file.folder).id, "vetted": False}
            if file.own_time and photo.dated == "photo" and photo.own_time != file.own_seconds:
                trap = find_trap(store, file.folder)
                fields["time"] = trap.past(file.own_time) if trap else file.own_seconds
            fields["side"] = file.side or photo.side
        photo = photos.change_photo(store, photo, **fields)
        return photo if photo.removed else correct(store, photo, said)


def correct(store: Store, photo: StoredPhoto, said: Said) -> StoredPhoto:
    """Put a photo on another trap, which is made if it is new, or at another time or side."""
    with store.writing():
        fields: dict[str, Any] = {"side": said.side} if said.side else {}
        trap = trap_for(store, said.trap, said.site) if said.trap else None
        if trap:
            fields |= {"trap": trap.id, "assigned": True, "vetted": True}
        if said.time:
            trap = trap or (trap_with(store, photo.trap) if photo.trap else None)
            fields |= {"time": past(trap, said.time), "dated": "given"}
        return photos.change_photo(store, photo, **fields)
