"""Months and days, in UTC, by the names that paths give them."""

from __future__ import annotations

import calendar
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from storage.read import DAY, HOUR, ThreadLists
from storage.rows import Board

_TWO_DIGITS = [f"{number:02}" for number in range(60)]
_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_SECOND = 253_402_300_799  # of the year 9999


def to_datetime(time: float) -> datetime:
    """Convert a Unix time, clamped to the years 1970 to 9999."""
    return _EPOCH + timedelta(seconds=int(min(max(time, 0), _LAST_SECOND)))


def format_time(time: float) -> str:
    hour, seconds = divmod(0 if time < 0 else _LAST_SECOND if time > _LAST_SECOND else int(time), HOUR)
    return f"{_format_hour(hour)}:{_TWO_DIGITS[seconds // 60]}:{_TWO_DIGITS[seconds % 60]}"


@lru_cache(maxsize=256)
def _format_hour(hour: int) -> str:
    """`strftime` is too slow to call for each post."""
    return f"{to_datetime(hour * HOUR):%Y-%m-%d %H}"


class Period(NamedTuple):
    name: str  # YYYY-MM or YYYY-MM-DD
    title: str
    start: int
    end: int


def month_of(time: int) -> Period:
    return _month_of_day(time // DAY)


@lru_cache(maxsize=256)
def _month_of_day(day: int) -> Period:
    first = to_datetime(day * DAY).replace(day=1, hour=0, minute=0, second=0)
    start, days = int(first.timestamp()), calendar.monthrange(first.year, first.month)[1]
    return Period(f"{first:%Y-%m}", f"{first:%B %Y}", start, start + days * DAY)


def day_of(time: int) -> Period:
    return _day_from(time - time % DAY)


@lru_cache(maxsize=256)
def _day_from(start: int) -> Period:
    date = to_datetime(start)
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


def months_of(lists: ThreadLists, board: Board) -> Iterator[tuple[Period, int]]:
    """Yield each month in which threads of a board began, with their number."""
    threads, start = lists.of_board(board), 0
    while (time := threads.first_start_from(start)) is not None and time <= _LAST_SECOND:
        month = month_of(time)
        yield month, threads.count_between(month.start, month.end)
        start = month.end
