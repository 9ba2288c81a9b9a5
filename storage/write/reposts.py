"""A file that is posted again needs no request, since the archive has its bytes."""

from __future__ import annotations

from storage.database import Archive
from storage.media import Kind
from storage.write.files import Attachment, attach_blob, note_fetched_md5

_SAME_FILE = "(f.md5 = ?1 OR f.key = ?2) AND (f.size = ?3) IS NOT FALSE AND NOT f.removed AND NOT f.banned"
# A stated hash is only its site's word, so it never links a file to bytes that another site gave.
_SITE = """(SELECT b.supplier || ' ' || b.authority FROM posts p JOIN boards b ON b.id = p.first_board_id
    WHERE p.id = {file}.post_id)"""
_THUMB_WIDTH = "coalesce(json_extract({file}.extra, '$.tn_w'), json_extract({file}.extra, '$.preview_w')) + 0"
_OPENS_THREAD = """(SELECT t.opener_id IS p.id FROM posts p JOIN threads t ON t.id = p.thread_id
    WHERE p.id = {file}.post_id)"""


def _compared(expression: str, operator: str) -> str:
    return f"{expression.format(file='f')} {operator} {expression.format(file='own')}"


# Where a site states no widths, an opening post's thumbnail is taken to be the larger. A spoiler's may be a stand-in.
_THUMB_WILL_DO = f"NOT f.spoiler AND coalesce({_compared(_THUMB_WIDTH, '>=')}, {_compared(_OPENS_THREAD, '>=')})"


def attach_held_copy(archive: Archive, file: Attachment, kind: Kind) -> bool:
    """Give the attachment the blob of another post of the same file, and return whether there was one."""
    blob = None
    if kind == "full":
        blob = archive.one(
            """SELECT sha256, md5 FROM blobs WHERE md5 = ?1 AND (size = ?3) IS NOT FALSE
            UNION ALL SELECT sha256, md5 FROM blobs WHERE sha256 = ?2""",
            *_identity(file),
        )
    column, fits = ("sha256", "true") if kind == "full" else ("thumb_sha256", _THUMB_WILL_DO)
    blob = blob or archive.one(
        f"""SELECT blobs.sha256, blobs.md5 FROM files own CROSS JOIN files f
        CROSS JOIN blobs ON blobs.sha256 = f.{column}
        WHERE own.id = ?4 AND {_SAME_FILE} AND {fits} AND {_compared(_SITE, "=")} LIMIT 1""",
        *(*_identity(file), file.id),
    )
    if blob:
        attach_blob(archive, file.id, kind, blob["sha256"])
        if kind == "full" and file.md5 not in (None, blob["md5"]):
            note_fetched_md5(archive, file, blob["md5"])
    return bool(blob)


def waiting_reposts(archive: Archive, file: Attachment, kind: Kind, limit: int = -1) -> list[int]:
    """Return the ids of the other attachments that are the same file, and are queued or given up."""
    return archive.column(
        f"""SELECT f.id FROM files f CROSS JOIN media_jobs j ON j.file_id = f.id AND j.kind = ?4
        WHERE {_SAME_FILE} AND f.id != ?5 LIMIT ?6""",
        *(*_identity(file), kind, file.id, limit),
    )


def _identity(file: Attachment) -> tuple[str | None, str | None, int | None]:
    return file.md5, None if file.key == file.md5 else file.key, file.size
