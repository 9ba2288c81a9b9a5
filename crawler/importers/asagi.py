"""Asagi-schema databases with their media folders, as Asagi, Ritual and their kin write them."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path, PurePath

from chancore import File, Post, Snapshot, Supplier
from chancore.suppliers import check_board
from crawler.importers.asagi_rows import UPLOAD_SLACK, integer, post_of
from crawler.importers.base import Clock, Item, Options, ReportFault, Source, Unreadable
from crawler.importers.snapshots import SnapshotJob, is_plain_name
from storage.asagi import AsagiReader, AsagiRow, media_path
from storage.errors import DatabaseError
from storage.media import Kind

NEW_YORK_LAGS = (4 * 3600, 5 * 3600)
DEFAULT_SUPPLIER = "4chan"


def database_source(path: Path, database: AsagiReader, options: Options) -> Source:
    def place(table: str, row: AsagiRow) -> str:
        return f"{path}, table {table}{'_deleted' if row['taken_down'] else ''}, num {row['num']}"

    site_of(options)
    try:
        tables = _tables_to_read(path, database, options)
        boards = [
            Board(path, database, table, name, options, "utc", partial(place, table)) for table, name in tables.items()
        ]
        return Source(path, sum(database.count(table) for table in tables), _items(path, boards))
    except DatabaseError as error:
        raise Unreadable(f"cannot read {path}: {error}") from None


def site_of(options: Options) -> Supplier:
    return options.require_supplier(options.supplier or DEFAULT_SUPPLIER)


def _tables_to_read(path: Path, database: AsagiReader, options: Options) -> dict[str, str]:
    """Each table's name, with that of its board."""
    if not (tables := database.boards()):
        if "hops" in database.tables():
            raise Unreadable(f"{path} is a chanvault archive: run `chanvault export` there, and import what it writes")
        raise Unreadable(f"{path} is no Asagi database: no table has the columns num, thread_num and timestamp")
    if not options.board:
        return {table: table for table in tables}
    if options.board not in tables and len(tables) > 1:
        raise Unreadable(f"{path} has no board {options.board!r}; it has {', '.join(tables)}")
    return {options.board if options.board in tables else tables[0]: options.board}


def _items(path: Path, boards: Sequence[Board]) -> Iterator[Item]:
    done = 0
    for board in boards:
        try:
            for item in board.items(done):
                done = item.progress
                yield item
        except DatabaseError as error:
            yield Item(f"{path}, {board.table}", done, partial(_refuse, f"the rest cannot be read: {error}"))


def _refuse(fault: str, report_fault: ReportFault) -> None:
    raise ValueError(fault)


@dataclass
class Board:
    path: Path
    database: AsagiReader
    table: str
    name: str
    options: Options
    usual_clock: Clock  # of this kind of source
    place: Callable[[AsagiRow], str]

    def items(self, done: int = 0) -> Iterator[Item]:
        if not self.options.selection.may_take_board(self.name):
            return
        load = partial(self._load, site_of(self.options), self.options.clock or self._clock(), self._media_roots())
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
            self.options.report(
                f"No upload shows which clock /{self.name}/ keeps, so --clock {self.usual_clock} is assumed."
            )
        return self.usual_clock

    def _media_roots(self) -> list[Path]:
        base = self.options.media or self.path.parent
        folders = (self.table, self.name, "img", "thb") if is_plain_name(self.table) else ()
        roots = (base, base / "media", base / "boards")
        return [root for root in roots if any((root / folder).is_dir() for folder in folders)]

    def _load(
        self, site: Supplier, clock: Clock, roots: list[Path], rows: list[AsagiRow], report_fault: ReportFault
    ) -> SnapshotJob | None:
        board, number = check_board(self.name), integer(rows[0], "thread_num") or integer(rows[0], "num")
        posts: dict[tuple[int, int], Post] = {}
        sources: dict[tuple[int, int], AsagiRow] = {}
        previous = 0
        for row in sorted(rows, key=_sort_key):
            try:
                post = post_of(row, clock, previous)
            except ValueError as error:
                report_fault(self.place(row), str(error))
                continue
            posts[post.number, post.sub_number], sources[post.number, post.sub_number] = post, row
            previous = previous if post.sub_number else post.time
        if not posts:
            return None
        opener, head = posts.pop((number, 0), None), sources.get((number, 0))
        archived = bool(opener and head and not opener.deleted and integer(head, "timestamp_expired"))
        snapshot = Snapshot(board, number, opener, tuple(posts.values()), archived=archived)
        locate = partial(self._locate, roots, sources) if roots else None
        job = SnapshotJob(site, self.options, snapshot, locate, {key for key in sources if sources[key]["taken_down"]})
        return job if job.wanted else None

    def _locate(
        self, roots: list[Path], rows: dict[tuple[int, int], AsagiRow], post: Post, file: File, kind: Kind
    ) -> Iterator[Path]:
        """Ritual names a file as its post does, and Asagi as the first post with that hash did."""
        row, full = rows[post.number, post.sub_number], kind == "full"
        columns = ("media_orig", "media") if full else ("preview_orig", "preview_op", "preview_reply")
        names = [str(row[column]).strip() for column in columns if row[column]]
        paths = [
            media_path(board, "image" if full else "thumb", name)
            for board in dict.fromkeys((self.table, self.name))
            for name in names
            if all(map(is_plain_name, (name, name[:4], name[4:6] or name)))
        ]
        if file.md5 and is_plain_name(extension := PurePath(str(row["media_orig"])).suffix if full else ".jpg"):
            stem = base64.urlsafe_b64encode(bytes.fromhex(file.md5)).decode()  # Ritual's "Sutra" layout
            paths.append(f"{'img' if full else 'thb'}/{stem[:2]}/{stem[2:4]}/{stem[4:6]}/{stem}{extension}")
        return (root / path for root in roots for path in paths)


def _sort_key(row: AsagiRow) -> tuple[int, int, int]:
    """A takedown comes last, so that it replaces a row that is in both tables."""
    try:
        return integer(row, "num"), integer(row, "subnum"), row["taken_down"]
    except ValueError:
        return 0, 0, 0
