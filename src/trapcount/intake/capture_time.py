"""When a photo was taken: from EXIF or its name, and never by a guess."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path, PurePath

from trapcount.core.choices import TimeSource
from trapcount.core.errors import PhotoError, TrapcountError
from trapcount.core.photos import Photo

EARLIEST = datetime(2005, 1, 1)
"""A camera that lost its clock starts at 1970, 1980 or 2000."""
_CLOCK = r"(?:(?:\sat\s|[-_T ]*)(?P<H>\d\d?(?=[-_.:h])|\d\d)[-_.:h]?(?P<M>\d\d)(?:[-_.:m]?(?P<S>\d\d)(?:\d{3})?)?(?:\s?(?P<half>[AP])M)?)?(?!\d)"  # noqa: E501
_NAME_PATTERNS = [
    re.compile(rf"(?<!\d)(?={date}{_CLOCK})", re.IGNORECASE)
    for date in (
        r"(?P<y>\d{4})(?P<gap>[-_.]?)(?P<m>\d\d)(?P=gap)(?P<d>\d\d)",
        r"(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)(?=[-_T]?\d{6}(?!\d))",
        r"(?P<d>\d\d)(?P<gap>[-_.])(?P<m>\d\d)(?P=gap)(?P<y>20\d\d)",
        r"(?P<m>\d\d)(?P<gap>[-_])(?P<d>\d\d)(?P=gap)(?P<y>20\d\d)",
    )
]


class UnknownTime(TrapcountError):
    """A photo's time is missing, impossible or ambiguous."""

    def __init__(self, cause: str, remedy: str = ": give --time") -> None:
        super().__init__(cause + remedy)
        self.cause = cause


class Undated(UnknownTime):
    """A photo says nothing of its time."""


def _possible(time: datetime) -> bool:
    return EARLIEST <= time.replace(tzinfo=None) <= datetime.now() + timedelta(days=2)


def times_in_name(name: str) -> set[datetime]:
    """Every real time that a name can be read as. A day without a clock time is at noon."""
    times, clocked = set(), set()
    for found in (found for pattern in _NAME_PATTERNS for found in pattern.finditer(name)):
        with suppress(ValueError):
            year = int(found["y"]) + 2000 * (len(found["y"]) == 2)
            day = datetime(year, int(found["m"]), int(found["d"]), 12)
            times.add(day)
            hour = int(found["H"] or "")
            hour = hour % 12 + 12 * (found["half"].upper() == "P") if found["half"] else hour
            clocked.add(day.replace(hour=hour, minute=int(found["M"]), second=int(found["S"] or 0)))
    return set(filter(_possible, clocked)) or set(filter(_possible, times)) or clocked


def time_in_exif(file: Path | bytes) -> datetime | None:
    try:
        stamp, offset = Photo(file).exif_time
        time = datetime(*map(int, re.findall(r"\d+", stamp)[:6]))  # type: ignore[arg-type]
    except (PhotoError, ValueError, TypeError, OverflowError):
        return None
    # An offset that cannot be read leaves the wall clock, which is what the store keeps.
    if found := re.fullmatch(r"(?:UTC|GMT)? ?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?", offset):
        shift = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return time.replace(tzinfo=timezone(-shift if found[1] == "-" else shift))
    return time


def capture_time(
    path: PurePath, source: TimeSource | None = None, content: bytes | None = None
) -> datetime:
    """Given the file's ``content``, only the name of ``path`` is used."""
    exif = None if source == "name" else time_in_exif(Path(path) if content is None else content)
    named = set() if source == "exif" else times_in_name(path.stem)
    stated = [time for time in (exif, *sorted(named)) if time]
    named = set(filter(_possible, named))
    if exif and _possible(exif):
        if named and all(
            abs(exif.replace(tzinfo=None) - time) > timedelta(days=1) for time in named
        ):
            raise UnknownTime(
                f"its EXIF says {exif:%Y-%m-%d} but its name says {min(named):%Y-%m-%d}",
                ": choose with --time-from",
            )
        return exif
    if len(named) == 1:
        return named.pop()
    if named:
        days = " or ".join(f"{time:%Y-%m-%d %H:%M}" for time in sorted(named))
        raise UnknownTime(f"its name could mean {days}", ": put the year first, or give --time")
    if stated:
        future = ", in the future" * (stated[0].replace(tzinfo=None) > EARLIEST)
        raise UnknownTime(f"it is dated {stated[0]:%Y-%m-%d}{future}, so the clock was wrong")
    raise Undated("it has no date in its EXIF or its name")
