"""Freeing the space of old full files. Their posts keep their thumbnails and hashes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from storage.database import Archive, to_json
from storage.losses import Ledger
from storage.media import Blob, Progress, media_store
from storage.write import note_blob_arrival

_BATCH = 200  # in one transaction, so that a running daemon is not held up


class Freed(NamedTuple):
    files: int  # blobs that go
    bytes: int
    shared: int  # blobs that stay, because a post that is not pruned has them too
    queued: int  # files that were still to be fetched


class Pruning:
    """The full files of the posts that were made before a time, in some threads. They are listed on disk."""

    def __init__(self, archive: Archive, thread_ids: Iterable[int], before: int) -> None:
        self._archive, self._store, ids = archive, media_store(archive), iter(thread_ids)
        archive.run("DROP TABLE IF EXISTS temp.pruning")
        archive.run("CREATE TEMP TABLE pruning (file_id INTEGER PRIMARY KEY, sha256 TEXT, queued INTEGER)")
        while batch := list(islice(ids, _BATCH)):
            archive.run(
                """INSERT OR IGNORE INTO pruning SELECT f.id, b.sha256, j.due IS NOT NULL FROM json_each(?) t
                CROSS JOIN posts p ON p.thread_id = t.value CROSS JOIN files f ON f.post_id = p.id
                LEFT JOIN blobs b ON b.sha256 = f.sha256 LEFT JOIN media_jobs j ON j.file_id = f.id AND j.kind = 'full'
                WHERE p.time < ? AND NOT f.removed AND (b.sha256 IS NOT NULL OR j.file_id IS NOT NULL)""",
                *(to_json(batch), before),
            )

    def preview(self) -> Freed:
        [(files, size, held)] = self._archive.all(
            f"""SELECT total(goes), total(goes * size), count(*) FROM (
                SELECT size, {_is_unwanted("OR f.id IN (SELECT file_id FROM pruning)")} AS goes FROM blobs b
                WHERE sha256 IN (SELECT sha256 FROM pruning))"""
        )
        queued = self._archive.value("SELECT count(*) FROM pruning WHERE queued")
        return Freed(int(files), int(size), held - int(files), queued)

    def blobs(self) -> set[str]:
        """The SHA-256 of each blob that is to go."""
        going = _is_unwanted("OR f.id IN (SELECT file_id FROM pruning)")
        return set(
            self._archive.column(f"SELECT sha256 FROM blobs b WHERE sha256 IN (SELECT sha256 FROM pruning) AND {going}")
        )

    def run(self, progress: Progress) -> Iterator[Blob]:
        """Yield each blob that has been deleted. If this is interrupted, the same pruning finishes the work."""
        archive, last, done = self._archive, 0, 0
        total = archive.value("SELECT count(*) FROM pruning")
        while rows := archive.all("SELECT * FROM pruning WHERE file_id > ? ORDER BY file_id LIMIT ?", last, _BATCH):
            with archive.transaction():
                deleted = [blob for id, sha256, _ in rows if (blob := self._prune(id, sha256))]
            last, done = rows[-1]["file_id"], done + len(rows)
            progress(done, total)
            yield from deleted

    def _prune(self, file_id: int, sha256: str | None) -> Blob | None:
        archive = self._archive
        # A takedown may have removed the attachment since it was listed, and its id gone to another.
        if not archive.value(
            "SELECT 1 FROM files WHERE id = ?1 AND coalesce(sha256 = ?2, ?2 IS NULL)", file_id, sha256
        ):
            return None
        archive.run("INSERT OR IGNORE INTO pruned_files VALUES (?)", file_id)
        archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = 'full'", file_id)
        Ledger(archive).clear_file(file_id, "full")
        row = archive.one(f"SELECT sha256, md5, size, type FROM blobs b WHERE sha256 = ? AND {_is_unwanted()}", sha256)
        if not row:
            return None
        blob = Blob(*row)
        archive.run("DELETE FROM blobs WHERE sha256 = ?", sha256)
        note_blob_arrival(archive, blob)  # its going changes the same records
        self._store.delete(blob.path)
        return blob


def _is_unwanted(or_about_to_be_pruned: str = "") -> str:
    """SQL: the blob `b` is nobody's thumbnail, and every attachment that has it is pruned."""
    return f"""(NOT EXISTS (SELECT 1 FROM files WHERE thumb_sha256 = b.sha256) AND NOT EXISTS (
        SELECT 1 FROM files f WHERE f.sha256 = b.sha256
        AND NOT (f.removed OR f.id IN (SELECT file_id FROM pruned_files) {or_about_to_be_pruned})))"""
