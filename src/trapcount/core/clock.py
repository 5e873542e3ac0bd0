"""Times on a trap's wall clock, as whole seconds since 1970 with no zone.

What the scout's watch showed is what is stored, so that stating a trap's zone later moves nothing.
"""

from datetime import date, datetime, timedelta

MINUTE, HOUR, DAY = 60, 3600, 86_400
_EPOCH = datetime(1970, 1, 1)


def seconds_of(time: datetime) -> int:
    return (time.replace(tzinfo=None) - _EPOCH) // timedelta(seconds=1)


def time_at(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=round(seconds))


def date_at(seconds: float) -> date:
    return time_at(seconds).date()


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)
