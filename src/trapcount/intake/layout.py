"""What a photo's folders and name say of its trap and side."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from trapcount.core.choices import Side
from trapcount.core.folders import find_photos
from trapcount.intake.capture_time import times_in_name
from trapcount.store.names import key_of

SIDES: tuple[Side, ...] = ("front", "back")
_YEAR = r"20(?:0[5-9]|[1-9]\d)"
_MONTH = (
    r"(?:jan(?:uar[yi]?|vier)?|feb(?:ruar[yi]?|rero)?|mar(?:ch|s|zo)?|märz|maart|apr(?:ile?)?"
    r"|ma[yi]|mei|jun(?:[ei]|io)?|jul(?:[yi]|io)?|aug(?:ust(?:us)?)?|sep(?:t(?:i?embre|ember)?)?"
    r"|o[ck]t(?:ober|[ou]bre)?|nov(?:ember|i?embre)?|de[cz](?:ember)?|enero|février|a[bv]ril|mayo"
    r"|juin|juillet|agosto|août|d[ié]ci?embre)"
)
_WEEK = r"(?:week|wk|kw|cw|woche|semana|semaine|vecka|uge|uke)"
DATE_SIGN = re.compile(
    rf"\b(?:{_YEAR}(?:[01]\d(?:[0-3]\d)?)?|{_MONTH}|(?:{_WEEK}|day) \d\d?|\d\d? {_WEEK})\b"
)
"""A year, a month or a numbered week, among a name's words."""
DATE_WORD = re.compile(
    rf"\d\d?|{_YEAR}(?:[01]\d(?:[0-3]\d)?)?|{_MONTH}|{_WEEK}|[wq]|st|nd|rd|th|of|to|day|year|season"
    r"|spring|summer|autumn|fall|winter|check|round|visit|photos"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
)
"""What else may stand in the name of a folder for a date."""
DATE_DIGITS = ("%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y", "%m%d", "%d%m", "%y%m")
CAMERAS = re.compile(
    r"dcim|camera roll|[1-9]\d\d(?:media|canon|nikon|apple|andro|gopro|msdcf|olymp|_pana|_fuji"
    r"|ek113|_btcf|recnx)"
)
IN_DCIM = re.compile(r"[1-9]\d\d\w{5}|camera|opencamera")
"""What cameras and phones make inside ``DCIM``."""
NUMBERED = re.compile(r"w?(\d\d?)")
Parts = tuple[str, ...]


class Folders(NamedTuple):
    above: Parts
    """Down to and with the folder that was given."""
    below: Parts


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
    dated, found = _dated_by_number(photos, times), {}
    for path, (above, below) in photos.items():
        parts = above + below
        kept = [
            (depth, name)
            for depth, name in enumerate(parts)
            if parts[: depth + 1] not in dated
            if not _is_no_trap(name, parts[depth - 1] if depth else "")
        ]
        names = [name for depth, name in kept if depth >= len(above)]
        trap = "/".join(names or [name for _, name in kept[-1:]] or ["trap"])
        words = {*map(_side_word, parts[len(above) - 1 :]), *_words(path.stem)}
        # "Back field 2026-06-01.jpg" in the folder "back field" is no back.
        sides = [side for side in SIDES if side in words and side not in _words(trap)]
        name = os.fsencode(trap).decode(errors="replace")
        found[path] = Place(name, sides[0] if len(sides) == 1 else None)
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", key_of(name))


def _side_word(name: str) -> str:
    return key_of(name).removesuffix("side").rstrip("-_ ")


@lru_cache(4096)
def _is_no_trap(name: str, parent: str) -> bool:
    key = key_of(name)
    camera = CAMERAS.fullmatch(key) or (key_of(parent) == "dcim" and IN_DCIM.fullmatch(key))
    return bool(camera) or _side_word(name) in SIDES or _is_date(name)


def _is_date(name: str) -> bool:
    """Such as ``2026``, ``Wed 24 June`` or ``week 26``, but not ``north 2026`` or ``2026-104``."""
    words = _words(name)
    if times_in_name(name):  # its numbers may be a clock time
        return all(word.isdecimal() or word == "t" or DATE_WORD.fullmatch(word) for word in words)
    return bool(DATE_SIGN.search(" ".join(words))) and all(map(DATE_WORD.fullmatch, words))


def _dated_by_number(photos: Mapping[Path, Folders], times: Mapping[Path, datetime]) -> set[Parts]:
    """The folders whose numbers are dates, months, weeks or days, and not traps 1, 2, 3.

    That is so if each number in their parent folder fits the dates of all the photos under it.
    """
    inside: dict[Parts, set[tuple[str, date]]] = {}
    for path, (above, below) in photos.items():
        parts = above + below
        for depth, name in enumerate(parts):
            if path in times and re.fullmatch(r"w?\d[-_.\d]*", key_of(name)):
                inside.setdefault(parts[:depth], set()).add((name, times[path].date()))
    dated: set[Parts] = set()
    for parent, own in sorted(inside.items()):
        numbered = {(name, day) for name, day in own if NUMBERED.fullmatch(key_of(name))}
        spelled = {(name, day) for name, day in own - numbered if not _is_date(name)}
        if all("".join(_words(name)) in map(day.strftime, DATE_DIGITS) for name, day in spelled):
            dated |= {(*parent, name) for name, _ in spelled}
        outer = parent[-1] if parent else ""
        in_date = parent in dated or _is_date(outer)
        if numbered and not times_in_name(outer) and _are_periods(numbered, in_date):
            dated |= {(*parent, name) for name, _ in numbered}
    return dated


def _are_periods(numbered: set[tuple[str, date]], in_date: bool) -> bool:
    """A lone ``6`` with photos of June may as well be trap 6; ``06`` or ``2026/6`` is the month."""
    names = {key_of(name) for name, _ in numbered}
    pairs = [(int(key_of(name).lstrip("w")), day) for name, day in numbered]
    telling = in_date or len(names) > 1 or min(names)[0] in "0w"
    return telling and (
        all(number == day.month for number, day in pairs)
        or all(number == day.isocalendar().week for number, day in pairs)
        or (in_date and all(number == day.day for number, day in pairs))
    )
