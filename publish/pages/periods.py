"""Months and days, in UTC, by the names that paths give them."""

from __future__ import annotations

import calendar
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from time import gmtime, strftime
from typing import NamedTuple

from storage.read import DAY, ThreadLists

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_SECOND = 253_402_300_799  # of the year 9999


def to_datetime(time: float) -> datetime:
    """Convert a Unix time, clamped to the years 1970 to 9999."""
    return _EPOCH + timedelta(seconds=int(min(max(time, 0), _LAST_SECOND)))


def format_time(time: float) -> str:
    return strftime("%Y-%m-%d %H:%M:%S", gmtime(0 if time < 0 else _LAST_SECOND if time > _LAST_SECOND else time))


class Period(NamedTuple):
    name: str  # YYYY-MM or YYYY-MM-DD
    title: str
    start: int
    end: int


def month_of(time: int) -> Period:
    first = to_datetime(time).replace(day=1, hour=0, minute=0, second=0)
    start, days = int(first.timestamp()), calendar.monthrange(first.year, first.month)[1]
    return Period(f"{first:%Y-%m}", f"{first:%B %Y}", start, start + days * DAY)


def day_of(time: int) -> Period:
    date, start = to_datetime(time), time - time % DAY
    return Period(f"{date:%Y-%m-%d}", f"{date.day} {date:%B %Y}", start, start + DAY)


def parse(month: str, day: str | None = None) -> Period | None:
    try:
        time = int(datetime.fromisoformat(f"{month}-{day or '01'}T00:00Z").timestamp())
    except ValueError:
        return None
    return None if time < 0 else day_of(time) if day else month_of(time)


def with_posts(
    lists: ThreadLists, period_of: Callable[[int], Period], start: int = 0, end: int = _LAST_SECOND
) -> Iterator[tuple[Period, int]]:
    """Yield each period that has posts, with their number, skipping from one to the next by an index."""
    while (time := lists.next_active_hour(start)) is not None and time < end:
        period = period_of(time)
        yield period, lists.count_posts(period.start, period.end)
        start = period.end
