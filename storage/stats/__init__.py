"""Counts of posts by board and period, and how much of each period is held."""

from storage.stats.counts import PeriodCount, count_by_period, count_given
from storage.stats.periods import Unit
from storage.stats.recent_coverage import RecentCoverage, measure_coverage
from storage.stats.recording import note_picked, note_watching
from storage.stats.timelines import timeline

__all__ = [
    "PeriodCount",
    "RecentCoverage",
    "Unit",
    "count_by_period",
    "count_given",
    "measure_coverage",
    "note_picked",
    "note_watching",
    "timeline",
]
