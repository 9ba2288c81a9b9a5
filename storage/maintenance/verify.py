"""Checking an archive, and repairing what can be derived or fetched again."""

from __future__ import annotations

import errno
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from storage.database import Archive
from storage.errors import DatabaseError
from storage.federation import PeerState
from storage.maintenance.consistency import RULES
from storage.media import (
    QUARANTINE,
    Blob,
    MediaStore,
    Progress,
    is_blocked,
    is_in_use,
    is_intact,
    is_pruned,
    is_stored,
    map_blobs,
    measure,
    media_folder,
    media_store,
    quarantine,
    read_intact,
    record_blob,
    unrecorded_blobs,
)
from storage.queue import MediaJobs
from storage.search import index as search_index
from storage.search import opensearch
from storage.write import attach_blob, touch_thread

_QUICKLY_SCANNED_POSTS = 100_000
ABANDONED_AFTER = 600  # seconds; a younger .part file may still be being written
_EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Finding:
    message: str
    state: Literal["harmless", "repairable", "repaired", "unrepairable"]


class Verifier:
    """Each check yields what it finds. With `repair`, it needs an archive that is open for writing."""

    def __init__(self, archive: Archive, now: float, repair: bool = False) -> None:
        self.archive, self.now, self.repair = archive, now, repair
        self.store: MediaStore = media_store(archive)
        self.files_checked = 0

    def _fault(self, message: str) -> Finding:
        return Finding(message, "repaired" if self.repair else "repairable")

    def pages(self) -> Iterator[Finding]:
        """The database file itself. After a finding here, nothing else can be trusted or safely repaired."""
        try:
            reports = self.archive.column(f"PRAGMA integrity_check({_EXAMPLES})")
        except DatabaseError as error:
            reports = [str(error)]
        for report in reports:
            # Newer versions of SQLite look into the search index here too, and that one can be rebuilt.
            if report != "ok" and "FTS5" not in report:
                yield Finding(f"the database is corrupt: {' '.join(report.split())}", "unrepairable")

    def tables(self) -> Iterator[Finding]:
        orphans = Counter((table, parent) for table, _, parent, _ in self.archive.run("PRAGMA foreign_key_check"))
        for (table, parent), count in orphans.items():
            yield Finding(f"rows of {table} whose row in {parent} is gone: {count:,}", "unrepairable")
        for description, query, repair in RULES:
            if not (ids := self.archive.column(query)):
                continue
            message = f"{description}: {len(ids):,} (id {', '.join(map(str, ids[:_EXAMPLES]))})"
            if repair and self.repair:
                for id in ids:
                    with self.archive.transaction():
                        repair(self.archive, id)
            yield self._fault(message) if repair else Finding(message, "unrepairable")

    def index(self) -> Iterator[Finding]:
        faults = search_index.check(self.archive)
        outdated = search_index.is_outdated(self.archive)
        if (faults or outdated) and self.repair:
            search_index.rebuild(self.archive)
        yield from map(self._fault, faults)
        if outdated and self.repair:
            yield Finding("the search index of chanvault 1.0 was rebuilt with the newer filters", "repaired")
        elif outdated and self.archive.value("SELECT coalesce(max(id), 0) FROM posts") > _QUICKLY_SCANNED_POSTS:
            message = "the search index is from chanvault 1.0: `verify --repair` makes filters such as filename: quick"
            yield Finding(message, "harmless")

    def cluster(self) -> Iterator[Finding]:
        """The OpenSearch index. Searches go on using it while a repair builds another."""
        try:
            faults = opensearch.check(self.archive)
            if faults and self.repair:
                opensearch.start_again(self.archive)
        except opensearch.ClusterUnavailable as error:
            yield Finding(f"the OpenSearch index could not be checked: {error}", "repairable")
            return
        yield from map(self._fault, faults)
        if self.repair and (problem := opensearch.follow(self.archive)):
            yield Finding(problem, "repairable")

    def files(self, progress: Progress) -> Iterator[Finding]:
        for blob, damage in map_blobs(self.archive, partial(_damage, self.store), progress):
            self.files_checked += 1
            if not damage or not is_stored(self.archive, blob.sha256):  # `remove` may have just erased it
                continue
            message = f"media/{blob.path} is {damage}"
            if self.repair:
                if kept := quarantine(self.archive, self.store, blob):
                    message += f"; moved to {QUARANTINE}/{kept.name}"
                message += "; queued to be fetched again" if self._refetch(blob) else "; no source for it is known"
            yield self._fault(message)

    def _refetch(self, blob: Blob) -> bool:
        """Take the blob off the list, and return whether a fetch was queued."""
        queued = False
        with self.archive.transaction():
            self.archive.run("DELETE FROM blobs WHERE sha256 = ?", blob.sha256)
            for use in self._uses(blob.sha256):
                touch_thread(self.archive, use["thread_id"])
                if peer := use["mirrored_from"]:
                    PeerState(self.archive, peer).queue_files([blob.sha256])
                    queued = True
                elif use["url"] and not use["banned"]:
                    fetched_from = use["archives"].rpartition("-")[2] or use["supplier"]
                    MediaJobs(self.archive).add(use["id"], use["kind"], fetched_from, [use["url"]], self.now)
                    queued = True
        return queued

    def _uses(self, sha256: str) -> list[sqlite3.Row]:
        return self.archive.all(
            """SELECT f.*, p.thread_id, p.archives, b.supplier, t.mirrored_from FROM (
                SELECT id, post_id, banned, 'full' AS kind, url FROM files WHERE sha256 = ?1 AND NOT removed
                UNION ALL
                SELECT id, post_id, banned, 'thumb', thumb_url FROM files WHERE thumb_sha256 = ?1 AND NOT removed
            ) f JOIN posts p ON p.id = f.post_id JOIN threads t ON t.id = p.thread_id
            JOIN boards b ON b.id = p.first_board_id""",
            sha256,
        )

    def strays(self) -> Iterator[Finding]:
        """Files that the database doesn't list. Only those that are blocked are ever deleted."""
        unused = 0
        for path, sha256 in unrecorded_blobs(self.archive, self.store):
            if is_blocked(self.archive, sha256):
                if self.repair:
                    self.store.delete(path)
                yield self._fault(f"media/{path} was removed by the operator, but is still stored")
            elif not self._is_pruned(sha256) and (blob := self._usable_blob(path, sha256)):
                if self.repair:
                    self._record_and_attach(blob)
                yield self._fault(f"media/{path} is sound and belongs to a post, but is not listed")
            else:
                unused += 1
        if unused:
            yield Finding(f"stored files that are not in use: {unused:,}", "harmless")

    def _is_pruned(self, sha256: str) -> bool:
        """A backup keeps its copy of a pruned file. That is no fault, though a repair lists the file again."""
        uses = self._uses(sha256)
        return not self.repair and all(use["kind"] == "full" and is_pruned(self.archive, use["id"]) for use in uses)

    def _usable_blob(self, path: str, sha256: str) -> Blob | None:
        if not is_in_use(self.archive, sha256) or (data := read_intact(self.store, path, sha256)) is None:
            return None
        blob = measure(data)
        known = is_stored(self.archive, sha256) or is_blocked(self.archive, blob.md5)
        return blob if blob.path == path and not known else None

    def _record_and_attach(self, blob: Blob) -> None:
        with self.archive.transaction():
            record_blob(self.archive, blob, self.now)
            for use in self._uses(blob.sha256):
                attach_blob(self.archive, use["id"], use["kind"], blob.sha256)

    def parts(self) -> Iterator[Finding]:
        """Partly written files, which a crash can leave. They are harmless, because nothing refers to them."""
        for part in media_folder(self.archive.folder).parts():
            with suppress(FileNotFoundError):  # it has just been finished
                if self.now - part.stat().st_mtime > ABANDONED_AFTER:
                    if self.repair:
                        part.unlink()
                    message = f"media/{part.name} is left from an interrupted write"
                    yield Finding(message, "repaired" if self.repair else "harmless")


def _damage(store: MediaStore, blob: Blob) -> str | None:
    """What is wrong with a blob, or None. An unreachable store raises, since its files may well be intact."""
    try:
        return None if is_intact(store, blob) else "damaged"
    except FileNotFoundError:
        return "missing"
    except OSError as error:
        if error.errno == errno.EIO:  # a bad sector
            return "unreadable"
        raise
