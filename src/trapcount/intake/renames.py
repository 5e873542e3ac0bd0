"""Keeping a trap whole when its folder is renamed, or is ingested from another level."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from trapcount.core.errors import Conflict
from trapcount.intake.identity import File, known_as
from trapcount.intake.layout import Folders, Place
from trapcount.store import names, photos, traps
from trapcount.store.database import Store
from trapcount.store.names import key_of
from trapcount.store.photos import StoredPhoto


def in_full(
    store: Store, found: Mapping[Path, Folders], places: Mapping[Path, Place]
) -> dict[Path, Place]:
    """The folder ``photos/east/1`` alone names trap ``1``, unless it is known as ``east/1``."""
    longer = {}
    for folder, above, trap in {(p.parent, found[p].above, places[p].trap) for p in places}:
        for known in photos.traps_named_in(store, folder):
            if key_of(known).endswith(f"/{key_of(trap)}"):
                longer[above, trap] = known
    return {
        path: place._replace(trap=longer.get((found[path].above, place.trap), place.trap))
        for path, place in places.items()
    }


def follow_folders(store: Store, files: Sequence[File]) -> None:
    """If a trap's photos turn up under one name that is new, that name is the trap's too."""
    free = {key_of(name) for name in {file.folder for file in files} if not _exists(store, name)}
    if not free:
        return
    turned_up: dict[int, dict[str, list[StoredPhoto]]] = {}
    for file in (file for file in files if not file.said.trap):
        photo = _known(store, file)
        if photo and photo.trap and key_of(file.folder) != key_of(photo.folder):
            turned_up.setdefault(photo.trap, {}).setdefault(file.folder, []).append(photo)
    # Renaming 2 to 3 frees the name for folder 1 that has become 2.
    while ready := [
        (id_, folder, own)
        for id_, folders in turned_up.items()
        for folder, own in folders.items()
        if key_of(folder) in free and _is_whole(store, id_, own, alone=len(folders) == 1)
    ]:
        id_, folder, own = ready[0]
        trap = traps.trap_with(store, id_)
        free.remove(key_of(folder))
        del turned_up[id_]
        with store.writing():
            names.remember(store, "traps", folder, id_)
            named_for_it = all(key_of(photo.folder) in ("", trap.key) for photo in own)
            if named_for_it and not key_of(folder).endswith(f"/{trap.key}"):
                traps.change_trap(store, trap, name=folder)
                free.add(trap.key)


def _known(store: Store, file: File) -> StoredPhoto | None:
    """Not a copy's original, nor one that a person has placed, or may have before an upgrade."""
    photo = known_as(store, file, copies=False)
    placed = photo and (photo.assigned or not (photo.folder or photos.has_left(store, photo)))
    return None if placed else photo


def _is_whole(store: Store, trap: int, moved: Sequence[StoredPhoto], alone: bool) -> bool:
    """Whether these are all that is left of a trap's folder, and not a few taken out of it."""
    if not any(photos.has_left(store, photo) for photo in moved):
        return alone
    ids = {photo.id for photo in moved}
    others = (p for p in photos.photos_of(store, trap) if p.id not in ids and not p.assigned)
    return all(alone and not photos.path_of(store, photo).parent.exists() for photo in others)


def _exists(store: Store, trap: str) -> bool:
    try:
        return bool(traps.find_trap(store, trap))
    except Conflict:
        return True
