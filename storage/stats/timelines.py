"""A search's matches over time, for a chart."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, get_args

from storage.errors import QueryInterrupted
from storage.read import HOUR, PostSearch, Selection
from storage.read.visibility import Visibility
from storage.stats.held_board import held_boards
from storage.stats.matches import matches_by_hour
from storage.stats.periods import Period, Unit, period_of, periods


class Timeline(NamedTuple):
    unit: Unit
    counts: list[tuple[Period, int]]  # of all boards together
    is_complete: bool  # otherwise time ran out, and it begins later than the first match


def timeline(search: PostSearch, most_periods: int, seconds: float) -> Timeline:
    """Count by the shortest unit that needs no more than `most_periods`, or else by month."""
    hours, is_complete = Counter[int](), False
    if search.plain_scope():
        boards = held_boards(search.archive, Visibility(search.archive))
        for counts in matches_by_hour(search.archive, Selection(query=search.query), boards).values():
            hours.update(counts)
        is_complete = True
    else:
        with suppress(QueryInterrupted):
            for hit in search.hits(seconds=seconds):
                hours[hit.time // HOUR] += 1
            is_complete = True
    if not hours:
        return Timeline("day", [], is_complete)
    first, last = min(hours), max(hours)
    fitting = (unit for unit in get_args(Unit) if not any(islice(periods(first, last, unit), most_periods, None)))
    unit: Unit = next(fitting, "month")
    totals = dict.fromkeys(periods(first, last, unit), 0)
    for hour, count in hours.items():
        totals[period_of(hour, unit)] += count
    return Timeline(unit, list(totals.items()), is_complete)
