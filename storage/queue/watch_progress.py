"""What the archive holds of a followed target, and what it still waits for."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from storage.database import Archive, to_json
from storage.read.visibility import Visibility

_IDS = "(SELECT value FROM json_each(?))"


class Holdings(NamedTuple):
    posts: int = 0
    files: int = 0  # attachments with a full file or a thumbnail
    files_waiting: int = 0  # attachments for which either is queued


def holdings_of_thread(archive: Archive, thread_id: int) -> Holdings:
    return _holdings(archive, "?", thread_id)


def holdings_of_boards(archive: Archive, board_ids: Collection[int]) -> Holdings:
    return _holdings(archive, f"SELECT id FROM threads WHERE board_id IN {_IDS}", to_json(list(board_ids)))


def _holdings(archive: Archive, threads: str, parameter: object) -> Holdings:
    shown = Visibility(archive)
    posts = archive.value(
        f"SELECT count(*) FROM posts p WHERE thread_id IN ({threads}) AND {shown.post('p')}", parameter
    )
    files, waiting = archive.all(
        f"""SELECT count(coalesce(sha256, thumb_sha256)),
            count((SELECT 1 FROM media_jobs WHERE file_id = f.id AND due IS NOT NULL))
        FROM posts p CROSS JOIN files f ON f.post_id = p.id WHERE thread_id IN ({threads}) AND {shown.file("f")}""",
        parameter,
    )[0]
    return Holdings(posts, files, waiting)
