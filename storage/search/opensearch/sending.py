"""Keeps the cluster's index in step with the database, a batch at a time. No write lock is held during a request.

A rebuild makes a second index beside the one that searches use. Both get every change, each gets new posts from its
own cursor, and the second takes the place of the first when it has them all. Any process can go on with it.
"""

from __future__ import annotations

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from storage.database import Archive
from storage.search.index import ID_MASK, entries_of
from storage.search.opensearch.cluster import Cluster, ClusterUnavailable, connect
from storage.search.opensearch.progress import MOST_UNSENT, ClusterIndex, inode_of, own_index, sending_lock

log = logging.getLogger(__name__)

BATCH = MOST_UNSENT // 2


def follow(archive: Archive) -> str | None:
    """Send all that the cluster lacks. Return a warning if it can't be reached; the next call goes on from there.

    Call it outside a transaction. It does nothing if no cluster is configured.
    """
    if not archive.config.search.opensearch:
        return None
    with _noting_failure(archive):
        cluster, has_more = connect(archive.config.search), True
        while has_more:
            with sending_lock(archive):
                has_more = _send_batch(archive, cluster, BATCH)
            if archive.state.cluster_error.get():
                archive.state.cluster_error.clear()
        with sending_lock(archive):
            _clear_erased(archive, cluster)
        return None
    return f"OpenSearch cannot be used, so searches go to SQLite: {archive.state.cluster_error.get()}"


def erase_removed(archive: Archive) -> None:
    """Do only what a takedown needs of `follow`, unless another process is sending and so will do it."""
    erasures, index = archive.state.cluster_unscrubbed.get(), own_index(archive)
    if not (archive.config.search.opensearch and erasures and index):
        return
    with _noting_failure(archive), suppress(BlockingIOError), sending_lock(archive, wait=False):
        cluster = connect(archive.config.search)
        while _send_batch(archive, cluster, new_posts=0):
            pass
        if index.sent_erasures == erasures:  # the cluster never lets go of a post that was deleted just now
            _clear_erased(archive, cluster)


def start_again(archive: Archive) -> None:
    """Have `follow` build another index, while searches use the present one. With no cluster, only forget it."""
    with sending_lock(archive), archive.transaction():
        if not archive.config.search.opensearch:
            archive.run("DELETE FROM search_changes")
            for value in (archive.state.cluster_index, archive.state.cluster_unscrubbed, archive.state.cluster_error):
                value.clear()
        elif (index := own_index(archive)) and not index.next_name:
            index._replace(next_name=_new_name(archive)).save(archive)


@contextmanager
def _noting_failure(archive: Archive) -> Iterator[None]:
    try:
        yield
    except ClusterUnavailable as error:
        if str(error) != archive.state.cluster_error.get():
            archive.state.cluster_error.set(str(error))


def _new_name(archive: Archive) -> str:
    return f"{archive.config.search.index_prefix}-{secrets.token_hex(6)}"


def _prepared_index(archive: Archive, cluster: Cluster) -> ClusterIndex:
    """Make the cluster's indexes what the database says. A name is saved before it is used, so none is left behind."""
    index = _without_old(archive, cluster, index) if (index := own_index(archive)) else None
    if not (index and (layout := cluster.layout(index.name))):
        index = _begin_afresh(archive, cluster, index)
    elif layout.replicas != archive.config.search.replicas:
        cluster.set_replicas(index.name)
    if (next_name := index.next_name) and not cluster.layout(next_name):
        (index := index._replace(next_cursor=0)).save(archive)
        cluster.create(next_name)
    return index


def _without_old(archive: Archive, cluster: Cluster, index: ClusterIndex) -> ClusterIndex:
    if index.old_name:
        cluster.delete(index.old_name)
        (index := index._replace(old_name=None)).save(archive)
    return index


def _begin_afresh(archive: Archive, cluster: Cluster, lost: ClusterIndex | None) -> ClusterIndex:
    if not lost:
        cluster.layout(archive.config.search.index_prefix)  # so that nothing is saved if it can't be reached
    for name in lost.names if lost else ():
        cluster.delete(name)
    if not lost and (stored := archive.state.cluster_index.get()):
        log.warning(
            "this database was copied or moved, so it gets a new OpenSearch index; takedowns no longer reach %s: "
            "delete that, unless another archive uses it",
            stored[0],
        )
    index = ClusterIndex(_new_name(archive), inode_of(archive), 0)
    with archive.transaction():
        index.save(archive)
        archive.run("DELETE FROM search_changes")
    cluster.create(index.name)
    return index


def _send_batch(archive: Archive, cluster: Cluster, new_posts: int) -> bool:
    """Send changes, and up to `new_posts` to each index. Return whether more may be waiting."""
    index = _prepared_index(archive, cluster)
    with archive.snapshot():
        erasures = archive.state.cluster_unscrubbed.get() or 0
        changes = archive.all("SELECT position, post_id FROM search_changes ORDER BY position LIMIT ?", BATCH)
        has_more_changes = len(changes) == BATCH
        if erasures and erasures == index.sent_erasures and not has_more_changes:
            changes = []  # each would be one more deleted entry, and an erasure is done only when none is left
        changed = {post_id for _, post_id in changes}
        sql = "SELECT id FROM posts WHERE id > ? ORDER BY id LIMIT ?"
        new = archive.column(sql, index.cursor, new_posts)
        new_in_next = archive.column(sql, index.next_cursor, new_posts) if index.next_name else []
        batches = {
            name: entries_of(archive, [*changed, *ids], has_all_fields=True)
            for name, ids in zip(index.names, (new, new_in_next), strict=False)
        }
    for name, entries in batches.items():
        cluster.write(name, entries, changed.difference(key & ID_MASK for key, _ in entries))
    sent = index._replace(
        cursor=max(new, default=index.cursor),
        next_cursor=max(new_in_next, default=index.next_cursor),
        sent_erasures=index.sent_erasures if has_more_changes else erasures,
    )
    if index.next_name and len(new_in_next) < new_posts:
        sent = sent.replaced()
    if changes or sent != index:
        with archive.transaction():
            archive.run("DELETE FROM search_changes WHERE position <= ?", changes[-1][0] if changes else 0)
            sent.save(archive)
    return has_more_changes or bool(sent.old_name) or max(len(new), len(new_in_next)) == BATCH


def _clear_erased(archive: Archive, cluster: Cluster) -> None:
    """Have the cluster rewrite the files that hold erased posts, and note if none is left."""
    index = own_index(archive)
    if not index or index.old_name or index.sent_erasures != archive.state.cluster_unscrubbed.get():
        return
    if all(map(cluster.drop_deleted, index.names)):
        with archive.transaction():
            archive.state.cluster_unscrubbed.clear_if(index.sent_erasures)
            index._replace(sent_erasures=0).save(archive)
