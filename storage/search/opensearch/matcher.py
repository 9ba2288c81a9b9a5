"""Finds posts by asking the cluster's index, and reads them from the database by id."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from math import inf
from time import monotonic
from typing import TypeVar

from storage.database import Archive
from storage.errors import QueryInterrupted
from storage.search.opensearch.cluster import SLOW_REQUEST, ClusterUnavailable, connect
from storage.search.opensearch.documents import ClusterQueries, Json, among_sent, as_query, with_ids
from storage.search.opensearch.progress import own_index, unsent_posts
from storage.search.query import Condition, required_parts
from storage.search.results import Hit
from storage.search.row_conditions import RowConditions, Shown
from storage.search.sqlite import Matcher, merged
from storage.search.words import RULE

T = TypeVar("T")

FIRST_KEYS, MOST_KEYS = 100, 10_000  # in one answer
# A search waits for an answer for these seconds, or for this share of its time, which leaves time to ask SQLite.
PATIENCE, PATIENT_SHARE = 1, 1 / 6
PAUSE_AFTER_FAILURE = 5  # seconds
COUNTED_FIRST = 10_000  # matches; a lower bound, in case the whole count runs out of time
MOST_LEFT_OUT = 60_000  # ids in one query; OpenSearch takes 65,536


class ClusterMatcher(Matcher):
    """Posts that the cluster has yet to be sent are tested here, so the answer is the same however far it lags.

    Raises ClusterUnavailable, also when it is made, if the caller should ask SQLite instead.
    """

    def __init__(self, archive: Archive, shown: Shown, end: float | None) -> None:
        super().__init__(archive, shown, ClusterQueries(RULE))
        self._cluster, self._end = connect(archive.config.search), end
        if monotonic() < self._cluster.failed_at + PAUSE_AFTER_FAILURE:
            raise ClusterUnavailable("it failed a moment ago")
        if not (index := own_index(archive)) or (unsent := unsent_posts(archive, index)) is None:
            raise ClusterUnavailable("its index has yet to catch up")
        self._name, self._cursor, self._unsent = index.name, index.cursor, unsent
        self._changed = [id for id in unsent if id <= index.cursor]

    def _listed_by_index(
        self, words: Condition, left: Sequence[Condition], whole: Condition, keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        sent = self._listed_by_cluster(as_query(words), left, keys, oldest_first)
        return merged([sent, self._among(self._unsent, required_parts(whole), keys, oldest_first)], oldest_first)

    def _listed_among(
        self, listed: Condition, parts: Sequence[Condition], keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        """The cluster knows no threads, hashes or labels, so it is given the ids of their posts."""
        words, left = self._index.match_all(parts)
        if not words:
            return super()._listed_among(listed, parts, keys, oldest_first)
        rows = RowConditions(self._archive, self._shown)
        ids = {id for (id,) in self._archive.connection.execute(rows.candidates(listed) or "", rows.values)}
        lists = [self._among(list(ids.intersection(self._unsent)), parts, keys, oldest_first)]
        if sent := list(ids.difference(self._unsent)):
            lists.append(self._listed_by_cluster(with_ids(as_query(words), sent), left, keys, oldest_first))
        return merged(lists, oldest_first)

    def _listed_by_cluster(
        self, wanted: Json, left: Sequence[Condition], keys: range, oldest_first: bool
    ) -> Generator[Hit]:
        size = FIRST_KEYS
        while keys:
            query = among_sent(wanted, self._cursor, self._changed, keys)
            found = self._ask(partial(self._cluster.keys, self._name, query, oldest_first, size))
            yield from self._with_keys(found, left, oldest_first)
            if len(found) < size:
                return
            keys = range(found[-1] + 1, keys.stop) if oldest_first else range(keys.start, found[-1])
            size = min(size * 4, MOST_KEYS)

    def _counted_by_index(self, words: Condition, whole: Condition, keys: range) -> Iterator[int]:
        withheld = self._shown.withheld_posts
        left_out = self._changed + (self._archive.column(withheld) if withheld else [])
        if len(left_out) > MOST_LEFT_OUT:
            raise ClusterUnavailable("too many posts are hidden for it to count the rest")
        if keys:
            count = partial(self._cluster.count, self._name, among_sent(as_query(words), self._cursor, left_out, keys))
            yield (first := self._ask(partial(count, up_to=COUNTED_FIRST)))
            if first == COUNTED_FIRST:
                yield self._ask(count) - first
        yield sum(1 for _ in self._among(self._unsent, required_parts(whole), keys, False))

    def _ask(self, request: Callable[[float], T]) -> T:
        """`request` takes the seconds that it may wait."""
        left = inf if self._end is None else self._end - monotonic()
        seconds = min(left, max(PATIENCE, min(left * PATIENT_SHARE, SLOW_REQUEST)))
        if seconds <= 0:
            raise QueryInterrupted
        try:
            return request(seconds)
        except ClusterUnavailable:
            if self._end is not None and monotonic() >= self._end:
                raise QueryInterrupted from None
            self._cluster.failed_at = monotonic()
            raise
