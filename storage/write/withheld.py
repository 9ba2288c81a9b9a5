"""Marks the threads and posts that may not be shown, though they stay stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from storage.database import Archive, to_json
from storage.write.activity import recounted

Reason = Literal["hidden", "withdrawn"]


def places_of_posts(condition: str) -> str:
    """A query for every place where the posts `p` that meet a condition have stood."""
    return f"""
        SELECT p.id, b.supplier, b.name AS board, p.first_number AS number, p.sub_number, p.time
        FROM posts p JOIN boards b ON b.id = p.first_board_id WHERE {condition}
        UNION SELECT p.id, b.supplier, b.name, s.number, p.sub_number, s.time
        FROM posts p JOIN stops s ON s.post_id = p.id JOIN boards b ON b.id = s.board_id WHERE {condition}"""


def places_of_threads(condition: str) -> str:
    """A query for every place where the threads `t` that meet a condition have begun."""
    return f"""
        SELECT t.id, b.supplier, b.name AS board, h.number, 0 AS sub_number, coalesce(h.ts, t.ts) AS time
        FROM threads t JOIN hops h ON h.thread_id = t.id JOIN boards b ON b.id = h.board_id WHERE {condition}"""


def withhold_thread(archive: Archive, thread_id: int, reason: Reason) -> None:
    archive.run("INSERT OR IGNORE INTO withheld_threads VALUES (?, ?)", thread_id, reason)
    withhold_posts(archive, archive.column("SELECT id FROM posts WHERE thread_id = ?", thread_id), reason)


def withhold_posts(archive: Archive, post_ids: Sequence[int], reason: Reason) -> None:
    if new := archive.column(
        """SELECT value FROM json_each(?)
        WHERE NOT EXISTS (SELECT 1 FROM withheld_posts WHERE post_id = value AND reason = ?)""",
        *(to_json(post_ids), reason),
    ):
        with recounted(archive, new):
            archive.run("INSERT OR IGNORE INTO withheld_posts SELECT value, ? FROM json_each(?)", reason, to_json(new))


def release(archive: Archive, thread_ids: Sequence[int], post_ids: Sequence[int], reason: Reason) -> None:
    """Take the marks of one reason off these threads and these posts."""
    listed = "IN (SELECT value FROM json_each(?)) AND reason = ?"
    archive.run(f"DELETE FROM withheld_threads WHERE thread_id {listed}", to_json(thread_ids), reason)
    with recounted(archive, post_ids):
        archive.run(f"DELETE FROM withheld_posts WHERE post_id {listed}", to_json(post_ids), reason)


def mark_hidden(archive: Archive, thread_id: int) -> None:
    """Withhold whatever the thread holds that the operator has hidden, here or in another copy. It only adds marks."""
    if not archive.value("SELECT 1 FROM hidden_places UNION ALL SELECT 1 FROM hidden_boards"):
        return
    hidden = "CROSS JOIN hidden_places USING (supplier, board, number, sub_number, time)"
    if archive.value(
        f"""SELECT 1 FROM withheld_threads WHERE thread_id = ?1 AND reason = 'hidden'
        UNION ALL SELECT 1 FROM ({places_of_threads("t.id = ?1")}) {hidden} WHERE is_thread""",
        thread_id,
    ):
        withhold_thread(archive, thread_id, "hidden")
        return
    post_ids = archive.column(
        f"""SELECT id FROM ({places_of_posts("p.thread_id = ?1")}) {hidden} WHERE NOT is_thread
        UNION SELECT p.id FROM threads merged CROSS JOIN withheld_threads w ON w.thread_id = merged.id
            CROSS JOIN hops h ON h.thread_id = merged.id CROSS JOIN stops s ON s.hop_id = h.id
            CROSS JOIN posts p ON p.id = s.post_id
        WHERE merged.merged_into = ?1 AND reason = 'hidden' AND p.thread_id = ?1
        UNION SELECT p.id FROM threads t CROSS JOIN boards b ON b.id = t.board_id
            CROSS JOIN hidden_boards USING (supplier, name) CROSS JOIN posts p ON p.thread_id = t.id
        WHERE t.id = ?1 AND p.first_board_id != b.id""",
        thread_id,
    )
    if post_ids:
        withhold_posts(archive, post_ids, "hidden")
