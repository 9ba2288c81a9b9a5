"""The full-text index and its queries. Searches are run by `storage.read.PostSearch`, which knows what may be shown."""

from storage.search.filters import quote_filter, with_filters
from storage.search.highlighting import highlighted_pieces
from storage.search.index import batched as batched_indexing
from storage.search.opensearch import follow as update_cluster
from storage.search.parsing import parse_query
from storage.search.query import Query, QueryError, Term, names_a_poster
from storage.search.results import Hit, Place, Results, Total

__all__ = [
    "Hit", "Place", "Query", "QueryError", "Results", "Term", "Total",
    "batched_indexing", "highlighted_pieces", "names_a_poster", "parse_query",
    "quote_filter", "update_cluster", "with_filters",
]  # fmt: skip
