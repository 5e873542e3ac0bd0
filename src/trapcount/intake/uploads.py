"""Photos that arrive as bytes. The store keeps a copy of each."""

import hashlib
import os
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from trapcount.core.choices import Side
from trapcount.core.clock import DAY, now, seconds_of
from trapcount.core.files import replacing
from trapcount.core.photos import Photo
from trapcount.detect.result import Result
from trapcount.intake.capture_time import Undated, UnknownTime, capture_time
from trapcount.intake.identity import Said, correct, past, trap_for
from trapcount.intake.recorder import Recorder
from trapcount.store import photos
from trapcount.store.database import Store
from trapcount.store.photos import UPLOADS, Dating, StoredPhoto
from trapcount.store.traps import Trap, trap_with


class Upload(NamedTuple):
    content: bytes
    name: str
    trap: Trap | str | None
    """A new name makes a trap. With None, the photo waits as unsorted."""
    side: Side | None = None
    time: datetime | None = None
    new_card: bool = False
    """Whether the card was changed since the trap's last photo."""
    default_time: datetime | None = None
    """For a photo whose own date is missing, ambiguous or impossible."""
    device_time: datetime | None = None
    """The sender's clock when it took the photo, which may be days before it is sent."""


def take(store: Store, recorder: Recorder, upload: Upload, result: Result) -> StoredPhoto:
    """Store a counted photo; on return it is on disk. Sending it again changes nothing."""
    digest = hashlib.sha256(upload.content).hexdigest()
    suffix, (time, dated) = Photo(upload.content).suffix, _time(upload)
    with store.writing():
        trap = trap_for(store, upload.trap) if isinstance(upload.trap, str) else upload.trap
        trap = trap and trap_with(store, trap.id)  # it may have gone while the photo was counted
        seconds = past(trap, time)
        sent_to = {"trap": trap and trap.id, "assigned": bool(trap)}
        if photo := _sent_before(
            store, digest, trap, None if dated == "upload" else seconds // DAY
        ):
            photo = photos.change_photo(store, photo, **{} if photo.trap else sent_to)
            photo = correct(store, photo, Said(side=upload.side))
        id_ = photo.id if photo else photos.free_id(store, trap and trap.key, seconds, digest)
        copy = store.folder / UPLOADS / f"{id_}{suffix}"
        path = photos.stored_path(store, copy)
        if photo is None:
            place = {"path": path, "folder": _sent_to(trap), **sent_to}
            times = {"time": seconds, "own_time": seconds_of(time), "dated": dated}
            photo = recorder.add(
                store, result, id=id_, digest=digest, side=upload.side, **place, **times
            )
        if not photos.path_of(store, photo).exists():
            with replacing(copy) as draft, draft.open("wb") as stream:
                stream.write(upload.content)
                stream.flush()
                os.fsync(stream.fileno())
            photo = photos.change_photo(store, photo, path=path)
        photo = photos.change_photo(store, photo, new_card=photo.new_card or upload.new_card)
    recorder.bridge(store, [trap.id] if trap else [])
    return photo


def _sent_before(
    store: Store, digest: str, trap: Trap | None, day: int | None
) -> StoredPhoto | None:
    """The same picture counts again only on another trap, or on another day that is known."""
    for same in reversed(photos.with_content(store, digest)):
        days = {own // DAY for own in (same.time, same.own_time) if own is not None}
        here = not trap or same.trap in (None, trap.id) or same.folder == _sent_to(trap)
        if not same.removed and here and day in (None, *days):
            return same
    return None


def _sent_to(trap: Trap | None) -> str:
    """In place of a folder, so that a photo that was moved since is known when it is sent again."""
    return f"/{trap.id if trap else 0}"


def _time(upload: Upload) -> tuple[datetime, Dating]:
    if upload.time:
        return upload.time, "given"
    try:
        return capture_time(PurePath(upload.name), content=upload.content), "photo"
    except UnknownTime as error:
        if upload.default_time:
            return upload.default_time, "given"
        if isinstance(error, Undated):
            return upload.device_time or now(), "upload"
        raise UnknownTime(f"Say when the photo was taken: {error.cause}.", "") from None
