"""The periods that posts are counted by. All are in UTC, and are given in hours since 1970."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

Unit = Literal["hour", "day", "week", "month"]

_EPOCH = date(1970, 1, 1)
_FIRST_MONDAY = 4 * 24
_LENGTHS = {"hour": 1, "day": 24, "week": 7 * 24}


class Period(NamedTuple):
    name: str  # 2026-01-31T13:00, 2026-01-31 or 2026-01; a week has the date of its Monday
    start: int
    end: int  # the first hour of the next period


@lru_cache(maxsize=16_384)  # every board asks for the same periods
def period_of(hour: int, unit: Unit) -> Period:
    if unit == "month":
        first = _date(hour).replace(day=1)
        following = (first + timedelta(31)).replace(day=1)
        return Period(first.isoformat()[:7], (first - _EPOCH).days * 24, (following - _EPOCH).days * 24)
    start = hour - (hour - _FIRST_MONDAY) % _LENGTHS[unit]
    name = _date(start).isoformat()
    return Period(f"{name}T{start % 24:02}:00" if unit == "hour" else name, start, start + _LENGTHS[unit])


def periods(first_hour: int, last_hour: int, unit: Unit) -> Iterator[Period]:
    """Yield every period from the one with the first hour to the one with the last."""
    while first_hour <= last_hour:
        yield (period := period_of(first_hour, unit))
        first_hour = period.end


def split_hours(hours: Sequence[int], unit: Unit) -> Iterator[tuple[Period, slice]]:
    """Yield each period that has any of these sorted hours, and where in the list they are."""
    start = 0
    while start < len(hours):
        period = period_of(hours[start], unit)
        end = bisect_left(hours, period.end, start)
        yield period, slice(start, end)
        start = end


def _date(hour: int) -> date:
    return _EPOCH + timedelta(hour // 24)
