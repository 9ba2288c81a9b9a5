"""The share of the wanted files of recent posts that the archive holds."""

from __future__ import annotations

from dataclasses import dataclass

from storage.database import Archive
from storage.queue import COUNTING_PERIOD


@dataclass(frozen=True, slots=True)
class FileShare:
    """A full file and a thumbnail each count as one. What a watch's rules leave out is not wanted."""

    held: int
    wanted: int

    @property
    def share(self) -> float:
        return self.held / self.wanted


def file_shares(archive: Archive, since: float) -> dict[int, FileShare]:
    """Return the share of each board that wanted any, by its id, for the posts made since about this time."""
    rows = archive.all(
        """SELECT board_id, sum(held), sum(held + missing) AS wanted FROM file_counts WHERE period >= ?
        GROUP BY board_id HAVING wanted > 0""",
        round(since / COUNTING_PERIOD),
    )
    return {board_id: FileShare(held, wanted) for board_id, held, wanted in rows}
