"""Separate threads that open with the same post."""

from __future__ import annotations

from storage.database import Archive
from storage.takedowns.removals import copies

MOST = 50


def related(archive: Archive, thread_id: int) -> list[int]:
    """The same thread as other archives captured it, then crossposts on other boards, nearest in time first."""
    opener_id = archive.value(
        """SELECT p.id FROM threads t JOIN posts p ON p.id = t.opener_id
        WHERE t.id = ? AND p.thread_id = t.id AND p.fate IS NOT 'removed'""",
        thread_id,
    )
    if not opener_id:
        return []
    captures = [_opened_by(archive, id) for id in copies(archive, [opener_id]) if id != opener_id]
    return list(dict.fromkeys([*filter(None, captures), *_on_other_boards(archive, thread_id)]))


def _opened_by(archive: Archive, post_id: int) -> int | None:
    thread_id: int | None = archive.value(
        """SELECT t.id FROM posts p JOIN threads t ON t.id = p.thread_id
        WHERE p.id = ? AND t.opener_id = p.id AND p.fate IS NOT 'removed'""",
        post_id,
    )
    return thread_id


def _on_other_boards(archive: Archive, thread_id: int) -> list[int]:
    """The same words, and either a file in common or none at all. Engines hash files in different ways."""
    return archive.column(
        """SELECT other.id FROM threads t JOIN boards b ON b.id = t.board_id JOIN openings o ON o.thread_id = t.id
            CROSS JOIN openings same ON same.mark = o.mark CROSS JOIN threads other ON other.id = same.thread_id
            CROSS JOIN boards there ON there.id = other.board_id CROSS JOIN posts p ON p.id = other.opener_id
        WHERE t.id = ? AND (there.supplier, there.name) != (b.supplier, b.name)
            AND p.thread_id = other.id AND p.fate IS NOT 'removed'
            AND (
                NOT EXISTS (SELECT 1 FROM files WHERE post_id IN (t.opener_id, p.id))
                OR EXISTS (
                    SELECT 1 FROM files f JOIN files g ON g.post_id = p.id WHERE f.post_id = t.opener_id
                    AND (+f.md5 = +g.md5 OR coalesce(f.sha256, f.key) IN (+g.sha256, g.key) OR f.key = g.key)
                )
            )
        ORDER BY abs(other.ts - t.ts), other.id LIMIT ?""",
        *(thread_id, MOST),
    )
