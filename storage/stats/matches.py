"""Counts the posts that a selection takes, by board and hour."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from storage.database import Archive, to_json
from storage.read import HOUR, PostSearch, Selection
from storage.read.selected import Selected
from storage.read.visibility import Visibility
from storage.search import Query
from storage.search.query import And, Period, joined
from storage.stats.held_board import HeldBoard

_LAST_HOUR = 2**40

HourCount = tuple[int, int, int]  # a board's id, an hour, and a number of posts


def matches_by_hour(archive: Archive, selection: Selection, boards: list[HeldBoard]) -> dict[str, Counter[int]]:
    """By the name of the board where the posts were made. Boards and dates alone are answered from the totals."""
    query, found = selection.query, defaultdict[str, Counter[int]](Counter)
    scope = PostSearch(archive, query).plain_scope() if query else (None, None, None)
    if selection != Selection(query=query):
        others = Selected(archive, selection).posts_by_hour()
    elif scope is None:
        others = _searched(archive, query)
    else:
        board_ids, since, until = scope
        hours = range(-(-(since or 0) // HOUR), _LAST_HOUR if until is None else until // HOUR)
        for board in boards:
            if board_ids is None or board.ids[0] in board_ids:
                found[board.name] = _within(board.posts, hours)
        cut_hours = {time // HOUR for time in (since, until) if time and time % HOUR}
        others = chain(_moved_in(archive, board_ids, hours), *(_searched(archive, query, hour) for hour in cut_hours))
    names = {id: board.name for board in boards for id in board.ids}
    for board_id, hour, posts in others:
        if board_id in names:  # the daemon may have added a board meanwhile
            found[names[board_id]][hour] += posts
    return found


def _within(posts: Counter[int], hours: range) -> Counter[int]:
    if hours == range(_LAST_HOUR):
        return posts
    return Counter({hour: count for hour, count in posts.items() if hour in hours})


def _searched(archive: Archive, query: Query | None, hour: int | None = None) -> Iterator[HourCount]:
    assert query
    if hour is not None:
        query = replace(query, condition=joined(And, [query.condition, Period(hour * HOUR, (hour + 1) * HOUR)]))
    return ((hit.board_id, hit.time // HOUR, 1) for hit in PostSearch(archive, query).hits())


def _moved_in(archive: Archive, board_ids: list[int] | None, hours: range) -> Iterable[HourCount]:
    """`board:` also finds the posts that were moved to the board from another."""
    return archive.run(
        f"""WITH wanted AS (SELECT value FROM json_each(?))
        SELECT first_board_id, time / {HOUR} AS hour, count(*) FROM posts p
        WHERE id IN (SELECT post_id FROM stops WHERE board_id IN wanted) AND +first_board_id NOT IN wanted
            AND (SELECT board_id FROM hops WHERE id = hop_id) IN wanted AND {Visibility(archive).post("p")}
            AND hour >= ? AND hour < ? GROUP BY 1, 2""",
        *(to_json(board_ids or []), hours.start, hours.stop),
    )
