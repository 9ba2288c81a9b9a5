"""Keeps the cluster's index in step with the database, a batch at a time. No write lock is held during a request."""

from __future__ import annotations

import fcntl
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from storage.database import Archive
from storage.rows import last_stored_post
from storage.search.index import ID_MASK, entries_of
from storage.search.opensearch.cluster import Cluster, ClusterUnavailable, connect
from storage.search.opensearch.documents import among_sent, as_query, document
from storage.search.opensearch.progress import ClusterIndex, inode_of, own_index, unsent_posts
from storage.search.query import Term

BATCH = 5_000
CHECKED_POSTS, CHECKED_WORDS = 50, 10


def follow(archive: Archive, progress: Callable[[int], object] | None = None) -> str | None:
    """Send all that the cluster lacks. Return a warning if it can't be reached; the next call goes on from there.

    Call it outside a transaction. It does nothing if no cluster is configured.
    """
    return _send(archive, with_new_posts=True, progress=progress)


def erase_removed(archive: Archive) -> None:
    """Do only what a takedown needs of `follow`, if it needs anything."""
    if archive.state.cluster_unscrubbed.get():
        _send(archive, with_new_posts=False, progress=None)


def _send(archive: Archive, with_new_posts: bool, progress: Callable[[int], object] | None) -> str | None:
    if not archive.config.search.opensearch:
        return None
    problem = None
    try:
        cluster, sent = connect(archive.config.search), 1
        while sent:
            with _turn(archive):
                index = _existing_index(archive, cluster)
                erasures = archive.state.cluster_unscrubbed.get()
                sent, has_more_changes = _send_batch(archive, cluster, index, with_new_posts)
                if erasures and not has_more_changes and cluster.drop_deleted(index.name):
                    archive.state.cluster_unscrubbed.clear_if(erasures)
            if sent and archive.state.cluster_error.get():
                archive.state.cluster_error.clear()
            if progress:
                progress(sent)
    except ClusterUnavailable as error:
        problem = str(error)
    if problem != archive.state.cluster_error.get():
        archive.state.cluster_error.set(problem)
    return problem and f"OpenSearch cannot be used, so searches go to SQLite: {problem}"


@contextmanager
def _turn(archive: Archive) -> Iterator[None]:
    """Processes take turns, or one could put an older version of a post in place of a newer."""
    folder = os.open(archive.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _existing_index(archive: Archive, cluster: Cluster) -> ClusterIndex:
    if (index := own_index(archive)) and cluster.exists(index.name):
        return index
    index = ClusterIndex(f"{archive.config.search.index_prefix}-{secrets.token_hex(6)}", inode_of(archive), 0)
    cluster.create(index.name)
    with archive.transaction():
        index.save(archive)
        archive.run("DELETE FROM search_changes")
    return index


def _send_batch(archive: Archive, cluster: Cluster, index: ClusterIndex, with_new_posts: bool) -> tuple[int, bool]:
    """Return how many posts were dealt with, and whether more changes may be waiting."""
    with archive.snapshot():
        changes = archive.all("SELECT position, post_id FROM search_changes ORDER BY position LIMIT ?", BATCH)
        sql = "SELECT id FROM posts WHERE id > ? ORDER BY id LIMIT ?"
        new = archive.column(sql, index.cursor, BATCH) if with_new_posts else []
        changed = {post_id for _, post_id in changes}
        entries = entries_of(archive, [*changed, *new], has_all_fields=True)
    if changes or new:
        cluster.write(index.name, entries, changed.difference(key & ID_MASK for key, _ in entries))
        with archive.transaction():
            archive.run("DELETE FROM search_changes WHERE position <= ?", changes[-1][0] if changes else 0)
            index._replace(cursor=new[-1] if new else index.cursor).save(archive)
    return len(changes) + len(new), len(changes) == BATCH


def start_again(archive: Archive) -> None:
    """Delete the index, so that `follow` builds another. With no cluster configured, only forget it."""
    with _turn(archive):
        if archive.config.search.opensearch and (index := own_index(archive)):
            connect(archive.config.search).delete(index.name)
        with archive.transaction():
            archive.run("DELETE FROM search_changes")
            for value in (archive.state.cluster_index, archive.state.cluster_unscrubbed, archive.state.cluster_error):
                value.clear()


def check(archive: Archive) -> list[str]:
    """List the index's faults. It checks the number of posts, and a sample's words. Raises ClusterUnavailable."""
    if not archive.config.search.opensearch:
        stored = archive.state.cluster_index.get()
        return [f"no cluster is configured, so the OpenSearch index {stored[0]} is yours to delete"] if stored else []
    cluster = connect(archive.config.search)
    with _turn(archive), archive.snapshot():
        index = own_index(archive)
        # The cluster is asked even without an index, so that an outage is reported as one.
        if not cluster.exists(index.name if index else archive.config.search.index_prefix) or not index:
            return ["the OpenSearch index is missing"]
        if (unsent := unsent_posts(archive, index)) is None:
            return []  # it is not in use until it has caught up
        held = archive.value(
            """SELECT count(*) FROM posts
            WHERE id <= ? AND fate IS NOT 'removed' AND id NOT IN (SELECT post_id FROM search_changes)""",
            index.cursor,
        )
        sample = {*range(index.cursor, 0, -(index.cursor // CHECKED_POSTS + 1))}.difference(unsent)
        probes = [_probe(key, entry) for key, entry in entries_of(archive, list(sample), has_all_fields=True)]
        sent = cluster.count(index.name, among_sent({"match_all": {}}, index.cursor, unsent))
        found = cluster.count(index.name, {"bool": {"should": probes}}) if probes else 0
        unknown = cluster.count(index.name, {"range": {"id": {"gt": last_stored_post(archive)}}})  # after a restore
    faults = {
        "posts that the OpenSearch index lacks": max(held - sent, 0),
        "entries of the OpenSearch index that belong to no post": max(sent - held, 0) + unknown,
        "sampled posts that their own words do not find in OpenSearch": len(probes) - found,
    }
    return [f"{fault}: {count:,}" for fault, count in faults.items() if count]


def _probe(key: int, entry: str) -> dict[str, object]:
    words = document(key, entry)["words"].split(" ")[:CHECKED_WORDS]
    return {"bool": {"filter": [{"term": {"key": key}}, as_query(Term(tuple(words)))]}}
