"""What a running crawler must watch for: low disk space, a growing write-ahead log, and jumps of the clock."""

from __future__ import annotations

import shutil
from typing import NamedTuple

from storage.database import DATABASE, Archive
from storage.media import is_full

LARGEST_LOG = 1024**3
POSTS_STOP_AT = 0.25  # of min_free_space; later than media, because posts are small, and can't be fetched later
MEDIA_FULL = (
    "the files have reached max_media_size: media is paused until that is raised or `chanvault prune` frees space"
)

_PLANNED_TIMES = {
    "tracks": ("since", "due", "fetched_at", "changed_at"),
    "listings": ("listed_at", "changed_at", "wanted_at", "retry_at"),
    "hosts": ("last_request", "paused_until", "robots_at"),
    "errands": ("due",),
    "media_jobs": ("due",),
    "media_hosts": ("next_video_at", "probed_at", "measured_at"),
}


class Shortage(NamedTuple):
    reason: str
    stops_posts: bool


def find_shortage(archive: Archive) -> Shortage | None:
    """Why writes must pause, if they must."""
    minimum, free = archive.config.min_free_space, shutil.disk_usage(archive.folder).free
    if not _log_is_bounded(archive):
        reason = "a program has kept a read of archive.db open for so long that its write-ahead log is full"
        return Shortage(f"{reason}: capture is paused until that read ends", True)
    if free >= minimum:
        is_holding_back = is_full(archive) and archive.value("SELECT 1 FROM media_jobs WHERE due IS NOT NULL")
        return Shortage(MEDIA_FULL, False) if is_holding_back else None
    stops_posts = free < minimum * POSTS_STOP_AT
    what = "capture is" if stops_posts else "media is"
    return Shortage(f"less than min_free_space is free in {archive.folder}: {what} paused", stops_posts)


def _log_is_bounded(archive: Archive) -> bool:
    log = archive.folder / f"{DATABASE}-wal"
    return not log.exists() or log.stat().st_size < LARGEST_LOG or archive.empty_log()


def shift_plan(archive: Archive, seconds: float) -> None:
    """The clock has jumped. Move every planned time with it, so that nothing stalls and no pause is cut short."""
    with archive.transaction():
        for table, columns in _PLANNED_TIMES.items():
            archive.run(f"UPDATE {table} SET {', '.join(f'{name} = {name} + ?1' for name in columns)}", seconds)
