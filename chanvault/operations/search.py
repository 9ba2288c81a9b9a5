"""Runs a search for more posts than one query may return."""

from __future__ import annotations

from collections.abc import Iterator

from chancore import PostRecord
from chanvault.errors import Failure
from storage.database import Archive
from storage.read import PostSearch, Reader, parse_for, query_for, search
from storage.search import QueryError, Results, Total, parse_query


def query_for_name(archive: Archive, text: str) -> str | None:
    """Return the query for the posts that the text names, if it names any. A bare number is a word to search for."""
    try:
        name = parse_for(archive, text)
    except ValueError:
        return None
    query = None if text.strip().isdecimal() else query_for(archive, name)
    return query if query and search(archive, query, limit=1).hits else None


def count(archive: Archive, text: str, timeout: float | None) -> tuple[Total, str]:
    """Return the number of matches, and any hints about the query."""
    try:
        query = parse_query(text)
        return PostSearch(archive, query).count(timeout), " ".join(query.hints)
    except QueryError as error:
        raise Failure(str(error)) from None


def pages(
    archive: Archive, query: str, limit: int, page_size: int, before: str | None, oldest_first: bool, timeout: float
) -> Iterator[tuple[Results, list[PostRecord]]]:
    """Yields one page or more, each with its posts. A `limit` of 0 means all; `timeout` is for each page."""
    left = limit or float("inf")
    while True:
        results = search(
            archive, query, limit=int(min(left, page_size)), before=before, oldest_first=oldest_first, deadline=timeout
        )
        reader = Reader(archive)
        yield results, [post for hit in results.hits if (post := reader.post(hit.post_id))]
        before, left = results.next, left - len(results.hits)
        if results.failed or not before or not left:
            return
