"""Keeps the full-text index in step with the posts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from storage.database import Archive, to_json
from storage.errors import DatabaseError, translating_errors
from storage.search.words import (
    FIRST_RULE,
    GHOST,
    OPENER,
    RULE,
    board_word,
    field_words,
    fold,
    name_words,
    poster_id_word,
    split,
    trip_word,
    words,
)

ID_BITS = 31
ID_MASK = (1 << ID_BITS) - 1
LAST_TIME = (1 << 63 - ID_BITS) - 1
KEY = f"(min(max(p.time, 0), {LAST_TIME}) << {ID_BITS} | p.id)"  # the index's row id for the post `p`

REBUILD_BATCH = 10_000
CHECKED_POSTS, CHECKED_WORDS = 1_000, 50
SMALL_INDEX_PAGES = 5_000
MERGE_STEP_PAGES = 5_000

_postponed: dict[Archive, set[int]] = {}


def rule_of(archive: Archive) -> int:
    return archive.state.search_rule.get() or 0


def _entries(archive: Archive, post_ids: Sequence[int]) -> list[tuple[int, str]]:
    return entries_of(archive, post_ids, rule_of(archive) != FIRST_RULE)


def entries_of(archive: Archive, post_ids: Sequence[int], has_all_fields: bool) -> list[tuple[int, str]]:
    """Return each post's key and indexed text, sorted because FTS5 starts a new segment when a key falls."""
    entries = []
    for key, first_board, board, opens, name, trip, subject, text, *fields in archive.run(
        f"""SELECT {KEY}, p.first_board_id, h.board_id, p.number = h.number AND NOT p.sub_number,
            p.name, p.trip, p.subject, p.text, p.sub_number, p.poster_id, p.capcode, p.country,
            (SELECT group_concat(name, ' ') FROM (SELECT name FROM files WHERE post_id = p.id ORDER BY id))
        FROM json_each(?) j CROSS JOIN posts p ON p.id = j.value JOIN hops h ON h.id = p.hop_id
        WHERE p.fate IS NOT 'removed'""",
        to_json(post_ids),
    ):
        filters = board_word(board) if board == first_board else f"{board_word(board)} {board_word(first_board)}"
        if opens:
            filters += f" {OPENER}"
        if name:
            filters += f" {name_words(name)}"
        if trip:
            filters += f" {trip_word(trip)}"
        if has_all_fields and (subject or any(fields)):
            filters += f" {_words_of_fields(subject, *fields)}"
        # The filter words go between subject and text, so that no phrase runs from one into the other.
        entries.append((key, f"{fold(subject) if subject else ''} {filters} {fold(text) if text else ''}"))
    return sorted(dict(entries).items())


def _words_of_fields(
    subject: str | None, sub_number: int, poster_id: str | None, capcode: str | None, country: str | None,
    file_names: str | None,
) -> str:  # fmt: skip
    fields = ("subject", subject), ("capcode", capcode), ("country", country), ("filename", file_names)
    marked = [field_words(field, words(value)) for field, value in fields if value]
    return " ".join([*marked, GHOST if sub_number else "", poster_id_word(poster_id) if poster_id else ""])


def _insert(archive: Archive, post_ids: Sequence[int]) -> None:
    archive.run_many("INSERT INTO search (rowid, words) VALUES (?, ?)", _entries(archive, post_ids))


def index(archive: Archive, post_ids: Sequence[int]) -> None:
    if archive in _postponed:
        _postponed[archive].update(post_ids)
    else:
        _insert(archive, post_ids)


def unindex(archive: Archive, post_ids: Sequence[int]) -> None:
    """Remove posts from the index. Call it before they change: FTS5 needs the same words to delete an entry."""
    if rule_of(archive) not in (FIRST_RULE, RULE):
        rebuild(archive)
    if archive.state.cluster_index.get():
        archive.run("INSERT INTO search_changes (post_id) SELECT value FROM json_each(?)", to_json(post_ids))
    waiting = _postponed.get(archive, set())
    entries = _entries(archive, [id for id in post_ids if id not in waiting])
    archive.run_many("INSERT INTO search (search, rowid, words) VALUES ('delete', ?, ?)", entries)
    waiting.difference_update(post_ids)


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
        waiting = _postponed[archive] = set()
        try:
            yield
        finally:
            del _postponed[archive]
        _insert(archive, sorted(waiting))


def rebuild(archive: Archive, progress: Callable[[int], object] | None = None) -> None:
    """Index every post afresh, in one transaction. `progress` is called with the size of each batch."""
    with archive.transaction():
        archive.run("INSERT INTO search (search) VALUES ('delete-all')")
        archive.state.search_rule.set(RULE)
        _postponed.get(archive, set()).clear()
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
