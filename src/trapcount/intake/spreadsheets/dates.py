"""Dates, weeks and clock times as people type them. What could mean two days is never guessed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dateutil.parser import parserinfo

from trapcount.core.choices import DateOrder

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
YEARS = range(1990, 2100)
NEW_YEAR_DAYS = 300
"""Dates with no year that go back by more than this have run into the next."""
NOON, END_OF_DAY = time(12), time(23, 59, 59)
EXCEL_START = datetime(1899, 12, 30)
ENGLISH = parserinfo()
FILLERS = {"st", "nd", "rd", "th", "of", "at", "年", "月", "日"}
CLOCK = re.compile(
    r"""(?:t|(?<![\d:])) (?P<hour>\d\d?)
    (?: [:h](?P<minute>\d\d) (?::(?P<second>\d\d)(?:[.,]\d+)?)? | (?=\s?[ap]\.?m) )
    \s? (?:(?P<half>[ap])\.?m\.?)? \s? (?P<utc>z|utc|gmt)?
    (?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)? $""",
    re.VERBOSE,
)
_WEEK = r"(?:week|wk|w|kw|cw)\.?[ _]?(?P<week>\d\d?)"
WEEKS = [
    re.compile(rf"(?P<year>\d{{4}})[-/, ]*{_WEEK}(?:-(?P<day>[1-7]))?"),
    re.compile(rf"{_WEEK}(?:[-/, ]+(?P<year>\d{{4}}))?"),
]
DATED_WEEK = re.compile(rf"{_WEEK}(?: ?\(|[-\u2013:, ]+)(?P<date>\D*\d.*?)\)?")
"""Such as ``Week 23 (1 Jun)``."""
WEEK_FROM = re.compile(
    r"(?:w/?[cb]|(?P<ends>w/e|(?:week|wk)[ _]end(?:ing)?)"
    r"|(?:week|wk)[ _](?:of|commencing|beginning|starting))[.:_ ]*(?P<date>.+)"
)
"""Such as ``w/c 1 June``."""
BARE_WEEKS = [
    re.compile(r"(?P<year>\d{4})[-/. ](?P<week>\d\d?)"),
    re.compile(r"(?P<week>\d\d?)[-/. ](?P<year>\d{4})"),
]


class When(NamedTuple):
    day: date
    clock: time | None = None
    is_week: bool = False
    """Then ``day`` is its Monday."""

    def at(self, default: time = NOON) -> datetime:
        return datetime.combine(self.day, default if self.clock is None else self.clock)


class Unclear(ValueError):
    """``text`` is no date, or could be several."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{text!r} {cause}")
        self.text = text


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def clock(text: str) -> time:
    """A cell that holds only a time of day: 9:30, 9.30, 0930, 9 or 2 pm."""
    plain = re.sub(r"^(\d\d?)\.?(\d\d)(?=$| ?[ap])", r"\1:\2", _plain(text))
    found = CLOCK.fullmatch(f"{plain}:00" if plain.isdecimal() else plain)
    with suppress(ValueError):
        if found:
            return _clock(found)
    raise Unclear(text, "is not a time of day: write 14:30")


def _clock(found: re.Match[str]) -> time:
    hour, minute, second, hours, minutes = (
        int(found[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "p")
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if found["sign"] == "-" else 1)
    zone = timezone(offset) if found["utc"] or found["sign"] else None
    if (hour, minute, second) == (24, 0, 0):
        return END_OF_DAY.replace(tzinfo=zone)
    return time(hour, minute, second, tzinfo=zone)


def readings(text: str, year: int | None = None) -> dict[DateOrder, When]:
    """What a text means in each order that it fits. ``year`` is for a date or week without one."""
    plain, at = _plain(text), None
    try:
        if re.fullmatch(r"[3-7]\d{4}(\.\d+)?", plain):  # a day's number in Excel
            exact = EXCEL_START + timedelta(minutes=round(float(plain) * 1440))
            plain = str(exact if "." in plain else exact.date())
        plain = re.sub(r"^(\d{8})[t_ ]?(\d\d)(\d\d)(\d\d)?(?!\d)", r"\1 \2:\3", plain)
        if found := CLOCK.search(plain):
            plain, at = plain[: found.start()], _clock(found)
    except ValueError:
        return {}
    days = _days(plain.strip(" ,"), year)
    return {order: when._replace(clock=at) for order, when in days.items()}


@lru_cache(maxsize=4096)
def _days(text: str, year: int | None) -> dict[DateOrder, When]:
    for week in filter(None, (pattern.fullmatch(text) for pattern in WEEKS)):
        weekday = week.groupdict().get("day")
        with suppress(ValueError):
            numbers = week["year"] or year or 0, week["week"], weekday or 1
            when = When(date.fromisocalendar(*map(int, numbers)), is_week=not weekday)
            return dict.fromkeys(ORDERS, when)
    if named := WEEK_FROM.fullmatch(text) or DATED_WEEK.fullmatch(text):
        days = _days(named["date"], year).items()
        return {order: one for order, when in days if (one := _week_by(named, when.day))}
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    words = re.findall(r"\d{1,9}|[^\W\d_]+", text)
    parts = [word for word in words if word not in FILLERS and ENGLISH.weekday(word) is None]
    orders = ORDERS
    if len(parts) == 2 and year and max(map(len, filter(str.isdecimal, parts)), default=0) <= 2:
        parts, orders = [*parts, str(year)], ("dmy", "mdy")
    if len(parts) != 3:
        return {}
    dotted = re.match(r"\d\d?\. ?\d\d?(\.|$)", text)  # Nobody who writes dots puts the month first.
    found = {
        order: When(day)
        for order in orders
        if not (dotted and order == "mdy") and (day := _day(**dict(zip(order, parts, strict=True))))
    }
    # A whole year first, or with the month's name, says nothing about the order of other dates.
    spelled = len(parts[0]) == 4 or not all(map(str.isdecimal, parts))
    if spelled and len(found) == 1:
        return dict.fromkeys(ORDERS, *found.values())
    return found


def _week_by(named: re.Match[str], day: date) -> When | None:
    """The week that most of the seven days lie in; or the numbered one, if the day bears it out."""
    if named.re is WEEK_FROM:
        days = [day + timedelta(-3 if named["ends"] else 3)]
    else:  # some begin their weeks on Sunday
        days = [d for d in (day, day + timedelta(1)) if d.isocalendar().week == int(named["week"])]
    return When(days[0] - timedelta(days[0].weekday()), is_week=True) if days else None


def spelled_weeks(texts: Sequence[str], are_weeks: bool = False) -> list[str]:
    """With ``2026-23`` and ``23/2026`` as ``2026-W23``, unless all could be months or winters."""
    bare = {t: found for t in texts for pattern in BARE_WEEKS if (found := pattern.fullmatch(t))}
    numbers = ((int(found["week"]), int(found["year"])) for found in bare.values())
    if are_weeks or any(week > 12 and week != (year + 1) % 100 for week, year in numbers):
        return [bare[t].expand(r"\g<year>-W\g<week>") if t in bare else t for t in texts]
    return list(texts)


def _day(d: str, m: str, y: str) -> date | None:
    with suppress(ValueError):
        year = int(y) + (len(y) == 2) * (1900 if int(y) >= 90 else 2000)
        day = date(year, ENGLISH.month(m) or int(m), int(d))
        # Two digits that would make a year to come are not the year.
        return day if year in YEARS and (len(y) == 4 or year <= date.today().year) else None
    return None


def is_date(text: str) -> bool:
    """With or without its year, but not a bare number that could be one."""
    bare = re.fullmatch(r"\d{1,7}|\d+[.,]\d+", text)
    if bare or len(text) >= 60:
        return False
    dated = DATED_WEEK.fullmatch(_plain(text))  # its number fits the date only in the right year
    return bool(readings(text, 2020) or (dated and readings(dated["date"], 2020)))


def read_all(
    texts: Iterable[tuple[str, int | None]], order: DateOrder | None, others: Iterable[str]
) -> dict[tuple[str, int | None], When]:
    """A column's dates, each with the year to assume, in the one order that all of them allow.

    ``others`` are further texts of the sheet. Any dates among them can settle the order.
    """
    meanings = {key: readings(*key) for key in dict.fromkeys(texts)}
    orders = {order} if order else set(ORDERS)
    for (text, year), meaning in meanings.items():
        if not meaning and not year and is_date(text):
            raise Unclear(text, "has no year, or a year that could be a day: give --year")
        if not meaning and DATED_WEEK.fullmatch(_plain(text)) and is_date(text):
            raise Unclear(text, f"has a date that is not in that week of {year}: write only one")
        if not meaning:
            raise Unclear(text, "is not a date: write 2026-06-01")
        orders &= meaning.keys()
        if not orders:
            raise Unclear(text, "is not a date like those above it")

    if any(len(set(meaning.values())) > 1 for meaning in meanings.values()):
        for text in dict.fromkeys(others):
            orders = orders & readings(text).keys() or orders

    def years(order: DateOrder) -> int:
        return len({meaning[order].day.year for meaning in meanings.values()})

    # 15/06/26 and 22/06/26 are a week apart, not the 26th of June in 2015 and in 2022.
    if "ymd" in orders and years("ymd") > min(map(years, orders)):
        orders.remove("ymd")
    for (text, _), meaning in meanings.items():
        if len({meaning[order] for order in orders}) > 1:
            doubt = (
                "has a year that could be a day"
                if "ymd" in orders
                else "could be day or month first"
            )
            raise Unclear(text, f"{doubt}: write 2026-06-01, or give --date-order")
    found = {key: meaning[min(orders)] for key, meaning in meanings.items()}
    yearless = (item for item in found.items() if item[0][1] and not readings(item[0][0]))
    for ((_, before), earlier), ((text, year), when) in pairwise(yearless):
        if year == before and (earlier.day - when.day).days > NEW_YEAR_DAYS:
            raise Unclear(text, f"seems to be in the year after {year}: write its year with it")
    return found
