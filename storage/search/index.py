"""Keeps the full-text index in step with the posts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from storage.database import Archive, to_json
from storage.errors import DatabaseError, translating_errors
from storage.search.entries import entry_text, post_words
from storage.search.words import FIRST_RULE, OPENER, RULE, board_word, split

ID_BITS = 31
ID_MASK = (1 << ID_BITS) - 1
LAST_TIME = (1 << 63 - ID_BITS) - 1
KEY = f"(min(max(p.time, 0), {LAST_TIME}) << {ID_BITS} | p.id)"  # the index's row id for the post `p`

REBUILD_BATCH = 10_000
CHECKED_POSTS, CHECKED_WORDS = 1_000, 50
SMALL_INDEX_PAGES = 5_000
MERGE_STEP_PAGES = 5_000

_postponed: dict[Archive, dict[int, str]] = {}  # the entries that wait for the end of a batch, by key


def rule_of(archive: Archive) -> int:
    return archive.state.search_rule.get() or 0


def _entries(archive: Archive, post_ids: Sequence[int]) -> list[tuple[int, str]]:
    return entries_of(archive, post_ids, not is_outdated(archive))


def entries_of(archive: Archive, post_ids: Sequence[int], has_all_fields: bool) -> list[tuple[int, str]]:
    """Return each post's key and indexed text, sorted because FTS5 starts a new segment when a key falls."""
    rows = archive.tuples(
        f"""SELECT {KEY}, p.first_board_id, h.board_id, p.number = h.number AND NOT p.sub_number,
            p.name, p.trip, p.capcode, p.poster_id, p.country, p.subject, p.text, p.sub_number,
            (SELECT group_concat(name, ' ') FROM (SELECT name FROM files WHERE post_id = p.id ORDER BY id))
        FROM json_each(?) j CROSS JOIN posts p ON p.id = j.value JOIN hops h ON h.id = p.hop_id
        WHERE p.fate IS NOT 'removed'""",
        to_json(post_ids),
    )
    entries = {
        key: entry_text(post_words(*content), first_board, board, opens, has_all_fields)
        for key, first_board, board, opens, *content in rows
    }
    return sorted(entries.items())


def _write(archive: Archive, entries: Iterable[tuple[int, str]]) -> None:
    archive.run_many("INSERT INTO search (rowid, words) VALUES (?, ?)", entries)


def _insert(archive: Archive, post_ids: Sequence[int]) -> None:
    _write(archive, _entries(archive, post_ids))


def key_of(post_id: int, time: int) -> int:
    """Return what `KEY` gives in SQL."""
    return (time if 0 <= time <= LAST_TIME else LAST_TIME * (time > 0)) << ID_BITS | post_id


def index(archive: Archive, post_ids: Sequence[int]) -> None:
    add_entries(archive, _entries(archive, post_ids))


def add_entries(archive: Archive, entries: Iterable[tuple[int, str]]) -> None:
    """Index posts by their keys and texts, which must be those that `entries_of` would read."""
    if archive in _postponed:
        _postponed[archive].update(entries)
    else:
        _write(archive, sorted(entries))


def unindex(archive: Archive, post_ids: Sequence[int]) -> None:
    """Remove posts from the index. Call it before they change: FTS5 needs the same words to delete an entry."""
    if rule_of(archive) not in (FIRST_RULE, RULE):
        rebuild(archive)
    if archive.state.cluster_index.get():
        archive.run("INSERT INTO search_changes (post_id) SELECT value FROM json_each(?)", to_json(post_ids))
    waiting = _postponed.get(archive, {})
    written = [(key, text) for key, text in _entries(archive, post_ids) if waiting.pop(key, None) is None]
    archive.run_many("INSERT INTO search (search, rowid, words) VALUES ('delete', ?, ?)", written)


@contextmanager
def reindexed(archive: Archive, post_ids: Sequence[int]) -> Iterator[None]:
    """Wraps any change to the content, the place or the file names of posts."""
    unindex(archive, post_ids)
    yield
    index(archive, post_ids)


@contextmanager
def batched(archive: Archive) -> Iterator[None]:
    """A transaction that indexes its posts all together at its end, which is much quicker for many threads."""
    with archive.transaction():
        if archive in _postponed:
            yield
            return
        waiting = _postponed[archive] = {}
        try:
            yield
        finally:
            del _postponed[archive]
        _write(archive, sorted(waiting.items()))


def rebuild(archive: Archive, progress: Callable[[int], object] | None = None) -> None:
    """Index every post afresh, in one transaction. `progress` is called with the size of each batch."""
    with archive.transaction():
        archive.run("INSERT INTO search (search) VALUES ('delete-all')")
        archive.state.search_rule.set(RULE)
        _postponed.get(archive, {}).clear()
        by_time = archive.run("SELECT id FROM posts ORDER BY time, id")
        while batch := by_time.fetchmany(REBUILD_BATCH):
            _insert(archive, [id for (id,) in batch])
            if progress:
                progress(len(batch))


def purge(archive: Archive) -> None:
    """Take the words of unindexed posts out of the index's pages, where `unindex` only marks them.

    This rewrites the whole index. Call it outside a transaction, so that other writers get turns meanwhile.
    """
    # FTS5 drops deleted words only when it merges into its top level, which it never does if all segments are on one
    # level. So a small index is rebuilt, and a large one first gets a tiny new segment on a lower level.
    if archive.value("SELECT count(*) FROM search_data") < SMALL_INDEX_PAGES:
        rebuild(archive)
        return
    with archive.transaction():
        archive.run("INSERT INTO search (rowid, words) VALUES (0, ?)", OPENER)
        archive.run("INSERT INTO search (search, rowid, words) VALUES ('delete', 0, ?)", OPENER)
    with archive.transaction():
        _merge(archive, -MERGE_STEP_PAGES)  # a negative count starts a merge of every segment
    while _merge(archive, MERGE_STEP_PAGES):
        pass


def _merge(archive: Archive, pages: int) -> bool:
    """Run one step of a merge, and return whether there was anything to merge."""
    before = archive.connection.total_changes
    archive.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", pages)
    return archive.connection.total_changes - before > 1


def every_post(archive: Archive) -> str:
    """Return a query that matches the whole index, since FTS5 has none of its own."""
    return " OR ".join(map(board_word, archive.column("SELECT id FROM boards") or [0]))


def is_outdated(archive: Archive) -> bool:
    """Whether `rebuild` would make some filters quicker. The answers are the same either way."""
    return rule_of(archive) == FIRST_RULE


def check(archive: Archive) -> list[str]:
    """List the index's faults, which `rebuild` mends. It checks that every post is there, and a sample's words."""
    if (rule := rule_of(archive)) not in (FIRST_RULE, RULE):
        return [f"the search index was built by word rule {rule}, and this chanvault uses rule {RULE}"]
    try:
        with archive.snapshot(), translating_errors():
            missing, stray = _count_differences(archive)
            faults = {
                "posts that the search index lacks": missing,
                "entries of the search index that belong to no post": stray,
                "sampled posts that their own words do not find": 0 if missing else _count_unfound(archive),
            }
    except DatabaseError as error:
        return [f"the search index cannot be read: {error}"]
    return [f"{fault}: {count:,}" for fault, count in faults.items() if count]


def _count_differences(archive: Archive) -> tuple[int, int]:
    indexed, matched = archive.all(
        f"""SELECT count(*), count(p.id) FROM search s
        LEFT JOIN posts p ON p.id = s.rowid & {ID_MASK} AND {KEY} = s.rowid AND p.fate IS NOT 'removed'
        WHERE search MATCH ?""",
        every_post(archive),
    )[0]
    return archive.value("SELECT count(*) FROM posts WHERE fate IS NOT 'removed'") - matched, indexed - matched


def _count_unfound(archive: Archive) -> int:
    last = archive.value("SELECT coalesce(max(id), 0) FROM posts")
    sample = _entries(archive, list(range(last, 0, -(last // CHECKED_POSTS + 1))))
    phrases = ((key, " ".join(split(entry)[:CHECKED_WORDS])) for key, entry in sample)
    probe = "SELECT 1 FROM search WHERE search MATCH ? AND rowid = ?"
    return sum(not archive.one(probe, f'"{phrase}"', key) for key, phrase in phrases)
