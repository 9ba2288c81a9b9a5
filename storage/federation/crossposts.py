"""Separate threads that open with the same post."""

from __future__ import annotations

from storage.read.records import Reader
from storage.takedowns import post_copies

MAX_CROSSPOSTS = 50


def related_threads(reader: Reader, thread_id: int) -> list[int]:
    """Return other archives' captures of this thread, then its crossposts on other boards, nearest in time first."""
    opener_id = reader.archive.value("SELECT opener_id FROM threads WHERE id = ?", thread_id)
    if not opener_id or _opened_by(reader, opener_id) != thread_id:
        return []
    has_mirrors = reader.archive.value("SELECT 1 FROM boards WHERE authority != ''")  # the search for copies is slow
    copies = post_copies(reader.archive, [opener_id]) if has_mirrors else ()
    captures = [_opened_by(reader, id) for id in copies if id != opener_id]
    return list(dict.fromkeys([*filter(None, captures), *_on_other_boards(reader, thread_id)]))


def _opened_by(reader: Reader, post_id: int) -> int | None:
    """Return the post's thread, if the post opens it and may be shown."""
    thread_id: int | None = reader.archive.value(
        f"""SELECT t.id FROM posts p JOIN threads t ON t.id = p.thread_id
        WHERE p.id = ? AND t.opener_id = p.id AND {reader.visibility.post("p")}""",
        post_id,
    )
    return thread_id


def _on_other_boards(reader: Reader, thread_id: int) -> list[int]:
    """Find opening posts with the same text, and either no files or a file that matches by any of its hashes."""
    return reader.archive.column(
        f"""SELECT other.id FROM threads t JOIN boards b ON b.id = t.board_id JOIN openings o ON o.thread_id = t.id
            CROSS JOIN openings same ON same.mark = o.mark CROSS JOIN threads other ON other.id = same.thread_id
            CROSS JOIN boards there ON there.id = other.board_id CROSS JOIN posts p ON p.id = other.opener_id
        WHERE t.id = ? AND (there.supplier, there.name) != (b.supplier, b.name)
            AND p.thread_id = other.id AND {reader.visibility.post("p")}
            AND (
                NOT EXISTS (SELECT 1 FROM files WHERE post_id IN (t.opener_id, p.id))
                OR EXISTS (
                    SELECT 1 FROM files f JOIN files g ON g.post_id = p.id WHERE f.post_id = t.opener_id
                    AND (+f.md5 = +g.md5 OR coalesce(f.sha256, f.key) IN (+g.sha256, g.key) OR f.key = g.key)
                )
            )
        ORDER BY abs(other.ts - t.ts), other.id LIMIT ?""",
        *(thread_id, MAX_CROSSPOSTS),
    )
