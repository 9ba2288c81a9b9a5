"""How well the archive is keeping up, read from the crawler's own plan."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from config import BoardTarget
from storage import lock
from storage.database import DATABASE, Archive
from storage.losses import Ledger, Loss
from storage.maintenance.file_shares import FileShare, file_shares
from storage.maintenance.followed import NamedThread, alert_errors, count_tombstones, export_errors, named_threads
from storage.media import media_bytes
from storage.queue import MediaHosts, StoredWatch, StoredWatches
from storage.read.lists import DAY, HOUR
from storage.search.opensearch import ClusterHealth, cluster_health
from storage.stats import RecentCoverage, measure_coverage
from storage.takedowns import scrub_warning

STALLED_AFTER = 120  # seconds without a heartbeat, after which a daemon is stalled


@dataclass(frozen=True, slots=True)
class BoardHealth:
    """The names of these fields, and of those below, are keys of `status --json`."""

    id: int
    supplier: str
    board: str
    mirrored_from: str | None  # the domain that issued it, for a board that is not our own capture
    watched: bool  # followed continuously by the daemon
    threads: int
    posts: int
    removed_threads: int  # taken down or hidden, and not counted in the two above
    removed_posts: int
    listed_at: float | None
    lag: float | None  # mean seconds from posting to capture, lately
    pace: float | None  # posts a second
    coverage_hour: RecentCoverage | None
    coverage_day: RecentCoverage | None
    files_hour: FileShare | None
    files_day: FileShare | None
    media_bytes: int  # of the files that this board was the first to have
    urgent: int  # threads that are due for a fetch
    urgent_since: float | None  # when the longest-waiting of them fell due
    backfill: int  # older threads that are fetched with what the budget leaves
    missing: int  # posts that are known to exist and not yet held
    errands: int  # list jobs still to do, such as the board archive; `status --json` has this name
    failing: bool  # the last fetch of its catalog failed
    error: str | None
    error_at: float | None

    @property
    def name(self) -> str:
        return f"{self.supplier}/{self.board}"


@dataclass(frozen=True, slots=True)
class HostHealth:
    host: str
    budget: str
    failures: int
    paused_until: float | None  # None unless it is paused now
    told_to_wait: bool
    error: str | None
    error_at: float | None


@dataclass(frozen=True, slots=True)
class MediaQueue:
    host: str
    queued: int
    given_up: int
    waiting_since: float | None  # when the longest-waiting job fell due
    demand: float | None  # requests a second that the files of new posts need, if a daemon has lately measured it
    budget: float | None
    shortfall: str | None  # a warning, if the budget is too small for them


@dataclass(frozen=True, slots=True)
class LossHealth:
    cause: str
    source: str  # a board, a host or a watch
    unit: str  # what is counted: "file", "post", "thread" and so on
    count: int
    example: str
    reported_at: float
    asked_for: bool
    needs_operator: bool
    message: str

    @classmethod
    def of(cls, loss: Loss) -> LossHealth:
        wording = loss.cause.value
        figures = loss.source, wording.unit, loss.count, loss.example, loss.reported_at
        return cls(loss.cause.key, *figures, wording.asked_for, wording.needs_operator, str(loss))


@dataclass(frozen=True, slots=True)
class DaemonHealth:
    state: Literal["running", "stalled", "stopped"]
    heartbeat: float | None
    holder: str | None  # whoever is crawling, which may be a single `scrape`
    has_run: bool  # ever, on this archive


@dataclass(frozen=True, slots=True)
class Health:
    now: float
    daemon: DaemonHealth
    boards: list[BoardHealth]
    hosts: list[HostHealth]
    media: list[MediaQueue]
    losses: list[LossHealth]
    disk: str | None  # what low disk space has paused
    mirror_errors: dict[str, str]
    takedown: str | None  # a warning, if erased bytes may still be on the disk
    search_cluster: ClusterHealth | None
    database_bytes: int
    log_bytes: int  # of the database's write-ahead log
    named_threads: list[NamedThread]
    export_errors: dict[str, str]
    alert_errors: list[str]
    media_bytes: int
    max_media_size: int | None


def measure_health(archive: Archive, now: float) -> Health:
    with archive.snapshot():
        return Health(
            now=now,
            daemon=_daemon(archive, now),
            boards=board_health(archive, now),
            hosts=_hosts(archive, now),
            media=_media_queues(archive, now),
            losses=[LossHealth.of(loss) for loss in Ledger(archive).totals()],
            disk=archive.state.disk_shortage.get(),
            mirror_errors=_mirror_errors(archive),
            takedown=scrub_warning(archive),
            search_cluster=cluster_health(archive),
            database_bytes=(archive.folder / DATABASE).stat().st_size,
            log_bytes=log.stat().st_size if (log := archive.folder / f"{DATABASE}-wal").exists() else 0,
            named_threads=named_threads(archive),
            export_errors=export_errors(archive),
            alert_errors=alert_errors(archive),
            media_bytes=sum(media_bytes(archive).values()),
            max_media_size=archive.config.max_media_size,
        )


def board_health(archive: Archive, now: float) -> list[BoardHealth]:
    """Every board that holds posts or is being crawled, by name."""
    watched = set(archive.state.watched_boards.get() or ())
    rows = archive.all(
        """SELECT b.id, b.supplier, b.name, b.authority, l.listed_at, l.lag, l.pace, l.failures, l.error, l.error_at,
            l.board_id IS NOT NULL OR k.board_id IS NOT NULL AS crawled, k.whole, k.urgent, k.urgent_since, k.backfill,
            k.missing, e.errands, (SELECT count(*) FROM threads WHERE board_id = b.id) AS threads,
            (SELECT sum(posts) FROM activity WHERE board_id = b.id) AS posts
        FROM boards b LEFT JOIN listings l ON l.board_id = b.id
        LEFT JOIN (
            SELECT board_id, max(watch_board_id IS board_id) AS whole, sum(tier = 0 AND due <= ?1) AS urgent,
                min(nullif(max(due, since), 0)) FILTER (WHERE tier = 0 AND due <= ?1) AS urgent_since,
                sum(tier = 1) AS backfill, sum(max(missing, 0)) FILTER (WHERE tier IN (0, 1)) AS missing
            FROM tracks GROUP BY board_id
        ) k ON k.board_id = b.id
        LEFT JOIN (SELECT board_id, count(*) AS errands FROM errands GROUP BY board_id) e ON e.board_id = b.id
        ORDER BY b.supplier, b.name, b.authority""",
        now,
    )
    files_hour, files_day, sizes = (
        file_shares(archive, now - HOUR),
        file_shares(archive, now - DAY),
        media_bytes(archive),
    )
    found, (removed_threads, removed_posts) = [], count_tombstones(archive)
    stored = [row for row in StoredWatches(archive).active() if not row.is_thread]
    for row in rows:
        id = row["id"]
        if not (row["crawled"] or row["threads"] or row["posts"] or id in watched):
            continue
        filters = _filters_of(archive, stored, row["supplier"], row["name"])
        never_found = row["listed_at"] is None and not row["threads"] and (row["error_at"] or now) < now - HOUR
        if never_found and not filters and id not in watched:  # a name that was mistyped once
            continue
        # Where every watch skips threads on purpose, gaps in the numbers mean nothing.
        filtered = bool(filters) and all(filters)
        whole = (row["whole"] or id in watched) and not filtered
        found.append(
            BoardHealth(
                id=id,
                supplier=row["supplier"],
                board=row["name"],
                mirrored_from=row["authority"].partition(",")[0] or None,
                watched=id in watched,
                threads=row["threads"] - removed_threads.get(id, 0),
                posts=(row["posts"] or 0) - removed_posts.get(id, 0),
                removed_threads=removed_threads.get(id, 0),
                removed_posts=removed_posts.get(id, 0),
                listed_at=row["listed_at"],
                lag=row["lag"],
                pace=row["pace"],
                coverage_hour=measure_coverage(archive, id, now - HOUR) if whole else None,
                coverage_day=measure_coverage(archive, id, now - DAY) if whole else None,
                files_hour=files_hour.get(id),
                files_day=files_day.get(id),
                media_bytes=sizes.get(id, 0),
                urgent=row["urgent"] or 0,
                urgent_since=row["urgent_since"],
                backfill=row["backfill"] or 0,
                missing=row["missing"] or 0,
                errands=row["errands"] or 0,
                failing=bool(row["failures"]),
                error=row["error"],
                error_at=row["error_at"],
            )
        )
    return found


def _filters_of(archive: Archive, stored: list[StoredWatch], supplier: str, board: str) -> list[bool]:
    """For each watch of a board, whether it has a filter."""
    names = {BoardTarget(supplier, board), BoardTarget(supplier, None)}
    configured = (watch for watch in archive.config.watches if names.intersection(watch.targets))
    options = (row.options for row in stored if row.target in map(str, names))
    return [*(bool(w.include or w.exclude) for w in configured), *("include" in o or "exclude" in o for o in options)]


def _daemon(archive: Archive, now: float) -> DaemonHealth:
    heartbeat = archive.state.heartbeat.get()
    holder = lock.holder(archive.folder)
    has_run = bool(archive.state.daemon_has_run.get() or archive.state.watched_boards.get())  # format 1 has only this
    if not (holder and holder.startswith(lock.DAEMON)):
        return DaemonHealth("stopped", heartbeat, holder, has_run)
    return DaemonHealth(
        "running" if heartbeat and now - heartbeat < STALLED_AFTER else "stalled", heartbeat, holder, True
    )


def _hosts(archive: Archive, now: float) -> list[HostHealth]:
    rows = archive.all(
        """SELECT host, budget, failures, iif(paused_until > ?, paused_until, NULL), told_to_wait, error, error_at
        FROM hosts ORDER BY host, budget""",
        now,
    )
    return [
        HostHealth(host, budget, failures, until, bool(until and told), error, error_at)
        for host, budget, failures, until, told, error, error_at in rows
    ]


def _media_queues(archive: Archive, now: float) -> list[MediaQueue]:
    rows = archive.all("SELECT host, count(due), count(*) - count(due), min(due) FROM media_jobs GROUP BY host")
    queues = []
    for host, queued, given_up, oldest in rows:
        learnt, since = MediaHosts(archive).get(host), oldest if queued and oldest <= now else None
        if now - learnt.measured_at < STALLED_AFTER:
            queues.append(MediaQueue(host, queued, given_up, since, learnt.demand, learnt.budget, learnt.shortfall))
        else:
            queues.append(MediaQueue(host, queued, given_up, since, None, None, None))
    return queues


def _mirror_errors(archive: Archive) -> dict[str, str]:
    """The errors of the configured peers. Any other is never pulled again, so its error would never clear."""
    followed = {mirror.domain for mirror in archive.config.mirrors}
    errors = archive.state.mirror_errors()
    return {domain: errors[domain] for domain in errors if domain in followed or not archive.config.file}
