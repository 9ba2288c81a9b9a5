"""Values that change whenever what a page shows may have changed, and are far quicker to read than the page."""

from __future__ import annotations

from storage.database import to_json
from storage.read.records import Reader
from storage.rows import read_quotes


def archive_version(reader: Reader) -> tuple[object, ...]:
    """Changes with any thread, board or label."""
    changes = reader.archive.all(
        """SELECT (SELECT max(change) FROM threads),
            (SELECT group_concat(id || quote(title)) FROM boards),
            (SELECT group_concat(label || tag || (returned_at IS NULL)) FROM label_matches)"""
    )
    return *changes[0], *_shared_version(reader)


def thread_version(reader: Reader, thread_id: int) -> tuple[object, ...]:
    """Changes with the thread, and when a post that it quotes arrives, but not with the rest of the archive."""
    archive = reader.archive
    change, numbers, quotes = archive.all(
        """SELECT (SELECT change FROM threads WHERE id = ?1), group_concat(first_number, ' '), group_concat(quotes, ' ')
        FROM posts WHERE thread_id = ?1""",
        thread_id,
    )[0]
    outside = set((quotes or "").split()).difference((numbers or "").split())
    quoted_threads = archive.column(
        """WITH quoted AS (SELECT b.id, value FROM json_each(?) CROSS JOIN boards b WHERE b.supplier = (
            SELECT supplier FROM threads t JOIN boards ON boards.id = t.board_id WHERE t.id = ?))
        SELECT thread_id FROM quoted q CROSS JOIN posts ON (first_board_id, first_number) = (q.id, q.value)
        UNION ALL SELECT hop_id FROM quoted q CROSS JOIN stops ON (board_id, number) = (q.id, q.value)""",
        *(to_json(sorted(quote.number for quote in read_quotes(" ".join(outside)))), thread_id),
    )
    return change, quoted_threads, *_shared_version(reader)


def _shared_version(reader: Reader) -> tuple[object, ...]:
    """What any page depends on: what is withheld, the suppliers' names, and other archives' canonical URLs."""
    shown = reader.visibility
    names = reader.archive.all(
        "SELECT (SELECT group_concat(entry) FROM suppliers), (SELECT group_concat(canonical_base) FROM peers)"
    )
    return shown.thread("t"), shown.post("p"), shown.file("f"), *names[0]
