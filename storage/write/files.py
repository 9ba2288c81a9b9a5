"""The attachments of posts. Their bytes are in the media store."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from storage.database import Archive, to_json
from storage.losses import Ledger
from storage.media import Blob, Kind
from storage.search import index as search_index
from storage.write.threads import touch_thread


class Attachment(NamedTuple):
    """A row of `files`. One that a source has only just shown has the id 0."""

    key: str | None
    name: str | None
    size: int | None
    md5: str | None
    width: int | None
    height: int | None
    url: str | None
    thumb_url: str | None
    sha256: str | None
    thumb_sha256: str | None
    spoiler: bool
    deleted: bool
    deleted_at: float | None
    banned: bool
    removed: bool
    extra: str | None  # JSON
    id: int = 0

    @property
    def hashes(self) -> tuple[str | None, ...]:
        return self.key, self.md5, self.sha256, self.thumb_sha256

    def blob(self, kind: Kind) -> str | None:
        """Return the SHA-256 of the full file or of the thumbnail."""
        return self.sha256 if kind == "full" else self.thumb_sha256

    def tombstone(self) -> Attachment:
        """Return what a takedown leaves of it: its marks, and the hashes by which its post and the mirrors know it."""
        return self._replace(
            removed=True, name=None, size=None, width=None, height=None, url=None, thumb_url=None, thumb_sha256=None,
            extra=None,
        )  # fmt: skip


_COLUMNS = ", ".join(Attachment._fields[:-1])
_MARKS = ", ".join("?" * len(Attachment._fields[:-1]))
_LOADED = f"coalesce(key, md5), {', '.join(Attachment._fields[1:])}"


def _row(file: Attachment) -> tuple[object, ...]:
    """To save space, a key that is the MD5 is stored as null."""
    return None if file.key == file.md5 else file.key, *file[1:-1]


def files_of_posts(archive: Archive, post_ids: Sequence[int]) -> dict[int, list[Attachment]]:
    found: dict[int, list[Attachment]] = {}
    for post_id, *columns in archive.run(
        f"SELECT post_id, {_LOADED} FROM files WHERE post_id IN (SELECT value FROM json_each(?)) ORDER BY id",
        to_json(post_ids),
    ):
        found.setdefault(post_id, []).append(Attachment(*columns))
    return found


def get_file(archive: Archive, id: int) -> Attachment | None:
    row = archive.one(f"SELECT {_LOADED} FROM files WHERE id = ?", id)
    return Attachment(*row) if row else None


def files_with_blob(archive: Archive, sha256: str) -> list[tuple[Attachment, Kind]]:
    """Return the attachments that name this blob as their file or their thumbnail."""
    rows = archive.all(f"SELECT {_LOADED} FROM files WHERE sha256 = ?1 OR thumb_sha256 = ?1", sha256)
    return [(file, "full" if file.sha256 == sha256 else "thumb") for file in map(Attachment._make, rows)]


def is_banned(archive: Archive, md5: str | None) -> bool:
    """Return whether a third-party archive's staff have banned this file, on whichever post."""
    return bool(archive.value("SELECT 1 FROM files WHERE md5 = ? AND banned", md5))


def insert_files(archive: Archive, files: Iterable[tuple[int, Attachment]]) -> None:
    """Add attachments, each to the post whose id it is paired with."""
    archive.run_many(
        f"INSERT INTO files (post_id, {_COLUMNS}) VALUES (?, {_MARKS})", [(id, *_row(file)) for id, file in files]
    )


def update_file(archive: Archive, file: Attachment) -> None:
    renamed_in = archive.column("SELECT post_id FROM files WHERE id = ? AND name IS NOT ?", file.id, file.name)
    with search_index.reindexed(archive, renamed_in):
        archive.run(f"UPDATE files SET ({_COLUMNS}) = ({_MARKS}) WHERE id = ?", *_row(file), file.id)
    if file.banned or file.removed:
        archive.run("DELETE FROM media_jobs WHERE file_id = ?", file.id)


def attach_blob(archive: Archive, file_id: int, kind: Kind, sha256: str) -> None:
    """Make a blob the attachment's file or thumbnail, which then needs no fetching."""
    column = "sha256" if kind == "full" else "thumb_sha256"
    archive.run(f"UPDATE files SET {column} = ? WHERE id = ? AND NOT removed", sha256, file_id)
    archive.run(
        """UPDATE blobs SET counted_board = (SELECT t.board_id FROM files f JOIN posts p ON p.id = f.post_id
        JOIN threads t ON t.id = p.thread_id WHERE f.id = ?) WHERE sha256 = ? AND counted_board = 0""",
        *(file_id, sha256),
    )
    if kind == "full":
        archive.run("DELETE FROM pruned_files WHERE file_id = ?", file_id)
    counted_in = "SELECT period, board_id FROM media_jobs WHERE file_id = ? AND kind = ?"
    archive.run(f"UPDATE file_counts SET held = held + 1 WHERE (period, board_id) = ({counted_in})", file_id, kind)
    archive.run("DELETE FROM media_jobs WHERE file_id = ? AND kind = ?", file_id, kind)
    Ledger(archive).clear_file(file_id, kind)
    _touch_threads(archive, "f.id = ?", file_id)


def note_fetched_md5(archive: Archive, file: Attachment, md5: str) -> None:
    """Record that the stored file has another MD5 than its post states, as when a CDN has recompressed it."""
    sql = "UPDATE files SET extra = json_set(coalesce(extra, '{}'), '$.fetched_md5', ?) WHERE id = ?"
    archive.run(sql, md5, file.id)


def note_blob_arrival(archive: Archive, blob: Blob) -> None:
    """A new blob changes the record of every thread that names it."""
    _touch_threads(archive, "sha256 = ?1 OR thumb_sha256 = ?1", blob.sha256)


def _touch_threads(archive: Archive, where: str, parameter: object) -> None:
    sql = f"SELECT DISTINCT thread_id FROM files f JOIN posts p ON p.id = post_id WHERE {where}"
    for thread_id in archive.column(sql, parameter):
        touch_thread(archive, thread_id)
