"""What a search gives back, and the cursors that mark a place in it."""

from __future__ import annotations

import re
from typing import NamedTuple

from storage.search.index import ID_BITS, ID_MASK, LAST_TIME
from storage.search.query import QueryError, Term

_CURSOR = re.compile(r"([0-9]{1,10})\.([0-9]{1,10})")


class Hit(NamedTuple):
    thread_id: int
    post_id: int
    time: int
    board_id: int  # where it was first posted

    @property
    def key(self) -> int:
        """Orders hits from old to new. It is the post's row id in the index."""
        return min(max(self.time, 0), LAST_TIME) << ID_BITS | self.post_id

    @property
    def cursor(self) -> str:
        return f"{self.key >> ID_BITS}.{self.post_id}"


class Results(NamedTuple):
    hits: list[Hit]
    next: str | None = None  # pass it as `before` for the following page
    hint: str | None = None  # why the query was not run, or not to its end; or how it may have been misread
    terms: tuple[Term, ...] = ()  # for `highlighted_pieces`
    failed: bool = False  # the query was not run, or ran out of time


class Total(NamedTuple):
    count: int  # type: ignore[assignment]
    is_exact: bool  # False for a lower bound: counting ran out of time


class Place(NamedTuple):
    """Where one page stands among all the results. What counting did not reach is None."""

    total: Total
    passed: int | None = None  # the hits on earlier pages
    previous: str | None = None  # the cursor of the page before, unless that is the first
    last: str | None = None  # the cursor of the last page, unless that is this one or the next


def key_of_cursor(cursor: str) -> int:
    if not (found := _CURSOR.fullmatch(cursor.strip())):
        raise QueryError("That is no place in a list of results: start again from the first page.")
    return min(int(found[1]), LAST_TIME) << ID_BITS | int(found[2]) & ID_MASK
