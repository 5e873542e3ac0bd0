"""Photos that arrive as bytes. The store keeps a copy of each."""

import hashlib
import os
from datetime import datetime
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from trapcount.core.choices import Side
from trapcount.core.files import replacing
from trapcount.core.photos import Photo
from trapcount.detect.result import Result
from trapcount.monitor.capture_time import Undated, UnknownTime, capture_time
from trapcount.monitor.photos import UPLOADS, path_of, photo_with, photos_of
from trapcount.monitor.recorder import Entry, Recorder
from trapcount.monitor.store import Store
from trapcount.monitor.tables import now
from trapcount.monitor.traps import Trap, events_of, key_of, log_event, trap_named

Dating = Literal["given", "photo", "upload"]


class Upload(NamedTuple):
    content: bytes
    name: str
    trap: str
    side: Side | None = None
    time: datetime | None = None
    new_card: bool = False
    """Whether the card was changed since the trap's last photo."""


def take(store: Store, recorder: Recorder, upload: Upload, result: Result) -> tuple[str, Dating]:
    """Store a counted photo; on return it is on disk. Returns its id and the source of its time.

    Sending the same photo again changes nothing.
    """
    digest = hashlib.sha256(upload.content).hexdigest()
    suffix = Photo(upload.content).suffix
    with store.writing():
        taken, dating = _time(store, upload, digest)
        entry = Entry.of(Path(), upload.trap, taken, upload.side, digest)
        entry = entry._replace(path=store.folder / UPLOADS / f"{entry.id}{suffix}")
        if not recorder.knows(store, entry):
            recorder.save(store, entry, result)
        if not path_of(store, photo_with(store, entry.id)).exists():
            with replacing(entry.path) as draft, draft.open("wb") as stream:
                stream.write(upload.content)
                stream.flush()
                os.fsync(stream.fileno())
            recorder.knows(store, entry)  # notes the copy's place, if the original is gone
        if upload.new_card:
            _log_new_card(store, trap_named(store, upload.trap), entry)
    return entry.id, dating


def _time(store: Store, upload: Upload, digest: str) -> tuple[datetime, Dating]:
    if upload.time:
        return upload.time, "given"
    try:
        return capture_time(PurePath(upload.name), content=upload.content), "photo"
    except Undated:
        sent = store.run(
            "SELECT time FROM photos WHERE (digest, trap) = (?, ?)", digest, key_of(upload.trap)
        )
        return datetime.fromisoformat(sent[0][0]) if sent else now(), "upload"
    except UnknownTime as error:
        raise UnknownTime(f"Say when the photo was taken: {error.cause}.", "") from None


def _log_new_card(store: Store, trap: Trap, entry: Entry) -> None:
    """As changed right after the old card's last photo, unless that change is logged already."""
    taken = trap.seconds(entry.time)
    changed = max(
        (
            time
            for time, kind, _ in events_of(store, trap)
            if kind == "card-changed" and time < taken
        ),
        default=float("-inf"),
    )
    since = [row for row in photos_of(store, trap) if changed < trap.seconds(row["time"]) < taken]
    usable = [row for row in since if row["status"] == "ok"]
    # The new card's other side may have been sent first.
    if any(not entry.side or row["side"] in (None, entry.side) for row in usable):
        log_event(store, trap.name, "card-changed", datetime.fromisoformat(usable[-1]["time"]))
