"""Pictures that a site serves, with status 200, in place of many different files."""

from __future__ import annotations

from storage.database import Archive
from storage.media import Blob, Kind, MediaStore, is_in_use
from storage.write.files import Attachment, files_with_blob, note_blob_arrival

_LOOKED_AT = 200  # attachments; an icon for sound files can have millions


def is_known_placeholder(archive: Archive, sha256: str) -> bool:
    return bool(archive.value("SELECT 1 FROM placeholders WHERE sha256 = ?", sha256))


def count_other_files(archive: Archive, blob: Blob, file: Attachment) -> int:
    """Return how many files with other stated hashes have been given these bytes, though their hashes don't match."""
    return int(
        archive.value(
            f"""SELECT count(DISTINCT hash) FROM (
                SELECT coalesce(md5, key) AS hash FROM files WHERE sha256 = ?1 AND NOT removed LIMIT {_LOOKED_AT}
            ) WHERE hash NOT IN (?1, ?2, ?3)""",
            *(blob.sha256, blob.md5, file.md5 or file.key or ""),
        )
    )


def count_thumbnail_shapes(archive: Archive, blob: Blob) -> int:
    """Return how many proportions the files have that were each given this thumbnail from an address of their own."""
    return int(
        archive.value(
            f"""SELECT min(count(DISTINCT thumb_url), count(DISTINCT round(1.0 * width / height, 1))) FROM (
                SELECT * FROM files WHERE thumb_sha256 = ? LIMIT {_LOOKED_AT}
            ) WHERE NOT spoiler""",
            blob.sha256,
        )
    )


def withdraw_placeholder(archive: Archive, store: MediaStore, blob: Blob) -> list[tuple[Attachment, Kind]]:
    """Remember the blob, and take it from the attachments whose hashes don't prove it. Return those."""
    archive.run("INSERT OR IGNORE INTO placeholders VALUES (?)", blob.sha256)
    note_blob_arrival(archive, blob)  # their records change
    holders = [file for file, _ in files_with_blob(archive, blob.sha256) if not file.removed]
    kinds: tuple[Kind, ...] = ("full", "thumb")
    mistaken = [
        (file, kind)
        for file in holders
        for kind in kinds
        if file.blob(kind) == blob.sha256 and blob.md5 != file.md5 and blob.sha256 != file.key
    ]
    for file, kind in mistaken:
        forget = (
            "sha256 = NULL, extra = json_remove(extra, '$.fetched_md5')" if kind == "full" else "thumb_sha256 = NULL"
        )
        archive.run(f"UPDATE files SET {forget} WHERE id = ?", file.id)
        archive.run(
            """UPDATE file_counts SET held = max(held - 1, 0) WHERE (period, board_id) = (
                SELECT p.time / 600, t.board_id FROM files f JOIN posts p ON p.id = f.post_id
                JOIN threads t ON t.id = p.thread_id WHERE f.id = ?)""",
            file.id,
        )
    if not is_in_use(archive, blob.sha256):
        archive.run("DELETE FROM blobs WHERE sha256 = ?", blob.sha256)
        store.delete(blob.path)
    return mistaken
