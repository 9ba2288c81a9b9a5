"""Compares the cluster's index with the database, for `verify`."""

from __future__ import annotations

from storage.database import Archive
from storage.rows import last_stored_post
from storage.search.index import entries_of
from storage.search.opensearch.cluster import Cluster, connect
from storage.search.opensearch.documents import Json, among_sent, as_query, document
from storage.search.opensearch.progress import ClusterIndex, own_index, sending_lock, unsent_posts
from storage.search.query import Term

CHECKED_POSTS, CHECKED_WORDS = 50, 10


def check(archive: Archive) -> list[str]:
    """List the index's faults. It checks the number of posts, and a sample's words. Raises ClusterUnavailable."""
    settings = archive.config.search
    if not settings.opensearch:
        stored = archive.state.cluster_index.get()
        return [f"no cluster is configured, so the OpenSearch index {stored[0]} is yours to delete"] if stored else []
    cluster = connect(settings)
    with sending_lock(archive), archive.snapshot():
        index = own_index(archive)
        # The cluster is asked even without an index, so that an outage is reported as one.
        layout = cluster.layout(index.name if index else settings.index_prefix)
        if not (layout and index):
            return ["the OpenSearch index is missing"]
        faults = [f"{fault}: {count:,}" for fault, count in _count_faults(archive, cluster, index).items() if count]
    if layout.shards != settings.shards:
        faults.append(f"the OpenSearch index was made with shards = {layout.shards}, and not {settings.shards}")
    return faults


def _count_faults(archive: Archive, cluster: Cluster, index: ClusterIndex) -> dict[str, int]:
    if (unsent := unsent_posts(archive, index)) is None:
        return {}  # it is not in use until it has caught up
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
    return {
        "posts that the OpenSearch index lacks": max(held - sent, 0),
        "entries of the OpenSearch index that belong to no post": max(sent - held, 0) + unknown,
        "sampled posts that their own words do not find in OpenSearch": len(probes) - found,
    }


def _probe(key: int, entry: str) -> Json:
    words = document(key, entry)["words"].split(" ")[:CHECKED_WORDS]
    return {"bool": {"filter": [{"term": {"key": key}}, as_query(Term(tuple(words)))]}}
