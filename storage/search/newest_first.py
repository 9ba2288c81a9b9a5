"""Lists the matches of an FTS5 query from new to old, by reading ranges of keys from old to new.

Going forwards, FTS5 skips the entries of a common word that it has no use for. Going backwards, SQLite 3.40 reads them
all, which at ten million posts takes a tenth of a second for a common word beside a rare one, or before a date.
"""

from __future__ import annotations

from collections.abc import Iterator

from storage.database import Archive
from storage.search.index import ID_BITS, LAST_TIME

FIRST_SECONDS = 3600
FEW_MATCHES = 8  # until there are this many, the ranges grow faster
MOST_KEYS = 5_000  # read by one query


def keys_newest_first(archive: Archive, query: str, keys: range) -> Iterator[list[int]]:
    """Yield the matching keys in batches, all in falling order."""
    first, last = (_second(archive, end) for end in ("min", "max"))
    start, stop = max(keys.start, first << ID_BITS), min(keys.stop, (last + 1) << ID_BITS)
    width, found = FIRST_SECONDS << ID_BITS, 0
    while stop > start:
        for batch in _backwards(archive, query, max(stop - width, start), stop):
            found += len(batch)
            yield batch
        stop -= width
        width *= 8 if found < FEW_MATCHES else 2


def _second(archive: Archive, end: str) -> int:
    return min(max(int(archive.value(f"SELECT {end}(time) FROM posts") or 0), 0), LAST_TIME)


def _backwards(archive: Archive, query: str, start: int, stop: int) -> Iterator[list[int]]:
    if start >= stop:
        return
    sql = "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?"
    oldest = [key for (key,) in archive.tuples(sql, query, start, stop - 1, MOST_KEYS)]
    if len(oldest) == MOST_KEYS:
        middle = (oldest[-1] + 1 + stop) // 2
        yield from _backwards(archive, query, middle, stop)
        yield from _backwards(archive, query, oldest[-1] + 1, middle)
    yield oldest[::-1]
