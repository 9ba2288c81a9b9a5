"""Asagi's and Fuuka's tables, dumped as CSV or SQL. Their rows are sorted into threads in a temporary database."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from crawler.importers import csv_dumps, sql_dumps
from crawler.importers.asagi import Board, items_of, tables_to_read
from crawler.importers.asagi_rows import spelled_number
from crawler.importers.base import Options, Source, Unreadable
from crawler.importers.csv_layout import layout_of
from crawler.importers.names import board_of_file, site_of_dump, stem
from crawler.importers.streams import WRONG_ENCODING, Text, has_undecoded_bytes
from storage.asagi import (
    ESSENTIAL_COLUMNS,
    FUUKA_COLUMNS,
    IMAGE_DETAILS,
    READ_COLUMNS,
    SIDE_TABLES,
    TEXT_COLUMNS,
    UNKNOWN_COLUMN,
    AsagiRow,
    Staging,
    asagi_columns,
    fits_by_position,
    usual_columns,
)

READ_SIDE_TABLES = ("_deleted", "_images")
_BITS = {"\0": 0, "\1": 1}  # how mysqldump writes a BIT column


class Dump:
    """One file's tables, and those of the files that hold its side tables."""

    def __init__(self, text: Text, staging: Staging, options: Options) -> None:
        self._path, self._pack, self._folders = text.path, text.pack, text.folders
        self._staging, self._options, self._tally = staging, options, options.tally
        self._boards: set[str] = set()
        self._files: dict[str, Path] = {}  # where each table came from
        self._is_sql = False
        self._site = site_of_dump(options)  # a bad supplier is refused before the long wait for the rows

    def read(self, text: Text) -> bool:
        """Read the main file. False if it is no dump."""
        if layout := None if sql_dumps.is_sql(text.head) else layout_of(text.head, False, self._options.dialect):
            if stem(text.path).endswith(SIDE_TABLES):
                raise self._only_side_tables()
            try:
                board = board_of_file(text.path, text.pack, self._site, self._options)
            except ValueError as error:
                raise Unreadable(f"{text.path}: {error}") from None
            self._boards.add(board)
            self._stage(text, board, layout.columns, csv_dumps.rows(text, layout, self._tally), _same)
        elif sql_dumps.is_sql(text.head):
            self._is_sql = True
            self._read_sql(text)
            if not self._boards:
                raise self._only_side_tables() if self._files else self._no_posts()
        return bool(self._boards)

    def read_side_table(self, text: Text, suffix: str) -> None:
        if sql_dumps.is_sql(text.head):
            self._read_sql(text)
        elif (layout := layout_of(text.head, suffix == "_images", self._options.dialect)) and len(self._boards) == 1:
            rows = csv_dumps.rows(text, layout, self._tally)
            self._stage(text, min(self._boards) + suffix, layout.columns, rows, _same)
        elif suffix == "_deleted" and text.head.strip():
            raise _no_takedowns(text)
        elif text.head.strip():
            self._tally.note(f"{text.path} lacks the columns of Asagi's _images, so it is passed over.")

    def source(self) -> Source:
        tables = tables_to_read(self._path, sorted(self._boards), self._options)
        self._staging.finish()
        boards = [
            Board(self._folders, self._staging, table, name, self._options, "new-york", partial(self._place, table))
            for table, name in tables.items()
        ]
        return Source(self._path, sum(map(self._staging.count, tables)), items_of(self._path, boards), self._pack)

    def _place(self, board: str, row: AsagiRow) -> str:
        table = f"{board}_deleted" if row["taken_down"] else board
        line = f"{self._files[table]}, line {row['doc_id']}"
        return f"{line}, table {table}, num {row['num']}" if self._is_sql else line

    def _only_side_tables(self) -> Unreadable:
        return Unreadable(f"{self._path} is a side table: import its board's own dump, and this one is read with it")

    def _no_posts(self) -> Unreadable:
        return Unreadable(
            f"{self._path} is an SQL script with no row of an Asagi or Fuuka table, which has the columns num, "
            "timestamp, and thread_num or parent"
        )

    def _read_sql(self, text: Text) -> None:
        passed_over: set[str] = set()
        scanned = sql_dumps.Scanner(text, self._tally).rows()
        for (table, named), rows in groupby(scanned, key=lambda row: (row.table, row.columns)):
            first, is_images = next(rows), table.endswith("_images")
            usual = (columns for columns in usual_columns(is_images) if _fits(columns, first))
            columns = named or next(usual, ())
            if set(asagi_columns(columns)) >= ({"media_hash"} if is_images else ESSENTIAL_COLUMNS):
                if not table.endswith(SIDE_TABLES):
                    self._boards.add(table)
                literals = ((row.line, row.literals) for row in chain([first], rows))
                self._stage(text, table, columns, literals, sql_dumps.value_of)
            elif table.endswith("_deleted") and table.removesuffix("_deleted") in self._boards:
                raise _no_takedowns(text)
            elif not named and not table.endswith(SIDE_TABLES) and len(first.literals) >= len(FUUKA_COLUMNS):
                count = 1 + sum(1 for _ in rows)
                self._tally.rows += count
                fault = f"the dump does not name the columns of {table}, and its {len(first.literals)} are not Asagi's"
                self._tally.skip(f"{text.path}, line {first.line}", f"{fault}: dump it with its CREATE TABLE", count)
            elif not table.endswith(SIDE_TABLES):
                passed_over.add(table)
        if passed_over and self._boards:
            self._tally.note(f"Passed over the tables that hold no posts: {', '.join(sorted(passed_over))}.")

    def _stage(
        self,
        text: Text,
        table: str,
        columns: Sequence[str],
        rows: Iterable[tuple[int, Sequence[Any]]],
        value_of: Callable[[Any], str | None],
    ) -> None:
        """The number of a row's line takes the place of `doc_id`."""
        is_images, names = table.endswith("_images"), asagi_columns(columns)
        wanted = ("media_hash", *IMAGE_DETAILS) if is_images else READ_COLUMNS
        texts = {name: names.index(name) for name in wanted if name in names and name in TEXT_COLUMNS}
        numbers = {name: names.index(name) for name in wanted if name in names and name not in (*texts, "doc_id")}
        if table not in self._files and (unknown := names.count(UNKNOWN_COLUMN)):
            self._tally.note(f"The last {unknown} columns of {text.path} are not read: add a header that names them.")
        self._files[table] = text.path
        skip = self._tally.skip if is_images else self._tally.skip_unread_row

        def staged() -> Iterator[Sequence[object]]:
            for count, (line, cells) in enumerate(rows):
                if not count % 1000:
                    self._tally.progress(text.position, text.size, "Reading")
                try:
                    if len(cells) != len(columns):
                        raise ValueError(f"the row has {len(cells)} values, not {len(columns)}")
                    words = [value_of(cells[at]) for at in texts.values()]
                    if has_undecoded_bytes("".join(filter(None, words))):
                        raise ValueError(WRONG_ENCODING)
                    yield line, *words, *[_number(cells[at], value_of) for at in numbers.values()]
                except ValueError as error:
                    skip(f"{text.path}, line {line}", str(error))

        self._staging.add(table, ("doc_id", *texts, *numbers), staged())


def _same(cell: str | None) -> str | None:
    return cell


def _fits(columns: Sequence[str], row: sql_dumps.Row) -> bool:
    return fits_by_position(columns, [literal.strip("'") for literal in row.literals])


def _no_takedowns(text: Text) -> Unreadable:
    return Unreadable(f"{text.path} lacks Asagi's columns, so its takedowns could not be honoured")


def _number(cell: str | None, value_of: Callable[[Any], str | None]) -> int | str | None:
    """A cell that is not a number is kept as text, to be reported with its row."""
    if cell and cell.isdecimal() and len(cell) < 19:
        return int(cell)
    if not (text := value_of(cell)):
        return None
    number = _BITS.get(text, spelled_number(text))
    return text.encode(errors="replace").decode() if number is None else number
