"""Asagi-schema databases with their media folders, as Asagi, Ritual and their kin write them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from chancore import File, Post, Snapshot, Supplier
from chancore.suppliers import check_board
from crawler.importers.asagi_media import media_roots, places_of
from crawler.importers.asagi_rows import UPLOAD_SLACK, integer, post_of
from crawler.importers.base import Clock, Item, Options, Source, Unreadable, bad_item
from crawler.importers.names import site_of_dump
from crawler.importers.snapshots import SnapshotJob
from crawler.importers.streams import Input
from storage.asagi import AsagiReader, AsagiRow
from storage.errors import DatabaseError
from storage.media import Kind

NEW_YORK_LAGS = (4 * 3600, 5 * 3600)


def database_source(input: Input, database: AsagiReader, options: Options) -> Source:
    path = input.path

    def place(table: str, row: AsagiRow) -> str:
        return f"{path}, table {table}{'_deleted' if row['taken_down'] else ''}, num {row['num']}"

    site_of_dump(options)
    try:
        if not (found := database.boards()):
            if "hops" in database.tables():
                raise Unreadable(
                    f"{path} is a chanvault archive: run `chanvault export` there, and import what it writes"
                )
            raise Unreadable(f"{path} is no Asagi database: no table has the columns num, thread_num and timestamp")
        tables = tables_to_read(path, found, options)
        boards = [
            Board(input.folders, database, table, name, options, "utc", partial(place, table))
            for table, name in tables.items()
        ]
        return Source(path, sum(map(database.count, tables)), items_of(path, boards), input.pack)
    except DatabaseError as error:
        raise Unreadable(f"cannot read {path}: {error}") from None


def tables_to_read(path: Path, tables: Sequence[str], options: Options) -> dict[str, str]:
    """Each table's name, with that of its board."""
    if not options.board:
        return {table: table for table in tables}
    if options.board not in tables and len(tables) > 1:
        raise Unreadable(f"{path} has no board {options.board!r}; it has {', '.join(tables)}")
    return {options.board if options.board in tables else tables[0]: options.board}


def items_of(path: Path, boards: Sequence[Board]) -> Iterator[Item]:
    done = 0
    for board in boards:
        try:
            for item in board.items(done):
                done = item.progress
                yield item
        except DatabaseError as error:
            yield bad_item(f"{path}, {board.table}", done, f"the rest cannot be read: {error}")


@dataclass
class Board:
    beside: Sequence[Path]  # the folders in which its media folder may be
    database: AsagiReader
    table: str
    name: str
    options: Options
    usual_clock: Clock  # of this kind of source
    place: Callable[[AsagiRow], str]

    def items(self, done: int = 0) -> Iterator[Item]:
        if not self.options.selection.may_take_board(self.name):
            return
        roots = media_roots(self.beside, (self.table, self.name), self.options)
        load = partial(self._load, site_of_dump(self.options), self.options.clock or self._clock(), roots)
        for _, group in groupby(self.database.rows(self.table), key=lambda row: row["thread_num"] or row["num"]):
            rows = list(group)
            done += len(rows)
            yield Item(self.place(rows[0]), done, partial(load, rows), sum(len(str(row["comment"])) for row in rows))

    def _clock(self) -> Clock:
        """The time zone of a table's timestamps, found by comparing them with the Unix times in its files' names."""
        for table in (self.table, *self.database.boards()):
            lags = self.database.upload_lags(table)
            utc = sum(abs(lag) < UPLOAD_SLACK for lag in lags)
            new_york = sum(abs(lag - behind) < UPLOAD_SLACK for lag in lags for behind in NEW_YORK_LAGS)
            if utc or new_york:
                return "new-york" if new_york > utc else "utc"
        if self.database.count(self.table):
            self.options.tally.note(
                f"No upload shows which clock /{self.name}/ keeps, so --clock {self.usual_clock} is assumed."
            )
        return self.usual_clock

    def _load(self, site: Supplier, clock: Clock, roots: list[Path], rows: list[AsagiRow]) -> SnapshotJob | None:
        tally, readable = self.options.tally, 0
        tally.rows += len(rows)
        board, number = check_board(self.name), integer(rows[0], "thread_num") or integer(rows[0], "num")
        posts: dict[tuple[int, int], Post] = {}
        sources: dict[tuple[int, int], AsagiRow] = {}
        previous = 0
        for row in sorted(rows, key=_sort_key):
            try:
                post = post_of(row, clock, previous)
            except ValueError as error:
                tally.skip(self.place(row), str(error), rows=1)
                continue
            readable += 1
            posts[post.number, post.sub_number], sources[post.number, post.sub_number] = post, row
            previous = previous if post.sub_number else post.time
        if not posts:
            return None
        with_files = [key for key, post in posts.items() if post.files]
        opener, head = posts.pop((number, 0), None), sources.get((number, 0))
        archived = bool(opener and head and not opener.deleted and integer(head, "timestamp_expired"))
        snapshot = Snapshot(board, number, opener, tuple(posts.values()), archived=archived)
        locate = partial(_locate, roots, number, {key: sources[key] for key in with_files}) if roots else None
        taken_down = {key for key in sources if sources[key]["taken_down"]}
        return SnapshotJob(site, self.options, snapshot, locate, taken_down, readable - len(sources)).if_wanted(
            self.options
        )


def _locate(
    roots: list[Path], thread: int, rows: dict[tuple[int, int], AsagiRow], post: Post, file: File, kind: Kind
) -> Iterator[Path]:
    return places_of(roots, thread, rows[post.number, post.sub_number], file.md5, kind)


def _sort_key(row: AsagiRow) -> tuple[int, int, int]:
    """A takedown comes last, so that it replaces a row that is in both tables."""
    try:
        return integer(row, "num"), integer(row, "subnum"), row["taken_down"]
    except ValueError:
        return 0, 0, 0
