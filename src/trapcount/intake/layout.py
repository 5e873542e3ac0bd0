"""What a photo's folders and name say of its trap and side."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Side
from trapcount.core.folders import find_photos
from trapcount.intake.capture_time import times_in_name
from trapcount.store.names import key_of

SIDES: tuple[Side, ...] = ("front", "back")
_YEAR = r"20(?:0[5-9]|[1-9]\d)"
_MONTH = (
    r"(?:jan(?:uar[yi]?)?|feb(?:ruar[yi]?)?|mar(?:ch)?|märz|maart|apr(?:il)?|ma[yi]|mei|jun[ei]?"
    r"|jul[yi]?|aug(?:ust(?:us)?)?|sep(?:t(?:ember)?)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)"
)
_WEEK = r"(?:week|wk|kw|cw|woche|semana|semaine)[-_. ]*\d\d?"
_GAP = r"[-_., ]*"
NOT_A_TRAP = re.compile(
    "|".join(
        [
            rf"(?:season{_GAP})?{_YEAR}(?:{_GAP}(?:season|[01]?\d|w\d\d?|q[1-4]|{_WEEK}))?",
            rf"(?:[01]?\d|w\d\d?)[-_. ]{_YEAR}",
            rf"(?:{_YEAR}{_GAP})?(?:\d\d?{_GAP})?{_MONTH}(?:{_GAP}\d\d?)?(?:{_GAP}{_YEAR})?",
            rf"{_WEEK}(?:{_GAP}{_YEAR})?",
            r"dcim|front|back",
        ]
    )
)
"""Folders for a year, a month, a week or a side, and a camera's own."""
IN_DCIM = re.compile(r"[1-9]\d\d\w{5}|camera|opencamera")
"""What cameras and phones make inside ``DCIM``."""
KNOWN_CAMERAS = re.compile(
    r"[1-9]\d\d(?:media|canon|nikon|apple|andro|gopro|msdcf|olymp|_pana|_fuji)"
)
NUMBERED = re.compile(r"w?(\d\d?)")


class Folders(NamedTuple):
    above: tuple[str, ...]
    """Down to and with the folder that was given."""
    below: tuple[str, ...]


class Place(NamedTuple):
    trap: str
    side: Side | None


def photos_under(paths: Sequence[str | Path]) -> dict[Path, Folders]:
    found = {}
    for top in map(Path, paths):
        folder = top if top.is_dir() else top.parent
        above = folder.resolve().parts[1:]
        for photo in find_photos([top]):
            found[photo] = Folders(above, photo.relative_to(folder).parts[:-1])
    return found


def places(photos: Mapping[Path, Folders], times: Mapping[Path, datetime]) -> dict[Path, Place]:
    """All the sub-folders name the trap, so that ``east/1`` and ``west/1`` are never one trap."""
    dated = _numbered_for_dates(photos, times)
    found = {}
    for path, (above, below) in photos.items():
        parts = above + below
        kept = [
            (depth, name)
            for depth, name in enumerate(parts)
            if parts[:depth] not in dated or not NUMBERED.fullmatch(key_of(name))
            if not _is_no_trap(key_of(name), key_of(parts[depth - 1]) if depth else "")
        ]
        names = [name for depth, name in kept if depth >= len(above)]
        trap = "/".join(names or [name for _, name in kept[-1:]] or ["trap"])
        words = {*map(key_of, parts[len(above) - 1 :]), *re.findall(r"[a-z]+", path.stem.lower())}
        # "Back field 2026-06-01.jpg" in the folder "back field" is no back.
        sides = [side for side in SIDES if side in words and side not in key_of(trap)]
        name = os.fsencode(trap).decode(errors="replace")
        found[path] = Place(name, sides[0] if len(sides) == 1 else None)
    return found


def _is_no_trap(name: str, parent: str) -> bool:
    camera = KNOWN_CAMERAS.fullmatch(name) or (parent == "dcim" and IN_DCIM.fullmatch(name))
    whole_date = not any(map(str.isalpha, name)) and times_in_name(name)
    return bool(camera or whole_date or NOT_A_TRAP.fullmatch(name))


def _numbered_for_dates(
    photos: Mapping[Path, Folders], times: Mapping[Path, datetime]
) -> set[tuple[str, ...]]:
    """The folders whose numbered sub-folders are months, weeks or days, and not traps 1, 2, 3.

    That is so if each number fits the dates of all the photos under it.
    """
    numbers: dict[tuple[str, ...], set[tuple[str, date]]] = {}
    for path, (above, below) in photos.items():
        parts = above + below
        for depth, name in enumerate(parts):
            if path in times and NUMBERED.fullmatch(key_of(name)):
                numbers.setdefault(parts[:depth], set()).add((key_of(name), times[path].date()))
    dated: set[tuple[str, ...]] = set()
    for parent, own in sorted(numbers.items()):
        pairs = [(int(name.lstrip("w")), day) for name, day in own]
        in_date = parent[:-1] in dated or bool(parent and NOT_A_TRAP.fullmatch(key_of(parent[-1])))
        telling = in_date or len({name for name, _ in own}) > 1 or min(own)[0][0] in "0w"
        fits = (
            all(number == day.month for number, day in pairs)
            or all(number == day.isocalendar().week for number, day in pairs)
            or (in_date and all(number == day.day for number, day in pairs))
        )
        if telling and fits:
            dated.add(parent)
    return dated
