"""The threads and posts that a selection takes from the archive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import count, islice
from typing import NamedTuple

from chancore import ThreadRecord
from storage.database import Archive, to_json
from storage.read.post_search import PostSearch
from storage.read.records import Reader
from storage.read.selection import Selection, thread_condition
from storage.read.visibility import Visibility
from storage.search.query import Period, period_of

BATCH = 1000

_LISTED = "(SELECT value FROM json_each(?))"
_table_numbers = count()


class LeftOut(NamedTuple):
    """Posts that a selection might have taken, but for takedowns. What an erased post said is not known."""

    removed: int
    hidden: int  # or withheld for another reason


class Selected:
    """Runs a selection once. The posts that a query or a sample takes are kept in a temporary table, on disk.

    Everything is read in batches, so that a long export never holds the daemon's write-ahead log back.
    """

    def __init__(self, archive: Archive, selection: Selection) -> None:
        self.archive, self.selection = archive, selection
        self._shown = Visibility(archive, include_hidden=selection.include_hidden)
        self._where, self._parameters = thread_condition(archive, selection)
        self._matches = f"matches_{next(_table_numbers)}" if selection.takes_posts else None
        if self._matches:
            self._collect_matches()

    def count_threads(self) -> int:
        return sum(map(len, self._thread_batches(matching=self._matches is not None)))

    def thread_ids(self) -> Iterator[int]:
        for ids in self._thread_batches(matching=self._matches is not None):
            yield from ids

    def records(self) -> Iterator[ThreadRecord]:
        """A query or a sample leaves only its own posts in each record, or with `whole_threads` marks them."""
        reader, public = Reader(self.archive), Reader(self.archive)
        reader.visibility = self._shown
        for id in self.thread_ids():
            with self.archive.snapshot():
                record = self._record(reader, id)
                if record and self.selection.include_hidden and public.visibility.threads_with_tombstones([id]):
                    _mark_hidden(record, public.thread(id))
            if record:
                yield record

    def posts_by_hour(self) -> Iterator[tuple[int, int, int]]:
        """Yield a board's id, an hour and a count of the matching posts that were made then. An hour may repeat."""
        posts = f"posts p WHERE thread_id IN {_LISTED} AND {self._shown.post('p')}"
        if self._matches:
            posts = f"{self._matches} m CROSS JOIN posts p ON p.id = m.post_id WHERE m.thread_id IN {_LISTED}"
        for ids in self._thread_batches(matching=self._matches is not None):
            sql = f"SELECT first_board_id, time / 3600, count(*) FROM {posts} GROUP BY 1, 2"
            yield from map(tuple, self.archive.all(sql, to_json(ids)))

    def left_out(self) -> LeftOut:
        """An erased post counts if it lies in the selection's threads, boards and dates, whatever a query's words."""
        query, board_ids = self.selection.query, None
        period = period_of(query.condition) if query else Period()
        if query:
            scope = PostSearch(self.archive, query).plain_scope()
            board_ids = scope[0] if scope else list({board_id for board_id, _, _ in self.posts_by_hour()})
        in_threads = f"EXISTS (SELECT 1 FROM threads t WHERE t.id = p.thread_id AND {self._where})"
        removed = self.archive.value(
            f"""SELECT count(*) FROM posts p INDEXED BY posts_removed WHERE fate = 'removed' AND {in_threads}
            AND time >= coalesce(?, time) AND time < coalesce(?, time + 1) AND (? OR first_board_id IN {_LISTED})""",
            *(*self._parameters, period.since, period.until, board_ids is None, to_json(board_ids or [])),
        )
        if not self._shown.withholds_posts:
            return LeftOut(removed, 0)
        withheld = f"SELECT count(*) FROM posts p WHERE NOT {self._shown.post('p')} AND fate IS NOT 'removed'"
        hidden = 0
        if not self.selection.query or self.selection.whole_threads:
            for ids in self._thread_batches(matching=self.selection.query is not None):
                hidden += self.archive.value(f"{withheld} AND thread_id IN {_LISTED}", to_json(ids))
        if self.selection.query:
            if self.selection.whole_threads:
                withheld += f" AND NOT EXISTS (SELECT 1 FROM {self._matches} WHERE thread_id = p.thread_id)"
            for ids in self._hit_batches(include_withheld=True):
                sql = f"{withheld} AND id IN {_LISTED} AND {in_threads}"
                hidden += self.archive.value(sql, to_json(ids), *self._parameters)
        return LeftOut(removed, hidden)

    def _record(self, reader: Reader, id: int) -> ThreadRecord | None:
        if not self._matches:
            return reader.thread(id)
        post_ids = self.archive.column(f"SELECT post_id FROM {self._matches} WHERE thread_id = ?", id)
        matches = reader.thread(id, only=post_ids)
        if not (matches and self.selection.whole_threads):
            return matches
        if record := reader.thread(id):
            matched = {post["message_id"] for post in matches["posts"]}
            for post in record["posts"]:
                post["matched"] = post["message_id"] in matched
        return record

    def _thread_batches(self, matching: bool) -> Iterator[list[int]]:
        """The ids of the threads with a match, or else of all that pass the selection's tests of threads."""
        sql, parameters = f"SELECT id FROM threads t WHERE id > ? AND {self._where}", self._parameters
        if matching:
            sql, parameters = f"SELECT DISTINCT thread_id FROM {self._matches} WHERE thread_id > ?", []
        last = 0
        while ids := self.archive.column(f"{sql} ORDER BY 1 LIMIT {BATCH}", last, *parameters):
            yield ids
            last = ids[-1]

    def _hit_batches(self, include_withheld: bool) -> Iterator[list[int]]:
        assert self.selection.query
        hits = PostSearch(self.archive, self.selection.query, include_withheld=include_withheld).hits()
        return _batches(hit.post_id for hit in hits)

    def _collect_matches(self) -> None:
        run, table = self.archive.run, self._matches
        run(f"CREATE TEMP TABLE {table} (thread_id, post_id, PRIMARY KEY (thread_id, post_id)) WITHOUT ROWID")
        insert = f"INSERT OR IGNORE INTO {table} SELECT thread_id, id FROM posts p WHERE {self._shown.post('p')}"
        if self.selection.query:
            in_threads = f"EXISTS (SELECT 1 FROM threads t WHERE t.id = p.thread_id AND {self._where})"
            for ids in self._hit_batches(self.selection.include_hidden):
                run(f"{insert} AND id IN {_LISTED} AND {in_threads}", to_json(ids), *self._parameters)
        else:
            for ids in self._thread_batches(matching=False):
                run(f"{insert} AND thread_id IN {_LISTED}", to_json(ids))
        if self.selection.sample is not None:
            self._keep_sample()

    def _keep_sample(self) -> None:
        """Posts are ranked by a hash of the seed and their own name, so the order of capture makes no difference."""
        self.archive.connection.create_function("sample_rank", 1, _sample_rank, deterministic=True)
        self.archive.run(
            f"""DELETE FROM {self._matches} WHERE post_id NOT IN (SELECT id FROM (
                SELECT min(p.id) AS id,
                    sample_rank(printf('%s %s/%s/%d_%d.%d', ?, supplier, b.name, first_number, sub_number, time))
                FROM {self._matches} CROSS JOIN posts p ON p.id = post_id CROSS JOIN boards b ON b.id = first_board_id
                GROUP BY 2 ORDER BY 2 LIMIT ?))""",
            *(str(self.selection.seed), min(self.selection.sample or 0, 2**62)),
        )


def _sample_rank(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=12).digest()


def _batches(ids: Iterable[int]) -> Iterator[list[int]]:
    remaining = iter(ids)
    while batch := list(islice(remaining, 10 * BATCH)):
        yield batch


def _mark_hidden(record: ThreadRecord, public: ThreadRecord | None) -> None:
    """Mark whatever the record shows and the public's record of the same thread does not."""
    if public is None or record["state"] == "removed":
        return
    if public["state"] == "removed":
        record["hidden"] = True
    shown = {post["message_id"]: post for post in public["posts"] if not post.get("removed")}
    for post in record["posts"]:
        if twin := shown.get(post["message_id"]):
            for file, public_file in zip(post["files"], twin["files"], strict=True):
                if public_file["removed"] and not file["removed"]:
                    file["hidden"] = True
        elif not post.get("removed"):
            post["hidden"] = True


def count_selected(archive: Archive, selection: Selection) -> int:
    return Selected(archive, selection).count_threads()


def thread_ids(archive: Archive, selection: Selection) -> Iterator[int]:
    return Selected(archive, selection).thread_ids()


def selected_records(archive: Archive, selection: Selection) -> Iterator[ThreadRecord]:
    return Selected(archive, selection).records()
