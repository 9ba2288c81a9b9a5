"""The archive's health in Prometheus's text format. It comes from the database, so any process can serve it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from publish.monitoring.problems import alerts
from storage.database import Archive
from storage.maintenance import BoardHealth, Health, HostHealth, LossHealth, MediaQueue, measure_health

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

T = TypeVar("T")
Gauges = dict[str, tuple[str, Callable[[T], float | None]]]  # by name: help, and the value or None if it is unknown

_ARCHIVE: Gauges[Health] = {
    "daemon_up": ("Whether the daemon is running and making progress", lambda h: h.daemon.state == "running"),
    "heartbeat_timestamp_seconds": ("When the daemon last made progress", lambda h: h.daemon.heartbeat),
    "healthy": ("Whether `status --check` would pass", lambda h: not any(alert.failing for alert in alerts(h))),
    "disk_paused": ("Whether low disk space is pausing media or everything", lambda h: bool(h.disk)),
    "mirrors_failing": ("Mirrors whose last pull failed", lambda h: len(h.mirror_errors)),
    "database_bytes": ("Size of the database file", lambda h: h.database_bytes),
    "media_bytes": ("Size of the stored files and thumbnails", lambda h: h.media_bytes),
}
_BOARDS: Gauges[BoardHealth] = {
    "threads": ("Threads held, less those that are removed or hidden", lambda b: b.threads),
    "posts": ("Posts held, less those that are removed or hidden", lambda b: b.posts),
    "removed_threads": ("Threads that are removed or hidden", lambda b: b.removed_threads),
    "removed_posts": ("Posts that are removed or hidden", lambda b: b.removed_posts),
    "board_watched": ("Whether the daemon follows the board continuously", lambda b: b.watched),
    "board_listed_timestamp_seconds": ("When the board was last listed", lambda b: b.listed_at),
    "board_failing": ("Whether the last fetch of the board's catalog failed", lambda b: b.failing),
    "board_lag_seconds": ("Mean time from posting to capture, lately", lambda b: b.lag),
    "board_posts_per_second": ("The board's pace", lambda b: b.pace),
    "board_hour_coverage_ratio": (
        "Share of the last hour's post numbers that are held",
        lambda b: b.coverage_hour.share if b.coverage_hour else None,
    ),
    "board_day_coverage_ratio": (
        "Share of the last day's post numbers that are held",
        lambda b: b.coverage_day.share if b.coverage_day else None,
    ),
    "board_hour_files_ratio": (
        "Share of the wanted files of the last hour's posts that are held",
        lambda b: b.files_hour.share if b.files_hour else None,
    ),
    "board_day_files_ratio": (
        "Share of the wanted files of the last day's posts that are held",
        lambda b: b.files_day.share if b.files_day else None,
    ),
    "board_media_bytes": ("Size of the files that the board was the first to have", lambda b: b.media_bytes),
    "board_urgent_threads": ("Threads that are due for a fetch", lambda b: b.urgent),
    "board_backfill_threads": ("Older threads still to fetch", lambda b: b.backfill),
    "board_missing_posts": ("Posts that are known to exist and not yet held", lambda b: b.missing),
}
_HOSTS: Gauges[HostHealth] = {
    "host_paused": ("Whether requests to the host are paused", lambda h: h.paused_until is not None),
    "host_failures": ("Requests that have failed in a row", lambda h: h.failures),
}
_MEDIA: Gauges[MediaQueue] = {
    "media_queued_files": ("Files and thumbnails still to fetch", lambda q: q.queued),
    "media_given_up_files": ("Files and thumbnails that could not be fetched", lambda q: q.given_up),
    "media_oldest_timestamp_seconds": ("When the longest-waiting file fell due", lambda q: q.waiting_since),
    "media_needed_requests_per_second": ("What the files of new posts need", lambda q: q.demand),
    "media_allowed_requests_per_second": ("The host's budget for files", lambda q: q.budget),
}
_LOSSES: Gauges[LossHealth] = {
    "lost": ("What was wanted and not kept, in the last 30 days", lambda s: None if s.asked_for else s.count),
    "skipped": ("What the settings left out, in the last 30 days", lambda s: s.count if s.asked_for else None),
    "loss_timestamp_seconds": ("When the latest of them was reported", lambda s: s.reported_at),
}


def _families(gauges: Gauges[T], subjects: Iterable[T], labels: Sequence[str] = ()) -> Iterator[GaugeMetricFamily]:
    """One metric for each gauge. A label's value is the subject's attribute of the same name."""
    for name, (description, read) in gauges.items():
        family = GaugeMetricFamily(f"chanvault_{name}", description, labels=labels)
        for subject in subjects:
            if (value := read(subject)) is not None:
                family.add_metric([getattr(subject, label) or "" for label in labels], float(value))
        yield family


@dataclass
class _Collector:
    health: Health

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _families(_ARCHIVE, [self.health])
        yield from _families(_BOARDS, self.health.boards, ("supplier", "board", "mirrored_from"))
        yield from _families(_HOSTS, self.health.hosts, ("host", "budget"))
        yield from _families(_MEDIA, self.health.media, ("host",))
        yield from _families(_LOSSES, self.health.losses, ("cause", "source", "unit"))


def render(archive: Archive, now: float) -> bytes:
    return generate_latest(_Collector(measure_health(archive, now)))
