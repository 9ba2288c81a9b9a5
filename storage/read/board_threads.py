"""The threads of one board, by latest reply or by the time of their start."""

from __future__ import annotations

from functools import cached_property

from storage.database import Archive, to_json
from storage.read.visibility import Visibility
from storage.rows import Board


class BoardThreads:
    """Threads that have moved to another board are listed too. `table` is `threads`, or a selection of it."""

    def __init__(self, archive: Archive, shown: Visibility, table: str, board: Board) -> None:
        self._archive, self._shown, self._table, self._board = archive, shown, table, board

    @cached_property
    def moved_away(self) -> list[int]:
        return self._archive.column(
            f"""SELECT DISTINCT t.id FROM hops later
                CROSS JOIN hops h ON h.thread_id = later.thread_id CROSS JOIN {self._table} t ON t.id = h.thread_id
            WHERE later.position > 0 AND +h.board_id = ?1 AND +t.board_id != ?1 AND {self._shown.thread("t")}""",
            self._board.id,
        )

    def by_latest_reply(self, offset: int = 0, limit: int = -1, total: int = 0) -> list[int]:
        """Given the list's `total`, a page in its second half is reached from its end."""
        if 0 < total < 2 * offset:
            sql, after = f"{self._listed('last_post_time')} ORDER BY 2, 1 LIMIT ?3 OFFSET ?4", total - offset - limit
            return self._archive.column(sql, *self._parameters, limit + min(after, 0), max(after, 0))[::-1]
        sql = f"{self._listed('last_post_time')} ORDER BY 2 DESC, 1 DESC LIMIT ?3 OFFSET ?4"
        return self._archive.column(sql, *self._parameters, limit, offset)

    def started_between(self, start: int, end: int, offset: int = 0, limit: int = -1) -> list[int]:
        """Oldest first, so that a new thread changes only the last page."""
        sql = f"{self._listed('ts', 'ts >= ?3 AND ts < ?4')} ORDER BY 2, 1 LIMIT ?5 OFFSET ?6"
        return self._archive.column(sql, *self._parameters, start, end, limit, offset)

    def count_between(self, start: int, end: int) -> int:
        sql = f"SELECT count(*) FROM ({self._listed('ts', 'ts >= ?3 AND ts < ?4')})"
        return int(self._archive.value(sql, *self._parameters, start, end))

    def first_start_from(self, time: int) -> int | None:
        return self._first_start("ts >= ?3", "ASC", time)

    def last_start_before(self, time: int) -> int | None:
        return self._first_start("ts < ?3", "DESC", time)

    def _first_start(self, condition: str, direction: str, time: int) -> int | None:
        sql = f"{self._listed('ts', condition)} ORDER BY 2 {direction} LIMIT 1"
        return row[1] if (row := self._archive.one(sql, *self._parameters, time)) else None

    @property
    def _parameters(self) -> tuple[int, str]:
        return self._board.id, to_json(self.moved_away)

    def _listed(self, column: str, condition: str = "true") -> str:
        select = f"SELECT id, {column} FROM {self._table} t WHERE {condition}"
        here = f"{select} AND board_id = ?1 AND {self._shown.thread('t')}"
        return f"{here} UNION ALL {select} AND id IN (SELECT value FROM json_each(?2))" if self.moved_away else here
