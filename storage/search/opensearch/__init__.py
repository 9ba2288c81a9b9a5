"""The OpenSearch back end: a second full-text index, which follows the database. SQLite stays the record."""

from storage.search.opensearch.checking import check
from storage.search.opensearch.cluster import ClusterUnavailable, connect
from storage.search.opensearch.matcher import ClusterMatcher
from storage.search.opensearch.progress import ClusterHealth, cluster_health
from storage.search.opensearch.sending import erase_removed, follow, start_again

__all__ = [
    "ClusterHealth", "ClusterMatcher", "ClusterUnavailable",
    "check", "cluster_health", "connect", "erase_removed", "follow", "start_again",
]  # fmt: skip
