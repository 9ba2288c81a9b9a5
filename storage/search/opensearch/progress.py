"""How far the cluster's index has followed the database."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from storage.database import DATABASE, Archive

MOST_UNSENT = 10_000  # posts that a search will test itself; with more, it asks SQLite's index instead


class ClusterIndex(NamedTuple):
    name: str
    inode: int  # of the database that it follows: a copy or a restored backup must not write to it
    cursor: int  # posts up to this id have been sent, though `search_changes` may list them again
    next_name: str | None = None  # the index that is being built to take its place
    next_cursor: int = 0
    old_name: str | None = None  # one that it has replaced, until that is deleted
    sent_erasures: int = 0  # the value of `cluster_unscrubbed` up to which deletions have been sent

    @property
    def names(self) -> list[str]:
        """The indexes that are kept in step."""
        return [self.name, self.next_name] if self.next_name else [self.name]

    def replaced(self) -> ClusterIndex:
        assert self.next_name
        return ClusterIndex(self.next_name, self.inode, self.next_cursor, None, 0, self.name, self.sent_erasures)

    def save(self, archive: Archive) -> None:
        archive.state.cluster_index.set(list(self))


@contextmanager
def sending_lock(archive: Archive, wait: bool = True) -> Iterator[None]:
    """One process sends at a time, or one could put an older version of a post in place of a newer.

    Without `wait`, raises BlockingIOError if another is sending.
    """
    folder = os.open(archive.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(folder)


def inode_of(archive: Archive) -> int:
    return (archive.folder / DATABASE).stat().st_ino


def own_index(archive: Archive) -> ClusterIndex | None:
    stored = archive.state.cluster_index.get()
    return index if stored and (index := ClusterIndex(*stored)).inode == inode_of(archive) else None


def unsent_posts(archive: Archive, index: ClusterIndex) -> list[int] | None:
    """Return the ids of the posts that are new or have changed, or None if there are too many."""
    ids = archive.column(
        "SELECT post_id FROM search_changes UNION ALL SELECT id FROM posts WHERE id > ? LIMIT ?",
        *(index.cursor, MOST_UNSENT + 1),
    )
    return ids if len(ids) <= MOST_UNSENT else None


@dataclass(frozen=True, slots=True)
class ClusterHealth:
    """The names of these fields are keys of `status --json`."""

    index: str | None
    behind: int  # about how many posts are new or have changed since they were sent
    in_use: bool  # False while searches go to SQLite
    error: str | None
    left_to_rebuild: int | None  # about how many posts the next index lacks, while one is being built


def cluster_health(archive: Archive) -> ClusterHealth | None:
    if not archive.config.search.opensearch:
        return None
    index, error = own_index(archive), archive.state.cluster_error.get()
    last = archive.value("SELECT coalesce(max(id), 0) FROM posts")
    if not index:
        return ClusterHealth(None, last, False, error, None)
    behind = archive.value("SELECT count(*) FROM search_changes") + max(last - index.cursor, 0)
    left_to_rebuild = max(last - index.next_cursor, 0) if index.next_name else None
    return ClusterHealth(index.name, behind, not error and behind <= MOST_UNSENT, error, left_to_rebuild)
