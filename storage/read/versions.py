"""Values that change whenever a page or an exported file may have changed, and are far quicker to read than it."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from storage.database import Archive, to_json
from storage.read.records import Reader
from storage.read.selected import BATCH
from storage.read.visibility import Visibility
from storage.rows import read_quotes

# Of the thread `t`. A place in the feed is a time, so it differs even in a restored backup or in another archive.
_OWN_VERSION = "t.id || '.' || t.change || '.' || coalesce((SELECT position FROM feed WHERE thread_id = t.id), '')"


class ThreadVersions:
    """A thread's version is text that changes whenever its record may have.

    A takedown changes every thread's version, as does a change in `context`: all else that the output depends on.
    """

    def __init__(self, archive: Archive, *context: object) -> None:
        self._archive = archive
        shared = repr((Visibility(archive).fingerprint(), archive.authority, context))
        self.shared = blake2b(shared.encode(errors="replace"), digest_size=8).hexdigest()

    def of(self, thread_ids: Iterable[int]) -> dict[int, str]:
        """Threads that no longer exist are left out."""
        found, ids = dict[int, str](), iter(thread_ids)
        while batch := list(islice(ids, BATCH)):
            sql = f"SELECT t.id, ? || {_OWN_VERSION} FROM json_each(?) CROSS JOIN threads t ON t.id = value"
            found.update(self._archive.tuples(sql, f"{self.shared}.", to_json(batch)))
        return found


def archive_version(reader: Reader) -> tuple[object, ...]:
    """Changes with any thread, board or label."""
    changes = reader.archive.all(
        """SELECT (SELECT max(change) FROM threads), (SELECT max(position) FROM feed),
            (SELECT group_concat(id || quote(title)) FROM boards),
            (SELECT group_concat(label || tag || (returned_at IS NULL)) FROM label_matches)"""
    )
    return *changes[0], *_shared_version(reader)


def thread_version(reader: Reader, thread_id: int) -> tuple[object, ...]:
    """Changes with the thread, and when a post that it quotes arrives, but not with the rest of the archive."""
    archive = reader.archive
    change, numbers, quotes = archive.all(
        f"""SELECT (SELECT {_OWN_VERSION} FROM threads t WHERE id = ?1),
            group_concat(first_number, ' '), group_concat(quotes, ' ')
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
