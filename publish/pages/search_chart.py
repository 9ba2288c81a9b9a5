"""The chart of a search's matches over time."""

from __future__ import annotations

from typing import NamedTuple

from storage.read import PostSearch
from storage.stats import Unit, timeline

MOST_BARS = 120
HEIGHT = 40
SECONDS = 0.2
CSV_POSTS = 10_000  # the most that /search.csv gives


class Bar(NamedTuple):
    period: str
    posts: int
    height: float


class SearchChart(NamedTuple):
    unit: Unit
    bars: list[Bar]
    is_complete: bool
    csv_posts: int = CSV_POSTS


def search_chart(search: PostSearch) -> SearchChart:
    unit, counts, is_complete = timeline(search, MOST_BARS, SECONDS)
    peak = max((count for _, count in counts), default=0)
    bars = [Bar(period.name, count, count and round(max(HEIGHT * count / peak, 1), 1)) for period, count in counts]
    return SearchChart(unit, bars, is_complete)
