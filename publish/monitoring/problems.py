"""What an operator should hear about, judged from the archive's health."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from storage.maintenance import MEDIA_FULL, BoardHealth, Health

# Seconds after which a wait means that the crawler is behind.
URGENT_THREAD = 10 * 60
WATCHED_BOARD = 20 * 60
MEDIA_JOB = 6 * 3600

RECENT_LOSS = 3600  # seconds for which a loss is a warning

_BOARDS_NAMED = 5
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


@dataclass(frozen=True, slots=True)
class Alert:
    kind: str
    message: str
    failing: bool  # the daemon is dead or behind; otherwise it is coping by itself so far


def span(seconds: float) -> str:
    """A duration in one rounded unit, such as "3 min"."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("s", 1))
    return f"{max(seconds, 0) / size:.0f} {unit}"


def alerts(health: Health) -> list[Alert]:
    found = [*_daemon(health), *_hosts(health), *_losses(health)]
    if health.disk and health.daemon.state != "stopped":  # a full disk also silences the heartbeat
        found.insert(0, Alert("disk", health.disk, True))
    elif health.max_media_size is not None and health.media_bytes >= health.max_media_size:
        found.append(Alert("disk", MEDIA_FULL, True))
    if health.daemon.state == "running":  # otherwise everything is overdue, for the one reason already given
        found += [*_listings(health), *_threads(health), *_media(health)]
    found += [Alert("mirror", f"mirror {domain}: {error}", False) for domain, error in health.mirror_errors.items()]
    found += [Alert("export", f"export to {path}: {error}", False) for path, error in health.export_errors.items()]
    found += [Alert("alert", error, False) for error in health.alert_errors]
    if (cluster := health.search_cluster) and not cluster.in_use:
        behind = f"OpenSearch is {cluster.behind:,} posts behind, so searches go to SQLite"
        found.append(Alert("search", f"{behind}: {cluster.error or '`run` or `verify --repair` sends them'}", False))
    if health.takedown:
        found.append(Alert("takedown", health.takedown, False))
    return sorted(found, key=lambda alert: not alert.failing)


def _daemon(health: Health) -> Iterator[Alert]:
    silence = span(health.now - (health.daemon.heartbeat or health.now))
    if health.daemon.state == "stalled":
        yield Alert("daemon", f"the daemon has made no progress for {silence}: read its log, and restart it", True)
    elif health.daemon.state == "stopped":
        yield Alert("daemon", "the daemon is not running: start it with `chanvault run`", True)


def _hosts(health: Health) -> Iterator[Alert]:
    for host in health.hosts:
        if host.paused_until:
            asked = ", as the site asked" if host.told_to_wait else ""
            pause = f"paused for another {span(host.paused_until - health.now)}{asked}"
            yield Alert("host", f"{host.host} ({host.budget}) is {pause}: {host.error or 'no reason given'}", False)


def _losses(health: Health) -> Iterator[Alert]:
    for loss in health.losses:
        if not loss.asked_for and health.now - loss.reported_at < RECENT_LOSS:
            yield Alert("loss", loss.message, loss.needs_operator)


def _listings(health: Health) -> Iterator[Alert]:
    def is_stale(board: BoardHealth) -> bool:
        return health.now - board.listed_at > WATCHED_BOARD if board.listed_at else board.failing

    stale = [board for board in health.boards if board.watched and is_stale(board)]
    if failing := [board for board in stale if board.failing]:
        yield Alert("listings", f"cannot list {_names(failing)}: {failing[0].error}", True)
    if overdue := [board for board in stale if not board.failing]:
        longest = span(health.now - min(board.listed_at or health.now for board in overdue))
        yield Alert("listings", f"no look at {_names(overdue)} for up to {longest}: {_cause(health, 'pages')}", True)


def _threads(health: Health) -> Iterator[Alert]:
    waits = {board: health.now - board.urgent_since for board in health.boards if board.watched and board.urgent_since}
    if late := [board for board, wait in waits.items() if wait > URGENT_THREAD]:
        waiting = f"threads of {_names(late)} have waited up to {span(max(waits.values()))} for a fetch"
        yield Alert("threads", f"{waiting}: {_cause(health, 'pages')}", True)


def _media(health: Health) -> Iterator[Alert]:
    for queue in health.media:
        if queue.shortfall and queue.queued:
            yield Alert("media", queue.shortfall, True)
        elif queue.waiting_since is not None and (wait := health.now - queue.waiting_since) > MEDIA_JOB:
            waiting = f"the oldest of {queue.queued:,} files from {queue.host} has waited {span(wait)}"
            is_paused = health.disk or any(host.paused_until and host.host == queue.host for host in health.hosts)
            if (spare := (queue.budget or 0) - (queue.demand or 0)) > 0 and not is_paused:
                yield Alert("media", f"{waiting}: at this pace the backlog takes {span(queue.queued / spare)}", False)
            else:
                yield Alert("media", f"{waiting}: {_cause(health, 'media')}", True)


def _cause(health: Health, budget: str) -> str:
    if health.disk:
        return "max_media_size is reached" if health.disk == MEDIA_FULL else "the disk is short of space"
    if any(host.paused_until and host.budget == budget for host in health.hosts):
        return "a host is paused"
    remedy = 'set media = "thumbs" or "none" on busy boards' if budget == "media" else "watch fewer boards"
    return f"the watches ask for more than the request budget can keep up with; {remedy}"


def _names(boards: Sequence[BoardHealth]) -> str:
    names = ", ".join(board.name for board in boards[:_BOARDS_NAMED])
    return f"{names} and {len(boards) - _BOARDS_NAMED} more" if len(boards) > _BOARDS_NAMED else names
