"""The lists that pages show. Each is read a page at a time, through an index."""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from chancore import MessageId, State
from storage.database import Archive, to_json
from storage.read.board_threads import BoardThreads
from storage.read.lookup import find_message, message_id_of
from storage.read.records import Reader
from storage.read.surroundings import surrounding_posts
from storage.rows import Board, all_boards, get_board

HOUR, DAY = 3600, 86_400


class ThreadSummary(NamedTuple):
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


class Thumbnail(NamedTuple):
    """The stored picture that a catalog shows for a thread."""

    sha256: str
    type: str
    spoiler: bool


class ListedPost(NamedTuple):
    """A post in a list of links."""

    thread_id: int
    message_id: str
    number: int
    sub_number: int


class PostPlace(NamedTuple):
    """Where a post stands now."""

    message_id: str
    number: int
    opener: str  # the message id that names its thread


class ThreadLists:
    """Lists and counts of the whole archive's threads and posts. Make a new one for each request."""

    _threads = "threads"

    def __init__(self, archive: Archive) -> None:
        self.archive, self.reader = archive, Reader(archive)
        self._shown = self.reader.visibility
        self._board = cache(partial(get_board, archive))

    @cached_property
    def _activity(self) -> str:
        return self._shown.activity()

    def includes_thread(self, thread_id: int) -> bool:
        return bool(self.archive.value(f"SELECT 1 FROM {self._threads} WHERE id = ?", thread_id))

    def includes_post(self, message_id: str, authority: str) -> bool:
        """Whether a post that the archive holds has a page."""
        return True

    def locate(self, message_id: str, authority: str) -> PostPlace | None:
        """Return where one authority's copy of a post stands, if it has a page."""
        found = find_message(self.archive, MessageId.parse(message_id), authority)
        if not found or not self.includes_post(message_id, authority):
            return None
        columns = "number, first_board_id, first_number, sub_number, time, archives"
        post, opener = self.archive.all(
            f"""SELECT {columns} FROM posts WHERE id = ? UNION ALL
            SELECT {columns} FROM posts WHERE id = (SELECT opener_id FROM threads WHERE id = ?)""",
            *(found.post_id, found.thread_id),
        )
        return PostPlace(self._message_id(post), post["number"], self._message_id(opener))

    def around(self, thread: ThreadSummary, post_id: int) -> set[int]:
        """Return the ids of the posts that one post's page needs."""
        return surrounding_posts(self.reader, thread.id, post_id, thread.board.authority)

    def all_boards(self) -> list[Board]:
        """Every board that is not hidden."""
        return [board for board in all_boards(self.archive) if board.id not in self._shown.hidden_board_ids]

    @cached_property
    def _duplicate_authorities(self) -> set[str]:
        """The authorities with a board that we also hold under an authority that sorts earlier (ours is first)."""
        first: dict[tuple[str, str], str] = {}
        every = self.all_boards()
        return {b.authority for b in every if first.setdefault((b.supplier, b.name), b.authority) != b.authority}

    def is_second_copy(self, message_id: str, authority: str) -> bool:
        """Whether looking up the message id without an authority finds another copy than this authority's."""
        if not authority or authority not in self._duplicate_authorities:
            return False
        id = MessageId.parse(message_id)
        return find_message(self.archive, id) != find_message(self.archive, id, authority)

    def boards(self) -> list[Board]:
        """Return the boards that have a thread or a post."""
        used = self.archive.column(
            f"""SELECT id FROM boards b WHERE {self._shown.board("b.id")} AND (
                EXISTS (SELECT 1 FROM {self._threads} WHERE board_id = b.id)
                OR EXISTS (SELECT 1 FROM {self._activity} WHERE board_id = b.id AND posts))
            ORDER BY supplier, name, authority"""
        )
        return [self._board(id) for id in used]

    def count_by_state(self, board: Board) -> dict[State, int]:
        """How many of the board's threads are in each state. Tombstones are never listed."""
        sql = f"""SELECT state, count(*) FROM {self._threads} t
            WHERE board_id = ? AND {self._shown.thread("t")} GROUP BY 1"""
        return dict(map(tuple, self.archive.all(sql, board.id)))

    def of_board(self, board: Board) -> BoardThreads:
        return BoardThreads(self.archive, self._shown, self._threads, board)

    def catalog(self, board: Board, state: str | None, offset: int, limit: int) -> list[ThreadSummary]:
        """Return a page of the board's threads, latest reply first."""
        ids = self.archive.column(
            f"""SELECT id FROM {self._threads} t
            WHERE board_id = ?1 AND {self._shown.thread("t")} {"AND state = ?2" if state else ""}
            ORDER BY last_post_time DESC, id DESC LIMIT ?3 OFFSET ?4""",
            *(board.id, state, limit, offset),
        )
        return self.summaries(ids)

    def labels(self, offset: int, limit: int) -> list[tuple[str, int]]:
        """Each label, with its number of threads."""
        rows = self.archive.all(
            f"""SELECT label, count(*) FROM thread_labels CROSS JOIN {self._threads} t ON t.id = thread_id
            WHERE {self._shown.thread("t")} GROUP BY label ORDER BY label LIMIT ? OFFSET ?""",
            *(limit, offset),
        )
        return [(label, count) for label, count in rows]

    def received_labels(self, thread_id: int | None = None) -> list[tuple[str, str, int]]:
        """The labels that came with mirrored threads, or with one of them: each authority, label and count."""
        rows = self.archive.all(
            f"""SELECT b.authority, label, count(*) FROM mirrored_labels
                CROSS JOIN {self._threads} t ON t.id = thread_id CROSS JOIN boards b ON b.id = t.board_id
            WHERE {"thread_id = ?" if thread_id else "? IS NULL"} AND {self._shown.thread("t")} GROUP BY 1, 2""",
            thread_id,
        )
        return [(authority, label, count) for authority, label, count in rows]

    def labelled_threads(self, label: str, authority: str = "") -> list[int]:
        """The ids of the threads under one of our labels, or one of an authority's. Latest capture first."""
        return self.archive.column(
            f"""SELECT thread_id FROM {"mirrored_labels" if authority else "thread_labels"}
                CROSS JOIN {self._threads} t ON t.id = thread_id CROSS JOIN boards b ON b.id = t.board_id
            WHERE label = ? AND ? IN ('', b.authority) AND {self._shown.thread("t")} ORDER BY thread_id DESC""",
            *(label, authority),
        )

    def quoting_openers(self, thread_ids: Sequence[int]) -> dict[int, int]:
        """Return the id of each thread's opening post, if that may be shown and quotes something."""
        rows = self.archive.all(
            f"""SELECT t.id, p.id FROM json_each(?) j CROSS JOIN threads t ON t.id = j.value
                CROSS JOIN posts p ON p.id = t.opener_id WHERE p.quotes IS NOT NULL AND {self._shown.post("p")}""",
            to_json(thread_ids),
        )
        return dict(map(tuple, rows))

    def id_ranges(self, size: int) -> list[int]:
        """Return each n for which `own_threads(n * size, (n + 1) * size)` has a thread."""
        last = self.archive.value("SELECT coalesce(max(id), 0) FROM threads")
        return [n for n in range(last // size + 1) if self.own_threads(n * size, (n + 1) * size, limit=1)]

    def own_threads(self, start: int, end: int, limit: int = -1) -> dict[int, int]:
        """Return the time of the last post of each thread in a range of ids, leaving out mirrored copies."""
        rows = self.archive.all(
            f"""SELECT t.id, last_post_time FROM threads t CROSS JOIN boards b ON b.id = board_id
            WHERE t.id >= ? AND t.id < ? AND authority = '' AND post_count AND {self._shown.thread("t")} LIMIT ?""",
            *(start, end, limit),
        )
        return dict(map(tuple, rows))

    def summaries(self, thread_ids: Sequence[int]) -> list[ThreadSummary]:
        thread_shown, opener_shown = self._shown.thread("t"), self._shown.post("p")
        rows = self.archive.all(
            f"""SELECT t.id, t.board_id, iif({thread_shown}, t.state, 'removed') AS state,
                {self._shown.post_count("t")} AS post_count,
                t.mirrored_from, t.subject, p.text, p.html, {thread_shown} AND {opener_shown} AS shown,
                p.first_board_id, p.first_number, p.sub_number, p.time, p.archives,
                (SELECT number FROM hops WHERE thread_id = t.id ORDER BY position DESC) AS number
            FROM json_each(?) j CROSS JOIN threads t ON t.id = j.value JOIN posts p ON p.id = t.opener_id
            ORDER BY j.key""",
            to_json(thread_ids),
        )
        return [self._summary(row) for row in rows]

    def _summary(self, row: sqlite3.Row) -> ThreadSummary:
        board = self._board(row["board_id"])
        subject, text, html = (row[column] if row["shown"] else None for column in ("subject", "text", "html"))
        return ThreadSummary(
            row["id"], self._message_id(row), board, row["number"], row["state"], row["post_count"], row["time"],
            row["mirrored_from"], subject, text, html,
            [board.supplier, *filter(None, row["archives"].split("-"))],
        )  # fmt: skip

    def _message_id(self, post: sqlite3.Row) -> str:
        board = self._board(post["first_board_id"])
        return message_id_of(board, post["first_number"], post["sub_number"], post["time"], post["archives"])

    def thumbnail(self, thread_id: int) -> Thumbnail | None:
        row = self.archive.one(
            f"""SELECT b.sha256, b.type, f.spoiler FROM threads t JOIN files f ON f.post_id = t.opener_id
                JOIN blobs b ON b.sha256 = coalesce(f.thumb_sha256, f.sha256)
            WHERE t.id = ? AND {self._shown.file_bytes("f")} AND b.type LIKE 'image/%' ORDER BY f.id""",
            thread_id,
        )
        return Thumbnail(*row) if row else None

    def merged_into(self, thread_id: int) -> int | None:
        id: int | None = self.archive.value("SELECT merged_into FROM threads WHERE id = ?", thread_id)
        return id

    def message_ids(self, thread_id: int) -> list[str]:
        """Return the message ids of all the thread's posts, including tombstones."""
        sql = "SELECT first_board_id, first_number, sub_number, time, archives FROM posts WHERE thread_id = ?"
        return [self._message_id(row) for row in self.archive.all(sql, thread_id)]

    def posts(self, start: int, end: int, offset: int, limit: int) -> list[ListedPost]:
        """The posts of a period, oldest first."""
        chosen = "SELECT id FROM posts WHERE time >= ? AND time < ? ORDER BY time, id LIMIT ? OFFSET ?"
        return self._listed_posts(chosen, start, end, limit, offset)

    def _listed_posts(self, select_ids: str, *parameters: object) -> list[ListedPost]:
        rows = self.archive.tuples(
            f"""SELECT thread_id, number, first_board_id, first_number, sub_number, time, archives
            FROM ({select_ids}) CROSS JOIN posts p USING (id) WHERE {self._shown.post("p")} ORDER BY time, p.id""",
            *parameters,
        )
        return [
            ListedPost(thread_id, message_id_of(self._board(board_id), first, sub, time, archives), number, sub)
            for thread_id, number, board_id, first, sub, time, archives in rows
        ]

    def count_listed(self, start: int, end: int) -> int:
        """Count what `posts` pages through."""
        return int(self.archive.value("SELECT count(*) FROM posts WHERE time >= ? AND time < ?", start, end))

    def has_posts(self, start: int, end: int, offset: int) -> bool:
        sql = "SELECT 1 FROM posts WHERE time >= ? AND time < ? LIMIT 1 OFFSET ?"
        return bool(self.archive.value(sql, start, end, offset))

    def next_active_hour(self, time: int) -> int | None:
        """The start of the first hour with a post, from this time on."""
        hour = self.archive.value(
            f"""SELECT min((SELECT min(hour) FROM {self._activity} WHERE board_id = b.id AND hour >= ? AND posts))
            FROM boards b""",
            time // HOUR,
        )
        return None if hour is None else int(hour) * HOUR

    def count_posts(self, start: int, end: int) -> int:
        """Count the posts from `start` to `end`, which must both be whole hours."""
        sql = f"""SELECT total(posts) FROM {self._activity}
            WHERE board_id IN (SELECT id FROM boards) AND hour >= ? AND hour < ?"""
        return int(self.archive.value(sql, start // HOUR, end // HOUR))

    def totals(self, board: Board) -> tuple[int, int, int]:
        """The number of posts that stand on the board, and the starts of the first and last hours with any."""
        posts, first, last = self.archive.all(
            f"SELECT total(posts), min(hour), max(hour) FROM {self._hours_of(board)} WHERE posts"
        )[0]
        return int(posts), (first or 0) * HOUR, (last or 0) * HOUR

    def activity(self, board: Board, start: int, step: int, steps: int) -> list[int]:
        """Count the posts in `steps` periods of `step` seconds each. `start` and `step` must be whole hours."""
        rows = self.archive.all(
            f"SELECT (hour - ?1) / ?2, sum(posts) FROM {self._hours_of(board)} WHERE hour >= ?1 GROUP BY 1",
            *(start // HOUR, step // HOUR),
        )
        counts = dict(map(tuple, rows))
        return [counts.get(index, 0) for index in range(steps)]

    def _hours_of(self, board: Board) -> str:
        """A table with the columns `hour` and `posts`, in which a moved post counts on its present board."""
        written = f"SELECT hour, posts FROM {self._activity} WHERE board_id = {board.id}"
        if not (moved := self._moved_posts.get(board.id)):
            return f"({written})"
        values = ", ".join(f"({hour}, {posts})" for hour, posts in moved.items())
        return f"(SELECT hour, sum(posts) AS posts FROM ({written} UNION ALL VALUES {values}) GROUP BY 1)"

    @cached_property
    def _moved_posts(self) -> dict[int, Counter[int]]:
        """What moves have added to each board's posts of each hour. `_activity` counts a post on its first board."""
        changes: dict[int, Counter[int]] = defaultdict(Counter)
        for first_board, board, hour, count in self.archive.tuples(
            f"""SELECT first_board_id, t.board_id, time / {HOUR}, count(*)
            FROM (SELECT DISTINCT post_id FROM stops) CROSS JOIN posts p ON p.id = post_id
                CROSS JOIN threads t ON t.id = p.thread_id
            WHERE first_board_id != t.board_id AND {self._shown.post("p")} GROUP BY 1, 2, 3"""
        ):
            changes[first_board][hour] -= count
            changes[board][hour] += count
        return changes
