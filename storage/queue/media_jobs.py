"""The queue of files to fetch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from storage.database import Archive, to_json
from storage.media.store import Kind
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


class Only(NamedTuple):
    """The jobs of one pass: those that it queued itself, and older ones of its boards and threads."""

    queued_since: float
    boards: str  # a JSON list of ids
    threads: str  # a JSON list of [board name, number]


def queue(
    archive: Archive, file_id: int, kind: Kind, supplier: str, urls: Sequence[str], now: float, failover: bool = False
) -> None:
    """A file that is queued already starts afresh only if it has a new address, as after a move."""
    archive.run(
        """INSERT INTO media_jobs (file_id, kind, supplier, host, urls, due, failover) VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET (supplier, host, urls, due, failover, failures, error) =
            (excluded.supplier, excluded.host, excluded.urls, excluded.due, excluded.failover, 0, NULL)
        WHERE json_extract(excluded.urls, '$[0]') NOT IN (SELECT value FROM json_each(media_jobs.urls))""",
        *(file_id, kind, supplier, host_of(urls[0]), to_json(list(urls)), now, failover),
    )


_ONLY = """AND (due >= ? OR EXISTS (SELECT 1 FROM hops h JOIN boards b ON b.id = h.board_id
    WHERE h.thread_id = p.thread_id AND (+b.id IN (SELECT value FROM json_each(?))
        OR json_array(b.name, h.number) IN (SELECT value FROM json_each(?)))))"""


def first_due(
    archive: Archive, host: str, now: float, only: Only | None = None, newest: bool = False
) -> MediaJob | None:
    """With `newest`, the last to be queued of those that have not failed."""
    order = "AND NOT failures ORDER BY due DESC" if newest else "ORDER BY due"
    row = archive.one(
        f"""SELECT file_id, kind, supplier, urls, failures, md5, size, key, thread_id, failover
        FROM media_jobs j CROSS JOIN files f ON f.id = file_id CROSS JOIN posts p ON p.id = f.post_id
        WHERE host = ? AND due <= ? {_ONLY if only else ""} {order} LIMIT 1""",
        *(host, now, *(only or ())),
    )
    return MediaJob(*row)._replace(urls=orjson.loads(row["urls"])) if row else None


def is_queued(archive: Archive, job: MediaJob) -> bool:
    """Still, and for the same file: a row's id can be used again after a removal or a join."""
    return bool(
        archive.value(
            """SELECT 1 FROM media_jobs, json_each(urls) WHERE file_id = ? AND kind = ? AND value = ?""",
            *(job.file_id, job.kind, job.urls[0]),
        )
    )


def count_due(archive: Archive, now: float) -> int:
    return sum(
        archive.value("SELECT count(*) FROM media_jobs WHERE host = ? AND due <= ?", host, now)
        for host in hosts(archive)
    )


def hosts(archive: Archive) -> dict[str, str]:
    """The hosts that have work, each with one supplier that uses it. Steps through the index, however long it is."""
    found: dict[str, str] = {}
    sql = "SELECT host, supplier FROM media_jobs WHERE host > ? ORDER BY host LIMIT 1"
    while row := archive.one(sql, max(found, default="")):
        found[row["host"]] = row["supplier"]
    return found


def postpone(archive: Archive, job: MediaJob, due: float | None, error: str) -> None:
    """With no `due`, give up until someone asks again. Another of its addresses is tried first next time."""
    urls = [*job.urls[1:], job.urls[0]]
    archive.run(
        "UPDATE media_jobs SET due = ?, error = ?, failures = failures + 1, urls = ? WHERE file_id = ? AND kind = ?",
        *(due, error, to_json(urls), job.file_id, job.kind),
    )


def drop(archive: Archive, job: MediaJob) -> None:
    archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = ?", job.file_id, job.kind)


def retry_all(archive: Archive, now: float) -> None:
    archive.run("UPDATE media_jobs SET due = ?, failures = 0 WHERE failures", now)


def held_copy(archive: Archive, job: MediaJob) -> str | None:
    """The SHA-256 of a stored file that measures as this one is said to."""
    if job.kind != "full":
        return None
    sha256: str | None = archive.value(
        "SELECT sha256 FROM blobs WHERE md5 = ? AND size = ? UNION ALL SELECT sha256 FROM blobs WHERE sha256 = ?",
        *(job.md5, job.size, job.key),
    )
    return sha256


def is_banned(archive: Archive, job: MediaJob) -> bool:
    """Whether an archive's staff have banned this file, on whichever post."""
    return bool(archive.value("SELECT 1 FROM files WHERE md5 = ? AND banned", job.md5))


def any_failed(archive: Archive, thread_id: int) -> bool:
    """Whether a wanted file of the thread could not be fetched."""
    return bool(
        archive.value(
            """SELECT 1 FROM posts p JOIN files f ON f.post_id = p.id JOIN media_jobs j ON j.file_id = f.id
            WHERE p.thread_id = ? AND j.failures""",
            thread_id,
        )
    )


def note_mismatch(archive: Archive, file_id: int, md5: str) -> None:
    """CDNs recompress pictures, so a sound file may differ from what its post says."""
    archive.run(
        "UPDATE files SET extra = json_set(coalesce(extra, '{}'), '$.fetched_md5', ?) WHERE id = ?", md5, file_id
    )
