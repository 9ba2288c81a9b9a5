"""The list of watches, formatted for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from chancore.printable import printable
from chanvault.operations.watch_list import WatchRow
from chanvault.output.tables import table
from publish.monitoring.problems import span

_HEADINGS = ("target", "from", "state", "posts", "files", "waiting", "looked", "")
_SUBJECT_LENGTH = 40


def watch_table(rows: Sequence[WatchRow], now: float) -> list[str]:
    cells = [_HEADINGS, *(_cells(row, now) for row in rows)]
    return [printable(line) for line in table(cells, left=(0, 1, 2, 7))]


def _cells(row: WatchRow, now: float) -> tuple[str, ...]:
    figures = (f"{number:,}" for number in (row.posts, row.files, row.files_waiting))
    looked = f"{span(now - row.last_look)} ago" if row.last_look else "never"
    note = f"error: {row.error}" if row.error else (row.subject or "")[:_SUBJECT_LENGTH]
    return row.target, row.source, row.state, *figures, looked, note
