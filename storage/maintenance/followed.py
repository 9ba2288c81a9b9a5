"""The parts of an archive's health that concern what the operator asked for: named threads, exports and alerts."""

from __future__ import annotations

from dataclasses import dataclass

from storage.database import Archive
from storage.queue import Outbox, Tracks
from storage.read.visibility import Visibility
from storage.rows import get_board


@dataclass(frozen=True, slots=True)
class NamedThread:
    name: str
    posts: int
    fetched_at: float | None
    failing: bool


def named_threads(archive: Archive) -> list[NamedThread]:
    """Those that are still followed."""
    count = f"SELECT count(*) FROM posts p WHERE thread_id = ? AND {Visibility(archive).post('p')}"
    return [
        NamedThread(
            f"{track.supplier}/{get_board(archive, track.board_id).name}/{track.number}",
            archive.value(count, track.thread_id),
            track.fetched_at,
            bool(track.failures),
        )
        for track in Tracks(archive).named()
    ]


def export_errors(archive: Archive) -> dict[str, str]:
    """What went wrong in the last run of each of the config's exports, by its output."""
    errors = ((export, archive.state.export_error(export.key).get()) for export in archive.config.exports)
    return {str(export.output): error for export, error in errors if error}


def alert_errors(archive: Archive) -> list[str]:
    names = dict.fromkeys(alert.name for alert in archive.config.alerts)
    return [error for name in names for error in Outbox(archive, name).errors()]


def count_tombstones(archive: Archive) -> tuple[dict[int, int], dict[int, int]]:
    """Count by board the threads, and then the posts, that may not be shown. It reads no other posts."""
    shown = Visibility(archive)
    threads = archive.all(f"SELECT board_id, count(*) FROM threads t WHERE NOT {shown.thread('t')} GROUP BY 1")
    posts = archive.all(
        f"""SELECT board_id, sum(posts) FROM (
            SELECT board_id, posts FROM activity UNION ALL SELECT board_id, -posts FROM {shown.activity()}
        ) GROUP BY 1"""
    )
    return dict(map(tuple, threads)), dict(map(tuple, posts))
