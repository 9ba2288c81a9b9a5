"""The OpenSearch back end: a second full-text index, which follows the database. SQLite stays the record."""

from storage.search.opensearch.cluster import ClusterUnavailable, connect
from storage.search.opensearch.follow import check, erase_removed, follow, start_again
from storage.search.opensearch.matcher import ClusterMatcher
from storage.search.opensearch.progress import ClusterHealth, cluster_health

__all__ = [
    "ClusterHealth", "ClusterMatcher", "ClusterUnavailable",
    "check", "cluster_health", "connect", "erase_removed", "follow", "start_again",
]  # fmt: skip
