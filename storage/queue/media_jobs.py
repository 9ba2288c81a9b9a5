"""The queue of files to fetch. `crawler.schedule.media_order` decides their tiers and ranks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import orjson

from chancore import Place
from config.file_rules import extension_of, kind_of
from storage.database import Archive, to_json
from storage.losses import Cause, Ledger
from storage.media import Kind
from storage.queue.hosts import host_of

COUNTING_PERIOD = 600  # seconds of posting that one row of `file_counts` covers
COUNTED_FOR = 2 * 86400  # seconds after posting
GONE = "its post is gone"  # the error of a job that was given up without a request


class Tier(IntEnum):
    NAMED = 0  # of a thread that the operator named
    NEW = 1
    BACKLOG = 2


class Priority(NamedTuple):
    tier: Tier = Tier.BACKLOG
    rank: float = 0  # the highest of a tier goes first


class Head(NamedTuple):
    """The first in line among a host's jobs of one tier and sort."""

    file_id: int
    kind: Kind
    is_video: bool
    tier: Tier
    rank: float


class MediaJob(NamedTuple):
    file_id: int
    kind: Kind
    supplier: str
    host: str
    urls: list[str]
    failures: int
    failover: bool
    is_video: bool
    max_size: int | None
    thread_id: int
    is_gone: bool  # its origin is known to have dropped the file, its post or its thread


_READY = "due IS NOT NULL AND NOT put_off"
_SORTS = (("thumb", 0), ("full", 0), ("full", 1))
_OF_THREAD = "file_id IN (SELECT f.id FROM posts p JOIN files f ON f.post_id = p.id WHERE p.thread_id = ?1)"


def _heads_query(index: str, condition: str) -> str:
    """One index seek for each tier and sort, so that the length of the queue costs nothing."""
    return " UNION ALL ".join(
        f"""SELECT * FROM (SELECT file_id, kind, is_video, tier, rank FROM media_jobs INDEXED BY {index}
        WHERE {condition} AND {_READY} AND tier = {tier.value} AND kind = '{kind}' AND is_video = {is_video}
        ORDER BY rank DESC LIMIT 1)"""
        for tier, (kind, is_video) in product(Tier, _SORTS)
    )


_HEADS = _heads_query("media_jobs_in_order", "host = ?1")
_HEADS_IN_PASS = _heads_query("media_jobs_in_pass", "host = ?1 AND pass = ?2")


@dataclass(frozen=True, slots=True)
class MediaJobs:
    archive: Archive
    in_pass: float | None = None  # the start of a pass over targets, which sees only the jobs that it adds or takes

    def add(
        self,
        file_id: int,
        kind: Kind,
        supplier: str,
        urls: Sequence[str],
        now: float,
        failover: bool = False,
        priority: Priority | None = None,
        max_size: int | None = None,
    ) -> None:
        """Queue a job, or start one afresh."""
        archive, (tier, rank) = self.archive, priority or Priority()
        is_video = kind == "full" and kind_of(extension_of(urls[0])) == "video"
        archive.run(
            f"""INSERT INTO media_jobs (file_id, kind, supplier, host, urls, due, failover, tier, rank, is_video,
                max_size, pass, board_id, period)
            SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, t.board_id,
                iif(p.time > ?6 - {COUNTED_FOR}, CAST(min(p.time, ?6) / {COUNTING_PERIOD} AS INTEGER), NULL)
            FROM files f JOIN posts p ON p.id = f.post_id JOIN threads t ON t.id = p.thread_id WHERE f.id = ?1
            ON CONFLICT DO UPDATE SET (supplier, host, urls, due, failover, tier, rank, max_size, pass) =
                (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?11, ?12), failures = 0, error = NULL, put_off = 0""",
            *(file_id, kind, supplier, host_of(urls[0]), to_json(list(urls)), now, failover),
            *(tier, rank, is_video, max_size, self.in_pass),
        )

    def renew(self, file_id: int, kind: Kind, url: str, named: bool, max_size: int | None) -> bool:
        """Bring a job up to date. False means that it must be added: it is new, has moved, or its post is back."""
        sql = "SELECT urls, error, tier, max_size, pass FROM media_jobs WHERE file_id = ? AND kind = ?"
        queued = self.archive.one(sql, file_id, kind)
        if not queued or url not in orjson.loads(queued["urls"]) or queued["error"] == GONE:
            return False
        wanted = Tier.NAMED if named else queued["tier"], max_size, self.in_pass or queued["pass"]
        if wanted != queued[2:]:
            sql = "UPDATE media_jobs SET (tier, max_size, pass) = (?, ?, ?) WHERE file_id = ? AND kind = ?"
            self.archive.run(sql, *wanted, file_id, kind)
        return True

    def heads(self, host: str, now: float) -> list[Head]:
        """The candidates for the host's next request. Jobs that were put off until now rejoin the order first."""
        archive, overdue = self.archive, "media_jobs INDEXED BY media_jobs_put_off"
        if archive.value(f"SELECT 1 FROM {overdue} WHERE put_off AND host = ? AND due <= ?", host, now):
            archive.run(f"UPDATE {overdue} SET put_off = 0 WHERE put_off AND host = ? AND due <= ?", host, now)
        rows = archive.all(_HEADS, host) if self.in_pass is None else archive.all(_HEADS_IN_PASS, host, self.in_pass)
        return [Head(id, kind, bool(is_video), Tier(tier), rank) for id, kind, is_video, tier, rank in rows]

    def get(self, file_id: int, kind: Kind) -> MediaJob | None:
        row = self.archive.one(
            """SELECT file_id, kind, j.supplier, host, urls, j.failures, j.failover, is_video, max_size, p.thread_id,
                f.deleted OR p.fate IS 'deleted' OR p.fate IS 'rolled off' OR t.state IN ('deleted', 'pruned', 'gone')
                OR EXISTS (
                    SELECT 1 FROM tracks k JOIN boards b ON b.id = k.board_id WHERE k.thread_id = t.id
                    AND k.board_id = t.board_id AND k.verdict IS NOT NULL AND b.has_archive IS NOT 1
                )
            FROM media_jobs j CROSS JOIN files f ON f.id = file_id CROSS JOIN posts p ON p.id = f.post_id
            CROSS JOIN threads t ON t.id = p.thread_id WHERE file_id = ? AND kind = ?""",
            *(file_id, kind),
        )
        return MediaJob(*row)._replace(urls=orjson.loads(row["urls"])) if row else None

    def newest_untried(self, host: str, now: float) -> MediaJob | None:
        """The last to be queued of the jobs that have not failed, videos aside."""
        row = self.archive.one(
            """SELECT file_id, kind FROM media_jobs INDEXED BY media_jobs_by_due
            WHERE host = ? AND due <= ? AND NOT failures AND NOT is_video ORDER BY due DESC LIMIT 1""",
            *(host, now),
        )
        return self.get(*row) if row else None

    def take_into_pass(self, board_ids: Collection[int], places: Collection[Place]) -> None:
        """Let this pass see the jobs that earlier crawls left for these boards and threads."""
        if board_ids:
            self.archive.run(
                """UPDATE media_jobs SET pass = ?1 WHERE board_id IN (SELECT value FROM json_each(?2))
                AND pass IS NOT ?1""",
                *(self.in_pass, to_json(list(board_ids))),
            )
        for place in places:
            at_place = (
                "SELECT thread_id FROM boards b CROSS JOIN hops h ON h.board_id = b.id WHERE name = ? AND number = ?"
            )
            for thread_id in self.archive.column(at_place, *place):
                self.archive.run(f"UPDATE media_jobs SET pass = ?2 WHERE {_OF_THREAD}", thread_id, self.in_pass)

    def raise_rank(self, thread_id: int, by: float) -> None:
        """Add to the rank of a thread's jobs, once: `by` must be more than any other rank."""
        self.archive.run(f"UPDATE media_jobs SET rank = rank + ?2 WHERE {_OF_THREAD} AND rank < ?2", thread_id, by)

    def move_to_backlog(self, host: str, below_rank: float) -> None:
        for kind, is_video in _SORTS:
            self.archive.run(
                f"""UPDATE media_jobs INDEXED BY media_jobs_in_order SET tier = ? WHERE host = ? AND tier = ?
                AND kind = ? AND is_video = ? AND rank < ? AND {_READY}""",
                *(Tier.BACKLOG, host, Tier.NEW, kind, is_video, below_rank),
            )

    def forget_old_counts(self, now: float) -> None:
        self.archive.run("DELETE FROM file_counts WHERE period < ?", (now - COUNTED_FOR) // COUNTING_PERIOD)

    def is_queued(self, job: MediaJob) -> bool:
        """Whether the job is still queued for the same address.

        While a request runs, a move can give the job a new address, and a removal or a merge can free its file's id.
        """
        return bool(
            self.archive.value(
                """SELECT 1 FROM media_jobs, json_each(urls) WHERE file_id = ? AND kind = ? AND value = ?""",
                *(job.file_id, job.kind, job.urls[0]),
            )
        )

    def is_waiting(self, file_id: int, kind: Kind) -> bool:
        """Whether the file has a job that has not been given up."""
        sql = "SELECT 1 FROM media_jobs WHERE file_id = ? AND kind = ? AND due IS NOT NULL"
        return bool(self.archive.value(sql, file_id, kind))

    def count_due(self, now: float) -> int:
        if self.in_pass is not None:
            return int(self.archive.value(f"SELECT count(*) FROM media_jobs WHERE pass = ? AND {_READY}", self.in_pass))
        return sum(
            self.archive.value("SELECT count(*) FROM media_jobs WHERE host = ? AND due <= ?", host, now)
            for host in self.hosts()
        )

    def hosts(self) -> dict[str, str]:
        """The hosts that have work, each with one supplier that uses it. It takes one index seek for each host."""
        found: dict[str, str] = {}
        sql = "SELECT host, supplier FROM media_jobs WHERE host > ? ORDER BY host LIMIT 1"
        while row := self.archive.one(sql, max(found, default="")):
            found[row["host"]] = row["supplier"]
        return found

    def count_of_other_suppliers(self, suppliers: Collection[str]) -> dict[str, int]:
        """Count the queued jobs of each supplier but these. Hosts that `hosts` gives to one of these are not read."""
        hosts = [host for host, supplier in self.hosts().items() if supplier not in suppliers]
        return dict(
            self.archive.tuples(
                """SELECT supplier, count(*) FROM media_jobs WHERE host IN (SELECT value FROM json_each(?))
                AND due IS NOT NULL AND supplier NOT IN (SELECT value FROM json_each(?)) GROUP BY supplier""",
                *(to_json(hosts), to_json(list(suppliers))),
            )
        )

    def postpone(self, job: MediaJob, until: float, error: str) -> None:
        """Count a failure. Another of the job's addresses is tried first next time."""
        self._note_failure(job, until, error)

    def put_off(self, job: MediaJob, until: float) -> None:
        """Unlike `postpone`, this counts no failure."""
        sql = "UPDATE media_jobs SET due = ?, put_off = 1 WHERE file_id = ? AND kind = ?"
        self.archive.run(sql, until, job.file_id, job.kind)

    def give_up(self, job: MediaJob, cause: Cause, reason: str, now: float) -> None:
        """Leave the job until someone asks again, and report the loss."""
        self._note_failure(job, None, reason)
        Ledger(self.archive).report_file(cause, job.file_id, job.kind, now, "" if reason == GONE else reason)

    def _note_failure(self, job: MediaJob, due: float | None, error: str) -> None:
        urls = [*job.urls[1:], job.urls[0]]
        self.archive.run(
            """UPDATE media_jobs SET due = ?1, put_off = ?1 IS NOT NULL, error = ?2, failures = failures + 1, urls = ?3
            WHERE file_id = ?4 AND kind = ?5""",
            *(due, error, to_json(urls), job.file_id, job.kind),
        )

    def drop(self, file_id: int, kind: Kind) -> None:
        self.archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = ?", file_id, kind)

    def retry_all(self, now: float) -> None:
        sql = "UPDATE media_jobs SET due = ?, failures = 0, put_off = 0 WHERE failures AND error IS NOT ?"
        self.archive.run(sql, now, GONE)

    def any_failed(self, thread_id: int) -> bool:
        """Whether a wanted file of the thread could not be fetched."""
        return bool(self.archive.value(f"SELECT 1 FROM media_jobs WHERE {_OF_THREAD} AND failures", thread_id))
