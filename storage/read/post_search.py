"""Searches the posts that may be shown."""

from __future__ import annotations

from storage.database import Archive
from storage.read.visibility import Visibility
from storage.search.sqlite import Results, run_query


def search(
    archive: Archive, query: str, *, limit: int = 50, before: str | None = None, deadline: float = 2.0
) -> Results:
    """Return one page of hits, newest first. A query that can't be run raises nothing: it gives no hits and a hint."""
    with archive.snapshot():
        return run_query(archive, query, Visibility(archive).post("p"), limit, before, deadline)
