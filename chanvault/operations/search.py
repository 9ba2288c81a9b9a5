"""Runs a search for more posts than one query may return."""

from __future__ import annotations

from collections.abc import Iterator

from chancore import PostRecord
from storage.database import Archive
from storage.read import Reader, search
from storage.search import Results


def pages(
    archive: Archive, query: str, limit: int, page_size: int, before: str | None, timeout: float
) -> Iterator[tuple[Results, list[PostRecord]]]:
    """Yields one page or more, each with its posts. A `limit` of 0 means all; `timeout` is for each page."""
    left = limit or float("inf")
    while True:
        results = search(archive, query, limit=int(min(left, page_size)), before=before, deadline=timeout)
        reader = Reader(archive)
        yield results, [post for hit in results.hits if (post := reader.post(hit.post_id))]
        before, left = results.next, left - len(results.hits)
        if results.failed or not before or not left:
            return
