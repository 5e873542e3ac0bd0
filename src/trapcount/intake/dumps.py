"""A phone's dump: many different cards, minutes apart, in one folder. They wait as unsorted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from trapcount.core.clock import MINUTE
from trapcount.core.errors import SheetError
from trapcount.intake.identity import Said
from trapcount.intake.spreadsheets.photo_map import read_map
from trapcount.season.views import Viewer
from trapcount.store import photos
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.store.photos import StoredPhoto
from trapcount.store.traps import trap_with
from trapcount.track.retakes import subjects
from trapcount.track.side import FEWEST_TELLING

WALK = 15 * MINUTE
"""A scout gets from one trap to the next within this."""
FEWEST_CARDS = 4
"""A front, a back and a close-up that is not recognised may still be one trap's."""
SAMPLE = 12
"""Photos of a walk that are compared; a dump shows itself in its first few."""


def set_dumps_aside(store: Store) -> list[StoredPhoto]:
    """Look at the photos that only their folder has put on a trap. Returns those made unsorted."""
    unsorted = []
    for folder in photos.unvetted_folders(store):
        with store.reading():
            own = photos.from_folder(store, folder)
            walks = (walk for walk in _walks(own) if not all(photo.vetted for photo in walk))
            dumped = {photo.id for walk in walks if _is_dump(store, walk) for photo in walk}
        seen = {photo.id for photo in own}
        with store.writing():
            for photo in (p for p in photos.from_folder(store, folder) if p.id in seen):
                if photo.id in dumped and photo.trap and not photo.assigned:
                    unsorted.append(photos.change_photo(store, photo, trap=None, vetted=True))
                else:
                    photos.change_photo(store, photo, vetted=True)
    return unsorted


def _walks(own: Sequence[StoredPhoto]) -> Iterator[list[StoredPhoto]]:
    walk: list[StoredPhoto] = []
    for photo in own:
        if walk and photo.time - walk[-1].time > WALK:
            yield walk
            walk = []
        walk.append(photo)
    yield walk


def _is_dump(store: Store, walk: Sequence[StoredPhoto]) -> bool:
    counted = [photo for photo in walk if photo.status == "ok"]
    traps = {photo.trap for photo in counted if photo.trap and not photo.assigned}
    if len(counted) < FEWEST_CARDS or any(trap_with(store, t).kind == "emptied" for t in traps):
        return False
    if any(photo.trap is None for photo in counted):
        return True
    viewer = Viewer(store)
    found = subjects([viewer.view(photo) for photo in counted[:SAMPLE]])
    return (
        sum(s.main.count >= (1 if s.main.framed else FEWEST_TELLING) for s in found) >= FEWEST_CARDS
    )


class PhotoMap:
    """A sheet that gives each photo's trap, by the photo's name, the end of its path, or its id."""

    def __init__(self, path: Path) -> None:
        self._rows: dict[tuple[str, ...], tuple[str, Said]] = {}
        for row in read_map(path).records:
            said = Said(row.trap, row.time, row.side, row.site)
            first, earlier = self._rows.setdefault(_parts(row.photo), (row.place, said))
            if earlier != said:
                raise SheetError(f"{row.place}: {first} gives this photo another place.")

    def assign(self, paths: Sequence[Path], ids: dict[str, Path]) -> dict[Path, Said]:
        """Every row must fit exactly one of the files; ``ids`` are those of stored photos."""
        ends: dict[tuple[str, ...], set[Path]] = {(id_,): {path} for id_, path in ids.items()}
        for path in paths:
            parts = _parts(path.resolve().as_posix())
            for end in (*(parts[start:] for start in range(len(parts))), _parts(path.stem)):
                ends.setdefault(end, set()).add(path)
        found = {}
        for end, (place, said) in self._rows.items():
            if len(fitting := ends.get(end, set())) != 1:
                fault = (
                    "fits several photos: add its folder" if fitting else "is not among the photos"
                )
                raise SheetError(f"{place}: {'/'.join(end)} {fault}.")
            found[fitting.pop()] = said
        return found


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(key_of(path).replace("\\", "/")).parts
