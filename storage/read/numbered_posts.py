"""Posts under the numbers that they had on one board, for outlets that know nothing of moves or of reused numbers.

A moved post is on each board where it stood. A number that was used twice means its first holder.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Literal, NamedTuple

from storage.database import to_json
from storage.read.lookup import message_id_of
from storage.read.records import Reader
from storage.rows import Board, get_board

ThreadOrder = Literal["started", "bumped"]

# A negative `hop_id` is minus the number of a thread that is not held.
_PLACES = """SELECT p.id, p.thread_id, p.first_board_id, coalesce(h.number, -p.hop_id), p.number, p.sub_number, p.time,
        {shown} FROM posts p LEFT JOIN hops h ON h.id = p.hop_id WHERE NOT p.moved AND {unmoved}
    UNION ALL SELECT p.id, p.thread_id, s.board_id, coalesce(h.number, -s.hop_id), s.number, p.sub_number, s.time,
        {shown} FROM stops s JOIN posts p ON p.id = s.post_id LEFT JOIN hops h ON h.id = s.hop_id WHERE {moved}"""


class NumberedPost(NamedTuple):
    id: int
    thread_id: int  # of the thread that holds it now
    board_id: int
    thread_number: int
    number: int
    sub_number: int
    time: int
    shown: bool

    @property
    def is_opener(self) -> bool:
        return self.number == self.thread_number and not self.sub_number


class NumberedPosts:
    def __init__(self, reader: Reader) -> None:
        self._archive, self._shown = reader.archive, reader.visibility

    def find(self, board: Board, number: int, sub_number: int = 0) -> NumberedPost | None:
        """Return the first post that had this number, even if it may not be shown."""
        return min(self._with_number(board.id, number, sub_number), key=attrgetter("time", "id"), default=None)

    def on_board(self, post_id: int, board_id: int) -> NumberedPost:
        """Return a post as it stood on this board or, if it never did, on another."""
        places = self._places("p.id = ?1", "s.post_id = ?1", post_id)
        return next((place for place in places if place.board_id == board_id), places[0])

    def opener_of(self, post: NumberedPost) -> NumberedPost | None:
        """Return the post that opened the thread in which this one stood."""
        earlier = [each for each in self._with_number(post.board_id, post.thread_number, 0) if each.time <= post.time]
        return max(earlier, key=attrgetter("time"), default=None)

    def thread_id(self, board: Board, number: int) -> int | None:
        """Return the first thread that had this number, even if it may not be shown."""
        return hop[1] if (hop := self._first_hop(board, number)) else None

    def in_thread(self, board: Board, number: int) -> list[NumberedPost]:
        """Return the posts that may be shown, in order of number."""
        if not (hop := self._first_hop(board, number)):
            return []
        found = self._places("p.thread_id = ?2 AND p.hop_id = ?1", "s.hop_id = ?1", *hop)
        by_number = {(post.number, post.sub_number): post for post in sorted(found, key=lambda post: -post.time)}
        return [post for _, post in sorted(by_number.items()) if post.shown]

    def thread_numbers(self, board: Board, order: ThreadOrder, offset: int, limit: int) -> list[int]:
        """Return a page of the threads whose opening post may be shown, latest first."""
        shown = f"{self._shown.thread('t')} AND {self._shown.post('p')}"
        if order == "started":
            sql = f"""SELECT DISTINCT h.number FROM hops h CROSS JOIN threads t ON t.id = h.thread_id
                CROSS JOIN posts p ON p.id = t.opener_id WHERE h.board_id = ? AND {shown} ORDER BY h.number DESC"""
        else:
            sql = f"""SELECT (SELECT number FROM hops WHERE thread_id = t.id ORDER BY position DESC)
                FROM threads t CROSS JOIN posts p ON p.id = t.opener_id
                WHERE t.board_id = ? AND {shown} ORDER BY t.last_post_time DESC, t.id DESC"""
        return self._archive.column(f"{sql} LIMIT ? OFFSET ?", board.id, limit, offset)

    def count_with_files(self, posts: Sequence[NumberedPost]) -> int:
        count: int = self._archive.value(
            f"""SELECT count(DISTINCT post_id) FROM files f
            WHERE post_id IN (SELECT value FROM json_each(?)) AND {self._shown.file("f")}""",
            to_json([post.id for post in posts]),
        )
        return count

    def ids_by_message_id(self, thread_id: int) -> dict[str, int]:
        """Return the id of each post in a thread's record."""
        board = cache(partial(get_board, self._archive))
        sql = "SELECT id, first_board_id, first_number, sub_number, time, archives FROM posts WHERE thread_id = ?"
        return {message_id_of(board(row[1]), *row[2:]): row[0] for row in self._archive.all(sql, thread_id)}

    def changed_at(self, thread_id: int) -> float:
        """Return when the thread's record last changed. A position in the feed is that time in microseconds."""
        return float(self._archive.value("SELECT position FROM feed WHERE thread_id = ?", thread_id) or 0) / 1e6

    def _with_number(self, board_id: int, number: int, sub_number: int) -> list[NumberedPost]:
        return self._places(
            "(p.first_board_id, p.first_number, p.sub_number) = (?1, ?2, ?3)",
            "(s.board_id, s.number, p.sub_number) = (?1, ?2, ?3)",
            *(board_id, number, sub_number),
        )

    def _first_hop(self, board: Board, number: int) -> tuple[int, int] | None:
        row = self._archive.one(
            """SELECT h.id, t.id FROM hops h JOIN threads t ON t.id = h.thread_id
            WHERE h.board_id = ? AND h.number = ? ORDER BY coalesce(h.ts, t.ts), h.id""",
            *(board.id, number),
        )
        return (row[0], row[1]) if row else None

    def _places(self, unmoved: str, moved: str, *parameters: int) -> list[NumberedPost]:
        sql = _PLACES.format(shown=self._shown.post("p"), unmoved=unmoved, moved=moved)
        return list(map(NumberedPost._make, self._archive.all(sql, *parameters)))
