"""The queue of files to fetch."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from chancore import Place
from storage.database import Archive, to_json
from storage.media import Kind
from storage.queue.hosts import host_of


class MediaJob(NamedTuple):
    file_id: int
    kind: Kind
    supplier: str
    urls: list[str]
    failures: int
    md5: str | None
    size: int | None
    key: str | None
    thread_id: int
    failover: bool


class MediaFilter(NamedTuple):
    """The jobs of one pass: those that it queued itself, and older ones of its boards and threads."""

    queued_since: float
    board_ids: Collection[int]
    places: Collection[Place]


_FILTER = """AND (due >= ? OR EXISTS (SELECT 1 FROM hops h JOIN boards b ON b.id = h.board_id
    WHERE h.thread_id = p.thread_id AND (+b.id IN (SELECT value FROM json_each(?))
        OR json_array(b.name, h.number) IN (SELECT value FROM json_each(?)))))"""


@dataclass(frozen=True, slots=True)
class MediaJobs:
    archive: Archive

    def add(
        self, file_id: int, kind: Kind, supplier: str, urls: Sequence[str], now: float, failover: bool = False
    ) -> None:
        """A file that is queued already starts afresh only if it has a new address, as after a move."""
        self.archive.run(
            """INSERT INTO media_jobs (file_id, kind, supplier, host, urls, due, failover) VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET (supplier, host, urls, due, failover, failures, error) =
                (excluded.supplier, excluded.host, excluded.urls, excluded.due, excluded.failover, 0, NULL)
            WHERE json_extract(excluded.urls, '$[0]') NOT IN (SELECT value FROM json_each(media_jobs.urls))""",
            *(file_id, kind, supplier, host_of(urls[0]), to_json(list(urls)), now, failover),
        )

    def first_due(
        self, host: str, now: float, among: MediaFilter | None = None, newest: bool = False
    ) -> MediaJob | None:
        """With `newest`, the last to be queued of those that have not failed."""
        order = "AND NOT failures ORDER BY due DESC" if newest else "ORDER BY due"
        bound = (
            (among.queued_since, to_json(list(among.board_ids)), to_json(list(map(list, among.places))))
            if among
            else ()
        )
        row = self.archive.one(
            f"""SELECT file_id, kind, supplier, urls, failures, md5, size, key, thread_id, failover
            FROM media_jobs j CROSS JOIN files f ON f.id = file_id CROSS JOIN posts p ON p.id = f.post_id
            WHERE host = ? AND due <= ? {_FILTER if among else ""} {order} LIMIT 1""",
            *(host, now, *bound),
        )
        return MediaJob(*row)._replace(urls=orjson.loads(row["urls"])) if row else None

    def is_queued(self, job: MediaJob) -> bool:
        """Whether the job is still queued for the same file. A row's id can be reused after a removal or a merge."""
        return bool(
            self.archive.value(
                """SELECT 1 FROM media_jobs, json_each(urls) WHERE file_id = ? AND kind = ? AND value = ?""",
                *(job.file_id, job.kind, job.urls[0]),
            )
        )

    def count_due(self, now: float) -> int:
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

    def postpone(self, job: MediaJob, due: float | None, error: str) -> None:
        """With no `due`, give up until someone asks again. Another of its addresses is tried first next time."""
        urls = [*job.urls[1:], job.urls[0]]
        self.archive.run(
            """UPDATE media_jobs SET due = ?, error = ?, failures = failures + 1, urls = ?
            WHERE file_id = ? AND kind = ?""",
            *(due, error, to_json(urls), job.file_id, job.kind),
        )

    def drop(self, job: MediaJob) -> None:
        self.archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = ?", job.file_id, job.kind)

    def retry_all(self, now: float) -> None:
        self.archive.run("UPDATE media_jobs SET due = ?, failures = 0 WHERE failures", now)

    def held_copy(self, job: MediaJob) -> str | None:
        """The SHA-256 of a stored file with the hash and size that this one's post gives."""
        if job.kind != "full":
            return None
        sha256: str | None = self.archive.value(
            "SELECT sha256 FROM blobs WHERE md5 = ? AND size = ? UNION ALL SELECT sha256 FROM blobs WHERE sha256 = ?",
            *(job.md5, job.size, job.key),
        )
        return sha256

    def any_failed(self, thread_id: int) -> bool:
        """Whether a wanted file of the thread could not be fetched."""
        return bool(
            self.archive.value(
                """SELECT 1 FROM posts p JOIN files f ON f.post_id = p.id JOIN media_jobs j ON j.file_id = f.id
                WHERE p.thread_id = ? AND j.failures""",
                thread_id,
            )
        )
