"""What a photo's folders say of its trap and side."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Side
from trapcount.core.folders import find_photos
from trapcount.monitor.capture_time import times_in_name
from trapcount.monitor.traps import key_of

SIDES: tuple[Side, ...] = ("front", "back")


class Place(NamedTuple):
    trap: str
    side: Side | None


def photos_under(paths: Sequence[str | Path]) -> dict[Path, Place]:
    found = {}
    for top in map(Path, paths):
        folder = top if top.is_dir() else top.parent
        above = folder.resolve().parts[-2:]
        for photo in find_photos([top]):
            found[photo] = _place(above, photo.relative_to(folder).parts[:-1])
    return found


def _place(above: Sequence[str], below: Sequence[str]) -> Place:
    """All the sub-folders name the trap, so that ``east/1`` and ``west/1`` are never one trap."""
    side = next((side for side in SIDES if side in map(key_of, [*above[-1:], *below])), None)
    names = _trap_names(below) or _trap_names(above)[-1:] or ["trap"]
    return Place(os.fsencode("/".join(names)).decode(errors="replace"), side)


def _trap_names(folders: Sequence[str]) -> list[str]:
    """Less those named for a side or a date, such as ``2026-06-01`` or ``2026/06/01``."""
    names, in_year = [], False
    for name in folders:
        in_year = name.isdecimal() and (in_year or 2005 <= int(name) <= 2100)
        dated = in_year or (not any(map(str.isalpha, name)) and times_in_name(name))
        if not dated and key_of(name) not in SIDES:
            names.append(name)
    return names
