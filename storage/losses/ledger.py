"""Recording losses, and summing them by cause and source."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Row
from typing import Literal

from storage.database import Archive
from storage.losses.causes import FAILED_REQUESTS, Cause

KEPT_FOR = 30 * 86400  # seconds after an item's last report
_LONGEST_EXAMPLE = 400  # characters

_Kind = Literal["thumb", "full"]


@dataclass(frozen=True, slots=True)
class Loss:
    """All that one source has lost to one cause, with the latest example."""

    cause: Cause
    source: str
    count: int
    example: str
    reported_at: float

    def __str__(self) -> str:
        wording = self.cause.value
        if self.count == 1 and self.cause in FAILED_REQUESTS:
            return self.example  # it names the request and says what went wrong
        if self.count == 1:
            text = f"{self.source}: 1 {wording.unit} {wording.phrase} ({self.example})"
        else:
            text = f"{self.source}: {self.count:,} {wording.unit}s {wording.phrase} (latest: {self.example})"
        return f"{text}; {wording.remedy}" if wording.remedy else text


@dataclass(frozen=True, slots=True)
class Ledger:
    """Report inside the transaction that gives the item up, so that neither is stored without the other."""

    archive: Archive

    def report(self, cause: Cause, source: str, item: str, now: float, reason: str = "", count: int = 1) -> None:
        """Record that `item`, such as "lain/a/123", was not kept. It replaces any earlier report of that item.

        `source` is the board, host or watch to sum it under. No argument may hold text from a post.
        """
        self._replace(item, cause, source, count, f"{item}: {reason}" if reason else item, now)

    def report_file(
        self, cause: Cause, file_id: int, kind: _Kind, now: float, reason: str = "", source: str | None = None
    ) -> None:
        """Like `report`, for an attachment's file or thumbnail. The source is its board, unless one is given."""
        row = self.archive.one(
            """SELECT b.supplier || '/' || b.name, h.number, p.number FROM files f JOIN posts p ON p.id = f.post_id
            JOIN hops h ON h.id = p.hop_id JOIN boards b ON b.id = h.board_id WHERE f.id = ?""",
            file_id,
        )
        if row:  # otherwise it has been removed meanwhile
            board, thread, post = row
            name = f"the {'file' if kind == 'full' else 'thumbnail'} of {board}/{thread}#{post}"
            self._replace(f"{kind}:{file_id}", cause, source or board, 1, f"{name}: {reason}" if reason else name, now)

    def report_request(self, cause: Cause, host: str, request: str, now: float, reason: str) -> None:
        """Like `report`, for a failed request. It leaves alone any other report of what the request is for."""
        self._replace(f"request:{request}", cause, host, 1, f"{request}: {reason}", now)

    def clear(self, item: str) -> None:
        """The item has been kept after all."""
        if row := self.archive.one("SELECT id, cause, source, count FROM losses WHERE item = ?", item):
            self._delete([row])

    def clear_file(self, file_id: int, kind: _Kind) -> None:
        self.clear(f"{kind}:{file_id}")

    def clear_request(self, request: str) -> None:
        self.clear(f"request:{request}")

    def clear_causes(self, *causes: Cause) -> None:
        for cause in causes:
            self._delete(self.archive.all("SELECT id, cause, source, count FROM losses WHERE cause = ?", cause.key))

    def forget_old(self, now: float) -> None:
        self._delete(
            self.archive.all("SELECT id, cause, source, count FROM losses WHERE reported_at < ?", now - KEPT_FOR)
        )

    def cause_of(self, item: str) -> Cause | None:
        key = self.archive.value("SELECT cause FROM losses WHERE item = ?", item)
        return Cause[key.upper()] if key else None

    def latest(self, *items: str) -> tuple[str, float] | None:
        """The text and the time of the last report of any of these items."""
        marks = ", ".join("?" * len(items))
        row = self.archive.one(
            f"SELECT example, reported_at FROM losses WHERE item IN ({marks}) ORDER BY id DESC", *items
        )
        return (row[0], row[1]) if row else None

    def totals(self) -> list[Loss]:
        return _losses(
            self.archive.all(
                """SELECT t.cause, t.source, t.count, l.example, l.reported_at FROM loss_totals t JOIN losses l
                ON l.id = (SELECT max(id) FROM losses WHERE cause = t.cause AND source = t.source)"""
            )
        )

    def position(self) -> int:
        """A mark for `since`. Unlike a time, it is safe from a clock that is set back."""
        return int(self.archive.value("SELECT coalesce(max(id), 0) FROM losses"))

    def since(self, position: int) -> list[Loss]:
        """The sums of what has been reported after `position`, and not cleared."""
        return _losses(
            self.archive.all(
                """SELECT cause, source, sum(count), example, reported_at, max(id) FROM losses NOT INDEXED
                WHERE id > ? GROUP BY cause, source""",
                position,
            )
        )

    def _replace(self, item: str, cause: Cause, source: str, count: int, example: str, now: float) -> None:
        with self.archive.transaction():
            self.clear(item)
            example = example[:_LONGEST_EXAMPLE]
            self.archive.insert(
                "losses", item=item, cause=cause.key, source=source, count=count, example=example, reported_at=now
            )
            self._add_to_total(cause.key, source, count)

    def _delete(self, rows: list[Row]) -> None:
        with self.archive.transaction():
            for id, cause, source, count in rows:
                self.archive.run("DELETE FROM losses WHERE id = ?", id)
                self._add_to_total(cause, source, -count)
                self.archive.run("DELETE FROM loss_totals WHERE (cause, source, count) = (?, ?, 0)", cause, source)

    def _add_to_total(self, cause: str, source: str, count: int) -> None:
        sql = "INSERT INTO loss_totals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
        self.archive.run(sql, cause, source, count)


def _losses(rows: Iterable[Row]) -> list[Loss]:
    """The largest first, and those that the user asked for last."""
    found = [Loss(Cause[row[0].upper()], *row[1:5]) for row in rows]
    return sorted(found, key=lambda loss: (loss.cause.value.asked_for, -loss.count, loss.source))
