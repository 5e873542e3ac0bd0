"""Telling from their paths which photos may show one card."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from trapcount.core.errors import LabelError
from trapcount.labels.dataset import LabelledPhoto

Group = list[LabelledPhoto]

COPY = re.compile(r"([_-](jpe?g|png|tiff?|bmp|webp|heic))?\.rf\.[0-9a-z]+$| ?\(\d+\)$|[ -]+copy$")
"""What Roboflow and file managers add to the name of a copy."""
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
TIME = re.compile(
    rf"""
    (?: (?<!\d) (?: 20\d\d ([-_./]?) [01]\d \1 [0-3]\d | \d\d? ([-_.]) \d\d? \2 20\d\d )
        (?: [-_. t]? [0-2]\d ([-_.:h]?) [0-5]\d (?: \3 [0-5]\d \d{{0,3}} )? )? (?!\d)
      | (?<![a-z\d]) (?: (?:20\d\d[-_ ]?)? (?:week|wk|kw|day|visit) [-_ ]? \d+
                       | 20\d\d [-_]? w \d\d? | 20\d\d [-_] [01]\d (?=/) | 1\d{{9}} (?:\d{{3}})?
                       | (?:\d\d?[-_ ]?)? {MONTH} (?:[-_ ]?\d{{4}}|[-_ ]?\d\d?)? ) (?![a-z\d])
    )""",
    re.VERBOSE,
)
"""A date with or without its time, a numbered week or day, a month, or a Unix time."""
LARGEST_SHARE = 0.9
"""With more of the photos than this in one group, the rest are too few to validate on."""
PERIODS = 5


def groups(photos: Sequence[LabelledPhoto], pattern: str | None) -> tuple[str, list[Group]]:
    """The photos in groups that may show one card, and what they were grouped by."""

    def by(key: Callable[[Path], Hashable]) -> list[Group]:
        found = defaultdict(list)
        for photo in photos:
            found[key(photo.path)].append(photo)
        return list(found.values())

    if pattern is not None:
        return f"the pattern {pattern}", by(lambda path: matched(pattern, path))
    cards = {photo.path: photo.group for photo in photos if photo.group}
    if len(cards) == len(photos):
        return "card", by(cards.__getitem__)
    timeless = {photo.path: _timeless(photo.path) for photo in photos}

    def less(ending: str) -> list[Group]:
        return by(lambda path: re.sub(ending, "", timeless[path]))

    candidates = {
        "folder": less(r"/[^/]*$"),
        "name, less its date and numbers": less(r"(?<=[^/])_[_\d]*$"),
        "name, less its date and last part": less(r"(?<=[^/])_[^_/]*$"),
        "name, less its date": less("$"),
    }
    # Groups that are too large cost some training photos. Groups that are too small leak.
    fitting = [(name, found) for name, found in candidates.items() if _fits(found, len(photos))]
    if fitting:
        return min(fitting, key=lambda pair: len(pair[1]))
    originals = by(_original)
    if len(originals) >= 2 * PERIODS and len(candidates["name, less its date"]) < len(originals):
        return "time, since nothing tells the cards apart (see --group)", _periods(originals)
    return "photo", originals


def _original(path: Path) -> str:
    return COPY.sub("", (path.parent / path.stem).as_posix().lower())


def _timeless(path: Path) -> str:
    """The path with no dates or times, and with ``_`` between the words of each part."""
    *folders, name = (
        "_".join(re.findall(r"[^\W_]+", part)) for part in TIME.sub(" ", _original(path)).split("/")
    )
    return "/".join(["", *filter(None, folders), name])


def _fits(found: list[Group], photos: int) -> bool:
    if len(found) == photos or max(map(len, found)) > LARGEST_SHARE * photos:
        return False
    # Two groups that share no class are sorted by species, and one could not validate the other.
    classes = [{c for photo in group for c in photo.labels.classes.tolist()} for group in found]
    boxed = [numbers for numbers in classes if numbers]
    return len(boxed) > 2 or (len(boxed) == 2 and bool(boxed[0] & boxed[1]))


def _periods(originals: list[Group]) -> list[Group]:
    """One camera's series in runs, so that only the cards at a run's ends can be on both sides."""
    periods: list[Group] = [[] for _ in range(PERIODS)]
    for number, group in enumerate(sorted(originals, key=lambda group: group[0].path)):
        periods[number * PERIODS // len(originals)] += group
    return periods


def matched(pattern: str, path: Path) -> str:
    try:
        found = re.search(pattern, path.as_posix())
    except re.error as error:
        raise LabelError(f"--group {pattern} is not a regular expression: {error}.") from None
    if not found:
        raise LabelError(f"--group {pattern} does not match {path}.")
    return found[1 if found.groups() else 0]
