"""The lists that pages show. Each is read a page at a time, through an index."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from chancore import MessageId, State
from storage.database import Archive, to_json
from storage.media.store import Blob
from storage.read.lookup import find_message, message_id_of
from storage.write import boards
from storage.write.boards import Board

HOUR, DAY = 3600, 86_400


class Card(NamedTuple):
    """A thread in brief, with its opening post."""

    id: int
    message_id: str
    board: Board
    number: int
    state: State
    post_count: int
    time: int
    mirrored_from: str | None
    subject: str | None
    text: str | None
    html: str | None
    suppliers: list[str]


class Cover(NamedTuple):
    """The stored picture that stands for a thread."""

    sha256: str
    type: str
    spoiler: bool


class Entry(NamedTuple):
    """A post in a list of links."""

    thread_id: int
    message_id: str
    number: int
    sub_number: int


class Shelf:
    """The threads on show: here, all that the archive holds. Make a new one for each request."""

    _threads, _posts, _activity = "threads", "posts", "activity"

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._board = cache(partial(boards.get, archive))

    def shows_thread(self, thread_id: int) -> bool:
        return bool(self.archive.value(f"SELECT 1 FROM {self._threads} WHERE id = ?", thread_id))

    def shows_post(self, message_id: str, authority: str) -> bool:
        """Whether a post that the archive holds has a page."""
        return True

    def shows_blob(self, path: str) -> bool:
        """Whether a stored file can be linked to."""
        return True

    def every_board(self) -> list[Board]:
        return boards.every(self.archive)

    @cached_property
    def _second_copies(self) -> set[str]:
        """The authorities of which some board is also held from one that comes first."""
        first: dict[tuple[str, str], str] = {}
        every = self.every_board()
        return {b.authority for b in every if first.setdefault((b.supplier, b.name), b.authority) != b.authority}

    def is_second_copy(self, message_id: str, authority: str) -> bool:
        """Whether the message id alone leads to another copy of the post than this authority's."""
        if authority not in self._second_copies:
            return False
        id = MessageId.parse(message_id)
        return find_message(self.archive, id) != find_message(self.archive, id, authority)

    def boards(self) -> list[Board]:
        """Those with a thread or a post."""
        used = self.archive.column(
            f"""SELECT id FROM boards b WHERE EXISTS (SELECT 1 FROM {self._threads} WHERE board_id = b.id)
            OR EXISTS (SELECT 1 FROM {self._activity} WHERE board_id = b.id AND posts)
            ORDER BY supplier, name, authority"""
        )
        return [self._board(id) for id in used]

    def states(self, board: Board) -> dict[State, int]:
        """How many of the board's threads are in each state. Tombstones are never listed."""
        sql = f"SELECT state, count(*) FROM {self._threads} WHERE board_id = ? AND state != 'removed' GROUP BY 1"
        return dict(map(tuple, self.archive.all(sql, board.id)))

    def catalog(self, board: Board, state: str | None, offset: int, limit: int) -> list[Card]:
        """Latest reply first."""
        ids = self.archive.column(
            f"""SELECT id FROM {self._threads} WHERE board_id = ? AND state {"=" if state else "!="} ?
            ORDER BY last_post_time DESC, id DESC LIMIT ? OFFSET ?""",
            *(board.id, state or "removed", limit, offset),
        )
        return self.cards(ids)

    def labels(self, offset: int, limit: int) -> list[tuple[str, int]]:
        """Each label, with its number of threads."""
        rows = self.archive.all(
            f"""SELECT label, count(*) FROM thread_labels CROSS JOIN {self._threads} t ON t.id = thread_id
            WHERE state != 'removed' GROUP BY label ORDER BY label LIMIT ? OFFSET ?""",
            *(limit, offset),
        )
        return [(label, count) for label, count in rows]

    def labelled(self, label: str, authority: str, offset: int, limit: int) -> list[Card]:
        """The threads under one of our labels, or one of an authority's. Latest capture first."""
        ids = self.archive.column(
            f"""SELECT thread_id FROM {"mirrored_labels" if authority else "thread_labels"}
                CROSS JOIN {self._threads} t ON t.id = thread_id CROSS JOIN boards b ON b.id = t.board_id
            WHERE label = ? AND ? IN ('', b.authority) AND state != 'removed'
            ORDER BY thread_id DESC LIMIT ? OFFSET ?""",
            *(label, authority, limit, offset),
        )
        return self.cards(ids)

    def labels_of(self, thread_id: int) -> list[str]:
        return self.archive.column("SELECT label FROM thread_labels WHERE thread_id = ? ORDER BY 1", thread_id)

    def cards(self, thread_ids: Sequence[int]) -> list[Card]:
        rows = self.archive.all(
            """SELECT t.id, t.board_id, t.state, t.post_count, t.mirrored_from, t.subject, p.text, p.html,
                p.first_board_id, p.first_number, p.sub_number, p.time, p.archives,
                (SELECT number FROM hops WHERE thread_id = t.id ORDER BY position DESC) AS number
            FROM json_each(?) j CROSS JOIN threads t ON t.id = j.value JOIN posts p ON p.id = t.opener_id
            ORDER BY j.key""",
            to_json(thread_ids),
        )
        return [self._card(row) for row in rows]

    def _card(self, row: sqlite3.Row) -> Card:
        board = self._board(row["board_id"])
        return Card(
            row["id"], self._message_id(row), board, row["number"], row["state"], row["post_count"], row["time"],
            row["mirrored_from"], row["subject"], row["text"], row["html"],
            [board.supplier, *filter(None, row["archives"].split("-"))],
        )  # fmt: skip

    def _message_id(self, post: sqlite3.Row) -> str:
        board = self._board(post["first_board_id"])
        return message_id_of(board, post["first_number"], post["sub_number"], post["time"], post["archives"])

    def cover(self, thread_id: int) -> Cover | None:
        row = self.archive.one(
            """SELECT b.sha256, b.type, f.spoiler FROM threads t JOIN files f ON f.post_id = t.opener_id
                JOIN blobs b ON b.sha256 = coalesce(f.thumb_sha256, f.sha256)
            WHERE t.id = ? AND NOT f.removed AND NOT f.banned AND b.type LIKE 'image/%' ORDER BY f.id""",
            thread_id,
        )
        return Cover(*row) if row else None

    def merged_into(self, thread_id: int) -> int | None:
        id: int | None = self.archive.value("SELECT merged_into FROM threads WHERE id = ?", thread_id)
        return id

    def message_ids(self, thread_id: int) -> list[str]:
        """Of all its posts, tombstones too."""
        sql = "SELECT first_board_id, first_number, sub_number, time, archives FROM posts WHERE thread_id = ?"
        return [self._message_id(row) for row in self.archive.all(sql, thread_id)]

    def is_removed(self, thread_id: int, post_id: int | None = None) -> bool:
        return bool(
            self.archive.value("SELECT state = 'removed' FROM threads WHERE id = ?", thread_id)
            or self.archive.value("SELECT fate = 'removed' FROM posts WHERE id = ?", post_id)
        )

    def blob(self, sha256: str) -> Blob | None:
        """A stored file or thumbnail, unless its source has banned it from every post that has it."""
        row = self.archive.one(
            """SELECT sha256, md5, size, type FROM blobs WHERE sha256 = ?1 AND EXISTS (
                SELECT 1 FROM files f WHERE (f.sha256 = ?1 OR f.thumb_sha256 = ?1) AND NOT removed AND NOT banned)""",
            sha256,
        )
        return Blob(*row) if row else None

    def entries(self, start: int, end: int, offset: int, limit: int) -> list[Entry]:
        """The posts of a period, oldest first."""
        rows = self.archive.all(
            f"""SELECT p.thread_id, p.number, first_board_id, first_number, sub_number, p.time, archives FROM (
                SELECT id FROM {self._posts} WHERE time >= ? AND time < ? ORDER BY time, id LIMIT ? OFFSET ?
            ) JOIN posts p USING (id) WHERE fate IS NOT 'removed' ORDER BY p.time, p.id""",
            *(start, end, limit, offset),
        )
        return [Entry(row["thread_id"], self._message_id(row), row["number"], row["sub_number"]) for row in rows]

    def has_entries(self, start: int, end: int, offset: int) -> bool:
        sql = f"SELECT 1 FROM {self._posts} WHERE time >= ? AND time < ? LIMIT 1 OFFSET ?"
        return bool(self.archive.value(sql, start, end, offset))

    def next_active(self, time: int) -> int | None:
        """The start of the first hour with a post, from this time on."""
        hour = self.archive.value(
            f"""SELECT min((SELECT min(hour) FROM {self._activity} WHERE board_id = b.id AND hour >= ? AND posts))
            FROM boards b""",
            time // HOUR,
        )
        return None if hour is None else int(hour) * HOUR

    def posts_between(self, start: int, end: int) -> int:
        """Both times are on the hour."""
        sql = f"""SELECT total(posts) FROM {self._activity}
            WHERE board_id IN (SELECT id FROM boards) AND hour >= ? AND hour < ?"""
        return int(self.archive.value(sql, start // HOUR, end // HOUR))

    def span(self, board: Board) -> tuple[int, int, int]:
        """The board's number of posts, and the starts of its first and last hours with any."""
        posts, first, last = self.archive.all(
            f"SELECT total(posts), min(hour), max(hour) FROM {self._activity} WHERE board_id = ? AND posts", board.id
        )[0]
        return int(posts), (first or 0) * HOUR, (last or 0) * HOUR

    def activity(self, board: Board, start: int, step: int, steps: int) -> list[int]:
        """Posts in each of a run of periods. The times are whole hours."""
        rows = self.archive.all(
            f"SELECT (hour - ?2) / ?3, sum(posts) FROM {self._activity} WHERE board_id = ?1 AND hour >= ?2 GROUP BY 1",
            *(board.id, start // HOUR, step // HOUR),
        )
        counts = dict(map(tuple, rows))
        return [counts.get(index, 0) for index in range(steps)]
