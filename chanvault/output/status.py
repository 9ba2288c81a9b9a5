"""The archive's health, formatted for a terminal or as data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from chancore.printable import printable
from chanvault.output import counted
from chanvault.output.tables import table
from publish.monitoring.problems import RECENT_LOSS, Alert, span
from storage.maintenance import BoardHealth, Health
from storage.stats import RecentCoverage

_HEADINGS = ("board", "threads", "posts", "hour", "day", "lag", "looked", "backlog", "files/hour", "files/day", "size")
_UNKNOWN = "-"
_NAMED_THREADS_SHOWN = 10


def as_data(folder: Path, health: Health, alerts: Sequence[Alert]) -> dict[str, Any]:
    return {
        "archive": printable(str(folder)),
        "healthy": not any(alert.failing for alert in alerts),
        "warnings": [asdict(alert) for alert in alerts],
        "threads": sum(board.threads for board in health.boards),
        "posts": sum(board.posts for board in health.boards),
        **asdict(health),
    }


def warnings(alerts: Sequence[Alert]) -> list[str]:
    return [printable(f"{'problem' if alert.failing else 'warning'}: {alert.message}") for alert in alerts]


def overview(folder: Path, health: Health) -> list[str]:
    lines = [*_summary(folder, health), ""]
    if health.boards:
        lines += [*table([_HEADINGS, *(_row(board, health.now) for board in health.boards)]), ""]
    if health.named_threads:
        lines += [*_named_threads(health), ""]
    return [printable(line) for line in (*lines, *_losses(health), *_last_errors(health))]


def _summary(folder: Path, health: Health) -> Iterator[str]:
    posts, threads = sum(b.posts for b in health.boards), sum(b.threads for b in health.boards)
    yield f"archive  {folder}"
    yield f"holds    {counted(posts, 'post')} in {counted(threads, 'thread')}"
    posts, threads = sum(b.removed_posts for b in health.boards), sum(b.removed_threads for b in health.boards)
    if posts or threads:
        yield f"removed  {counted(posts, 'more post')} and {counted(threads, 'more thread')}, taken down or hidden"
    yield f"database {decimal(health.database_bytes + health.log_bytes)} (its log: {decimal(health.log_bytes)})"
    used = f" ({_floor(health.media_bytes, health.max_media_size)} of max_media_size)" if health.max_media_size else ""
    yield f"files    {decimal(health.media_bytes)}{used}"
    if cluster := health.search_cluster:
        yield f"search   OpenSearch index {cluster.index or 'not made yet'}, {counted(cluster.behind, 'post')} behind"
    daemon = health.daemon
    active = f", last active {span(health.now - daemon.heartbeat)} ago" if daemon.heartbeat else ""
    yield f"daemon   {daemon.state}{active}"
    if daemon.holder:
        yield f"crawler  {daemon.holder}"
    for queue in health.media:
        given_up = f", {queue.given_up:,} given up (`scrape --full` retries them)" if queue.given_up else ""
        yield f"media    {queue.host}: {queue.queued:,} queued{given_up}"


def _row(board: BoardHealth, now: float) -> tuple[str, ...]:
    return (
        f"{board.name} (from {board.mirrored_from})" if board.mirrored_from else board.name,
        f"{board.threads:,}",
        f"{board.posts:,}",
        _percent(board.coverage_hour),
        _percent(board.coverage_day),
        _UNKNOWN if board.lag is None else span(board.lag),
        f"{span(now - board.listed_at)} ago" if board.listed_at else _UNKNOWN,
        f"{board.urgent + board.backfill:,}",
        *(_floor(files.held, files.wanted) if files else _UNKNOWN for files in (board.files_hour, board.files_day)),
        decimal(board.media_bytes),
    )


def _named_threads(health: Health) -> Iterator[str]:
    rows = [("named thread", "posts", "looked", "")]
    for thread in sorted(health.named_threads, key=lambda thread: not thread.failing)[:_NAMED_THREADS_SHOWN]:
        looked = f"{span(health.now - thread.fetched_at)} ago" if thread.fetched_at else _UNKNOWN
        rows.append((thread.name, f"{thread.posts:,}", looked, "failing" if thread.failing else ""))
    yield from table(rows)
    if (more := len(health.named_threads) - _NAMED_THREADS_SHOWN) > 0:
        yield f"and {more:,} more: see `chanvault watch list`"


def _percent(coverage: RecentCoverage | None) -> str:
    return _floor(coverage.held, coverage.numbers) if coverage else _UNKNOWN


def _floor(held: int, whole: int) -> str:
    """A percentage, rounded down so that 100% means every one."""
    return f"{1000 * held // whole / 10:.1f}%"


def _losses(health: Health) -> Iterator[str]:
    """Recent losses are among the warnings."""
    for loss in health.losses:
        if loss.asked_for or health.now - loss.reported_at >= RECENT_LOSS:
            kind = "skipped" if loss.asked_for else "lost"
            yield f"{kind}, {span(health.now - loss.reported_at)} ago: {loss.message}"


def _last_errors(health: Health) -> Iterator[str]:
    for board in health.boards:
        if board.error:
            when = f", {span(health.now - board.error_at)} ago" if board.error_at else ""
            yield f"last error of {board.name}{when}: {board.error}"
