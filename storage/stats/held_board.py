"""What the archive holds of one board, hour by hour, with our own capture and mirrored copies taken together."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from storage.database import Archive, to_json
from storage.read import HOUR
from storage.read.visibility import Visibility
from storage.rows import all_boards

NUMBERS_BEFORE, NUMBERS_AFTER = 10, 100

_IN_NO_EARLIER_COPY = """NOT EXISTS (
    SELECT 1 FROM posts other WHERE other.first_board_id IN (SELECT value FROM json_each(?2))
    AND (other.first_number, other.sub_number, other.time) = (p.first_number, p.sub_number, p.time) AND {})"""


class NumberedHour(NamedTuple):
    """The posts of one hour that took a number from the board: tombstones too, but no ghost posts."""

    hour: int
    posts: int
    lowest_number: int


class NumberedPost(NamedTuple):
    number: int
    time: int


class HeldBoard:
    """The largest copy is read from its hourly totals. Only the posts of any other copies are read one by one."""

    def __init__(self, archive: Archive, shown: Visibility, name: str, ids: list[int]) -> None:
        self._archive, self._shown = archive, shown
        self.name, self.ids = name, ids

    @cached_property
    def _copies(self) -> list[tuple[int, str]]:
        """Each copy's id, largest first, with the ids of those before it as JSON."""
        size = "SELECT total(posts) FROM activity WHERE board_id = ?"
        ids = sorted(self.ids, key=lambda id: -self._archive.value(size, id)) if len(self.ids) > 1 else self.ids
        return [(id, to_json(ids[:index])) for index, id in enumerate(ids)]

    def _by_hour(self, sql: str, *parameters: object) -> Counter[int]:
        return Counter(dict(self._archive.tuples(sql, *parameters)))

    @cached_property
    def posts(self) -> Counter[int]:
        """The posts that may be shown, by hour."""
        (largest, _), *others = self._copies
        found = self._by_hour(f"SELECT hour, posts FROM {self._shown.activity()} WHERE board_id = ? AND posts", largest)
        for copy in others:
            found += self._by_hour(
                f"""SELECT time / {HOUR}, count(*) FROM posts p WHERE first_board_id = ?1 AND {self._shown.post("p")}
                AND {_IN_NO_EARLIER_COPY.format(self._shown.post("other"))} GROUP BY 1""",
                *copy,
            )
        return found

    @cached_property
    def threads(self) -> Counter[int]:
        """The threads that may be shown, by the hour in which they began."""
        if len(self.ids) == 1:
            found: dict[int, int] = {}
            sql = f"SELECT hour, threads FROM {self._shown.thread_starts()} WHERE board_id = ?"
            for hour, threads in self._archive.tuples(sql, *self.ids):
                found[hour] = found.get(hour, 0) + threads
            return Counter(found)
        return self._by_hour(
            f"""SELECT ts / {HOUR}, count(*) FROM (
                SELECT DISTINCT ts, (SELECT number FROM hops WHERE thread_id = t.id ORDER BY position) FROM threads t
                WHERE board_id IN (SELECT value FROM json_each(?)) AND {self._shown.thread("t")}) GROUP BY 1""",
            to_json(self.ids),
        )

    def numbered_hours(self, first_hour: int = 0) -> list[NumberedHour]:
        (largest, _), *others = self._copies
        sql = "SELECT hour, posts - ghosts, lowest_number FROM activity WHERE board_id = ? AND posts > ghosts"
        totals = list(
            map(NumberedHour._make, self._archive.tuples(f"{sql} AND hour >= ? ORDER BY hour", largest, first_hour))
        )
        if not others:
            return totals
        hours = {total.hour: total for total in totals}
        for copy in others:
            for hour, posts, lowest in self._archive.tuples(
                f"""SELECT time / {HOUR}, count(*), min(first_number) FROM posts p
                WHERE first_board_id = ?1 AND sub_number = 0 AND {_IN_NO_EARLIER_COPY.format("true")} GROUP BY 1""",
                *copy,
            ):
                held = hours.get(hour, NumberedHour(hour, 0, lowest))
                hours[hour] = NumberedHour(hour, held.posts + posts, min(held.lowest_number, lowest))
        return sorted(total for total in hours.values() if total.hour >= first_hour)

    def picked_posts(self) -> Counter[int]:
        """The posts that were captured without the rest of the board, by hour."""
        sql = "SELECT hour, posts FROM picked_posts WHERE board_id IN (SELECT value FROM json_each(?))"
        return self._by_hour(sql, to_json(self.ids))

    def numbers_of_moved_posts(self) -> list[int]:
        """The numbers that this board gave to posts which are held under an earlier number, in order."""
        return self._archive.column(
            """SELECT DISTINCT s.number FROM stops s CROSS JOIN posts p ON p.id = s.post_id
            WHERE s.board_id IN (SELECT value FROM json_each(?)) AND p.sub_number = 0
                AND (p.first_board_id, p.first_number) != (s.board_id, s.number) ORDER BY 1""",
            to_json(self.ids),
        )

    def numbers_around(self, number: int) -> list[int]:
        """Some of the held numbers on either side of this one, in order."""
        sql = """SELECT first_number FROM posts INDEXED BY posts_by_message_id
            WHERE first_board_id = ? AND first_number {} ? AND sub_number = 0 ORDER BY first_number {} LIMIT {}"""
        sides = sql.format("<", "DESC", NUMBERS_BEFORE), sql.format(">=", "ASC", NUMBERS_AFTER)
        return sorted({each for id in self.ids for side in sides for each in self._archive.column(side, id, number)})

    def watch_periods(self) -> list[tuple[float, float]]:
        sql = "SELECT started, ended FROM watch_periods WHERE board_id IN (SELECT value FROM json_each(?)) ORDER BY 1"
        return [(started, ended) for started, ended in self._archive.all(sql, to_json(self.ids))]

    def first_post(self, hour: NumberedHour) -> NumberedPost:
        return min(self._posts_in(hour, "posts_by_message_id", "ASC", 2**63 - 1))

    def last_post(self, hour: NumberedHour, below: int | None) -> NumberedPost:
        """The post with the hour's highest number. Knowing a number above it spares reading the whole hour."""
        return max(
            self._posts_in(hour, "posts_by_message_id" if below else "posts_by_time", "DESC", below or 2**63 - 1)
        )

    def _posts_in(self, hour: NumberedHour, index: str, order: str, below: int) -> list[NumberedPost]:
        sql = f"""SELECT first_number, time FROM posts INDEXED BY {index}
            WHERE first_board_id = ?1 AND first_number >= ?2 AND first_number < ?3 AND sub_number = 0
                AND time >= ?4 AND time < ?4 + {HOUR} ORDER BY first_number {order} LIMIT 1"""
        rows = (self._archive.one(sql, id, hour.lowest_number, below, hour.hour * HOUR) for id in self.ids)
        # The totals were read earlier, and the daemon may have merged a post away since.
        return [NumberedPost(*row) for row in rows if row] or [NumberedPost(hour.lowest_number, hour.hour * HOUR)]


def held_boards(archive: Archive, shown: Visibility) -> list[HeldBoard]:
    """Every board, in order of name."""
    ids: dict[str, list[int]] = {}
    for board in all_boards(archive):
        ids.setdefault(f"{board.supplier}/{board.name}", []).append(board.id)
    return [HeldBoard(archive, shown, name, copies) for name, copies in ids.items()]
