"""How far the cluster's index has followed the database."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from storage.database import DATABASE, Archive

MOST_UNSENT = 10_000  # posts that a search will test itself; with more, it asks SQLite's index instead


class ClusterIndex(NamedTuple):
    name: str
    inode: int  # of the database that it follows: a copy or a restored backup must not write to it
    cursor: int  # posts up to this id have been sent, though `search_changes` may list them again

    def save(self, archive: Archive) -> None:
        archive.state.cluster_index.set(list(self))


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


def cluster_health(archive: Archive) -> ClusterHealth | None:
    if not archive.config.search.opensearch:
        return None
    index, error = own_index(archive), archive.state.cluster_error.get()
    behind = archive.value(
        """SELECT (SELECT count(*) FROM search_changes) + max((SELECT coalesce(max(id), 0) FROM posts) - ?, 0)""",
        index.cursor if index else 0,
    )
    return ClusterHealth(index and index.name, behind, bool(index and not error and behind <= MOST_UNSENT), error)
