"""An Asagi table dumped as CSV, with the dumps of its side tables if they lie beside it."""

from __future__ import annotations

import glob
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from chancore.suppliers import check_board
from crawler.importers import csv_dumps
from crawler.importers.asagi import Board, site_of
from crawler.importers.asagi_rows import spelled_number
from crawler.importers.base import Item, Options, ReportFault, Source, Unreadable
from crawler.importers.csv_dumps import Layout
from crawler.importers.streams import Text, open_text
from storage.asagi import (
    ESSENTIAL_COLUMNS,
    IMAGE_COLUMNS,
    IMAGE_DETAILS,
    POST_COLUMNS,
    PUBLIC_COLUMNS,
    READ_COLUMNS,
    SIDE_TABLES,
    TEXT_COLUMNS,
    AsagiReader,
    AsagiRow,
)

_TABLE = "posts"


def post_layout(text: Text) -> Layout | None:
    return csv_dumps.layout_of(text, ESSENTIAL_COLUMNS, (POST_COLUMNS, PUBLIC_COLUMNS))


def table_name(path: Path) -> str:
    return path.name.partition(".")[0]


def source(text: Text, layout: Layout, options: Options, report_fault: ReportFault) -> Source:
    if table_name(text.path).endswith(SIDE_TABLES):
        raise Unreadable(f"{text.path} is a side table: import its board's own dump, and this one is read with it")
    try:
        board = check_board(options.board or ("" if text.path.is_relative_to("/dev") else table_name(text.path)))
    except ValueError:
        raise Unreadable(f"the name of {text.path} is not that of a board: give --board NAME") from None
    site_of(options)  # before the long wait for the rows
    return Source(text.path, None, _items(text, layout, board, options, report_fault))


def _items(text: Text, layout: Layout, board: str, options: Options, report_fault: ReportFault) -> Iterator[Item]:
    with closing(AsagiReader.temporary()) as database:
        _load(database, _TABLE, text, layout, READ_COLUMNS, report_fault)
        if takedowns := _side_table_file(text.path, "_deleted"):
            with open_text(takedowns, options.encoding) as side:
                if found := post_layout(side):
                    _load(database, f"{_TABLE}_deleted", side, found, READ_COLUMNS, report_fault)
                elif side.head.strip():
                    raise Unreadable(f"{takedowns} lacks Asagi's columns, so its takedowns could not be honoured")
        if images := _side_table_file(text.path, "_images"):
            with open_text(images, options.encoding) as side:
                if found := csv_dumps.layout_of(side, ["media_hash"], [IMAGE_COLUMNS]):
                    _load(database, f"{_TABLE}_images", side, found, ("media_hash", *IMAGE_DETAILS), report_fault)
        place = partial(_place, text.path, takedowns)
        yield from Board(text.path, database, _TABLE, board, options, "new-york", place).items()


def _place(posts: Path, takedowns: Path | None, row: AsagiRow) -> str:
    return f"{takedowns if row['taken_down'] else posts}, line {row['doc_id']}"


def _side_table_file(path: Path, suffix: str) -> Path | None:
    return min(path.parent.glob(f"{glob.escape(table_name(path))}{suffix}.*"), default=None)


def _load(
    database: AsagiReader, table: str, text: Text, layout: Layout, wanted: Collection[str], report_fault: ReportFault
) -> None:
    """The number of a row's line takes the place of `doc_id`."""
    kept = {name: layout.columns.index(name) for name in wanted if name in layout.columns and name != "doc_id"}
    readers = [(at, str if name in TEXT_COLUMNS else _number) for name, at in kept.items()]
    rows = (
        (line, *[(cell := cells[at]) and read(cell) for at, read in readers])
        for line, cells in csv_dumps.rows(text, layout, report_fault)
    )
    database.load(table, ("doc_id", *kept), rows)


def _number(cell: str) -> int | str:
    """A cell that is not a number is kept as text, to be reported with its row."""
    return cell if (number := spelled_number(cell)) is None else number
