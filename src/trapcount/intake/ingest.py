"""Counting photos that lie in folders into the store."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from trapcount.core.choices import Device, Side, TimeSource
from trapcount.core.errors import PhotoError, StoreError, StoreFault
from trapcount.core.files import digest_of, is_unchanged
from trapcount.core.photos import Photo
from trapcount.detect.result import Result
from trapcount.identify.lengths import Scale
from trapcount.intake import identity, renames
from trapcount.intake.capture_time import UnknownTime, capture_time
from trapcount.intake.dumps import PhotoMap, set_dumps_aside
from trapcount.intake.identity import File, Said
from trapcount.intake.layout import Folders, photos_under, places
from trapcount.intake.recorder import Recorder
from trapcount.intake.scales import scale_at
from trapcount.season.following import keep_up, settle
from trapcount.store import boxes, photos, traps
from trapcount.store.database import Store
from trapcount.store.deleting import delete_if_unused
from trapcount.store.photos import UPLOADS, StoredPhoto
from trapcount.store.traps import Trap

GRACE = 30
"""Seconds that a watched file which does not decode is given to be finished."""


class Ingested(NamedTuple):
    path: Path
    trap: str
    status: Literal["ok", "unusable", "failed", "known", "unsorted"]
    """``known`` if it was in the store already. ``unsorted`` follows a photo's ``ok``."""
    reason: str = ""
    insects: int | None = None
    warning: str = ""


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


@dataclass
class Ingester:
    """The arguments are those of ``trapcount ingest``."""

    store: Store
    model: str | Path | None = None
    trap: str | None = None
    side: Side | None = None
    time: datetime | None = None
    time_from: TimeSource | None = None
    device: Device = "cpu"
    scheduler: str | None = None
    map_file: Path | None = None
    restore: bool = False
    made: list[Trap] = field(default_factory=list, init=False)
    """The traps that it has made."""

    def __post_init__(self) -> None:
        self._map = PhotoMap(self.map_file) if self.map_file else None
        self._recorder = Recorder(self.store, self.model, self.device, self.scheduler)

    def ingest(self, paths: Sequence[str | Path]) -> Iterator[Ingested]:
        """Count what is new or has failed before."""
        return self.ingest_found(photos_under(paths))

    def ingest_found(
        self, found: Mapping[Path, Folders], wanted: Sequence[Path] | None = None
    ) -> Iterator[Ingested]:
        """Of all that was ``found``, only the ``wanted`` are taken, if that is given."""
        store, pending = self.store, []
        before = {trap.id for trap in traps.all_traps(store)}
        files, failures = self._files(found, found if wanted is None else wanted)
        renames.follow_folders(store, files)
        for file in files:
            try:
                known = self._known(file)
            except StoreFault:
                raise
            except StoreError as error:
                yield Ingested(file.path, "", "failed", str(error).rstrip("."))
                continue
            if known and known.status != "failed":
                failures.pop(file.path, None)
                yield Ingested(file.path, self._label(known), "known")
            elif known or file.said.time or file.own_time:
                failures.pop(file.path, None)
                pending.append(file)
        identity.forget_originals(store, files)
        coming = {file.digest for file in pending}
        for file in (f for f in files if f.path in failures and f.digest in coming):
            failures[file.path] = Ingested(file.path, "", "known")  # an undated copy
        yield from failures.values()
        scales = [scale_at(store, f.said.trap or f.folder, f.said.site) for f in pending]
        results = self._counted([file.path for file in pending], scales)
        for file, result in zip(pending, results, strict=True):
            yield self._save(file, result)
        for photo in set_dumps_aside(store):
            yield Ingested(photos.path_of(store, photo), "", "unsorted")
        self._finish(before)

    def recount(self) -> Iterator[Ingested]:
        """Count again each stored photo that another model counted. Reviewed ones stay."""
        store, model, pending = self.store, self._recorder.stored.id, []
        for photo in photos.all_photos(store):
            path = photos.path_of(store, photo)
            seen = [own.model for own in boxes.detections_in(store, photo.id)]
            done = model in seen if photo.reviewed else photo.model == model
            if done and photo.status != "failed":
                yield Ingested(path, self._label(photo), "known")
            elif is_unchanged(path, photo.digest):
                pending.append((photo, path))
            elif photo.reviewed:
                yield Ingested(path, self._label(photo), "known")
            else:
                reason = "it has been moved or changed; its old count is kept"
                yield Ingested(path, self._label(photo), "failed", reason)
        scale_of = {trap.id: scale_at(store, trap) for trap in traps.all_traps(store)}
        scales = [scale_of.get(photo.trap or 0) for photo, _ in pending]
        results = self._counted([path for _, path in pending], scales)
        for (old, path), result in zip(pending, results, strict=True):
            photo = self._recorder.recount(store, old.id, result)
            told = self._told(path, photo, result)
            yield told._replace(status="known", reason="") if photo.reviewed else told
        settle(store, everything=True)
        keep_up(store)

    def watch(self, paths: Sequence[str | Path], pause: float = 2.0) -> Iterator[Ingested]:
        """Follow folders for ever. A file is taken once it has stopped changing."""
        seen: dict[Path, str] = {}
        done: dict[Path, str] = {}
        while True:
            found, before, seen = photos_under(paths), seen, {}
            for path in found:
                try:
                    seen[path] = _stamp(path)
                except OSError:  # moved away since the folder was listed
                    continue
            ready = [p for p, stamp in seen.items() if before.get(p) == stamp != done.get(p)]
            if ready := [path for path in ready if not _unfinished(path)]:
                done |= {path: seen[path] for path in ready}
                yield from self.ingest_found(found, ready)
            time.sleep(pause)

    def _files(
        self, found: Mapping[Path, Folders], wanted: Collection[Path]
    ) -> tuple[list[File], dict[Path, Ingested]]:
        """Those that can be read, and why any has no time or cannot be read."""
        uploads, read = (self.store.folder / UPLOADS).resolve(), []
        digests, times, failures = {}, {}, {}
        for path in wanted:
            if path.parent.name == UPLOADS and path.parent.resolve() == uploads:
                failures[path] = Ingested(path, "", "known")
                continue
            try:
                stamp = _stamp(path)
                if not (digest := photos.known_digest(self.store, path, stamp)):
                    read.append((path, stamp, digest := digest_of(path)))
                digests[path] = digest
                times[path] = capture_time(path, self.time_from)
            except (UnknownTime, OSError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                failures[path] = Ingested(path, "", "failed", cause)
        photos.note_digests(self.store, read)
        where = renames.in_full(self.store, found, places(found, times))
        said = Said(self.trap, self.time, self.side)
        mapped = {}
        if self._map:
            by_place = {photos.stored_path(self.store, path): path for path in found}
            ids = {
                p.id: by_place[p.path] for p in photos.all_photos(self.store) if p.path in by_place
            }
            mapped = self._map.assign(list(found), ids)
        return [
            File(
                path,
                digest,
                where[path].trap,
                times.get(path),
                where[path].side,
                mapped.get(path, said),
            )
            for path, digest in digests.items()
        ], failures

    def _counted(self, paths: Sequence[Path], scales: Sequence[Scale | None]) -> Iterable[Result]:
        return self._recorder.counter.count_each(paths, scales=scales) if paths else ()

    def _known(self, file: File) -> StoredPhoto | None:
        photo = identity.known_as(self.store, file)
        if photo and photo.removed and self.restore:
            photos.forget_photo(self.store, photo)
            return None
        photo = photo and identity.brought_up_to_date(self.store, photo, file)
        return photo._replace(status="ok") if photo and photo.removed else photo

    def _save(self, file: File, result: Result) -> Ingested:
        store = self.store
        try:
            with store.writing():
                for old in photos.at_path(store, file.path):  # what it was while half-written
                    if old.status == "failed" and old.digest != file.digest:
                        photos.forget_photo(store, old)
                known = identity.known_as(store, file)
                # A copy, or one that another ingest has stored meanwhile.
                if known and (known.status != "failed" or known.removed):
                    return Ingested(file.path, self._label(known), "known")
                if known:
                    photo = self._recorder.recount(store, known.id, result)
                else:
                    photo = self._recorder.add(store, result, **identity.facts_of(store, file))
        except StoreFault:
            raise
        except StoreError as error:
            return Ingested(file.path, "", "failed", str(error).rstrip("."))
        return self._told(file.path, photo, result)

    def _told(self, path: Path, photo: StoredPhoto, result: Result) -> Ingested:
        head = path, self._label(photo), result.status, result.reason
        return Ingested(*head, photo.found, result.warning)

    def _label(self, photo: StoredPhoto) -> str:
        return traps.trap_with(self.store, photo.trap).label if photo.trap else ""

    def _finish(self, before: set[int]) -> None:
        store = self.store
        with store.writing():
            for trap in traps.stale_traps(store):
                if trap.id in store.touched:
                    delete_if_unused(store, trap)
        self.made += [trap for trap in traps.all_traps(store) if trap.id not in before]
        self._recorder.bridge(store, [trap.id for trap in traps.stale_traps(store)])
        settle(store, everything=True)
        keep_up(store)


def _unfinished(path: Path) -> bool:
    try:
        if time.time() - path.stat().st_mtime < GRACE:
            Photo(path).decoded(1 / 8)
    except (PhotoError, OSError):
        return True
    return False
