"""The full-text index and its queries. Searches are run by `storage.read.search`, which knows what may be shown."""

from storage.search.highlighting import highlighted_pieces
from storage.search.index import batched as batched_indexing
from storage.search.query import QueryError, Term, quote_filter
from storage.search.sqlite import Hit, Results

__all__ = ["Hit", "QueryError", "Results", "Term", "batched_indexing", "highlighted_pieces", "quote_filter"]
