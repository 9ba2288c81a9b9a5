"""The rows of a table that was dumped by MySQL, by sqlite3 or by a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from crawler.importers.base import ReportFault
from crawler.importers.json_values import MAX_RECORD
from crawler.importers.streams import WRONG_ENCODING, ReadError, Text, has_undecoded_bytes

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 30
MAX_CELL = 4 * 1024**2

_ESCAPES = {"n": "\\\n", "r": "\\\r", "t": "\\\t", "0": "\ufffd", "Z": "\ufffd"}


@dataclass(frozen=True, slots=True)
class Layout:
    columns: Sequence[str]
    delimiter: str
    header_line: int  # 0 if there is none
    escaped: bool  # by backslashes, as MySQL does it
    quoted: bool
    spells_null: bool  # an empty value is written as NULL
    spaced: bool = False  # a space follows each delimiter


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \t\xa0\ufeff\"'`").lower())


def layout_of(text: Text, essential: Collection[str], usual: Sequence[Sequence[str]]) -> Layout | None:
    """How a dump is written, or None if it is no such table.

    A header must name the `essential` columns. Without a header, the list in `usual` that is as long as the first
    row gives the columns.
    """
    lines = re.split(r"\r\n?|\n", text.head, maxsplit=MAX_TITLE_LINES)
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in DELIMITERS:
            if set(columns := [_column_name(cell) for cell in line.split(delimiter)]) >= set(essential):
                spaced = line.count(f"{delimiter} ") == len(columns) - 1
                return replace(_layout(text.head, columns, delimiter, number), spaced=spaced)
    for columns_in_order in usual:
        for delimiter in DELIMITERS:
            layout = _layout(text.head, columns_in_order, delimiter, 0)
            try:
                first = next(_reader(io.StringIO(text.head.lstrip(), newline=""), layout), [])
            except csv.Error:
                continue
            if len(first) == len(columns_in_order) and first[0].isdecimal():
                return layout
    return None


def _unquoted_cell(word: str, delimiter: str) -> re.Pattern[str]:
    edge = re.escape(delimiter)
    return re.compile(rf"(?<![^{edge}\n]){re.escape(word)}(?![^{edge}\r\n])")


def _layout(head: str, columns: Sequence[str], delimiter: str, header_line: int) -> Layout:
    def is_common(word: str) -> bool:
        return len(_unquoted_cell(word, delimiter).findall(head)) > 1  # a single one may be what a poster typed

    spells_null = is_common("NULL")
    tabs = {line.count("\t") for line in head.split("\n")[header_line:] if line.strip()}
    from_mysql_client = delimiter == "\t" and spells_null and tabs == {len(columns) - 1} and '""' not in head
    escaped = from_mysql_client or is_common("\\N")
    quoted = not from_mysql_client and (not escaped or f'"{delimiter}' in head)
    return Layout(columns, delimiter, header_line, escaped, quoted, spells_null)


def _unescaped(lines: Iterator[str], delimiter: str) -> Iterator[str]:
    """Leaves only those escapes that stand for the character after the backslash."""
    null = _unquoted_cell("\\N", delimiter)
    for line in lines:
        yield re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), null.sub("", line))


def _reader(lines: Iterator[str], layout: Layout) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    return csv.reader(
        _unescaped(lines, layout.delimiter) if layout.escaped else lines,
        delimiter=layout.delimiter,
        escapechar="\\" if layout.escaped else None,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.spaced,
    )


def rows(text: Text, layout: Layout, report_fault: ReportFault) -> Iterator[tuple[int, list[str | None]]]:
    """Each valid row with the number of its first line."""
    read = 0

    def lines() -> Iterator[str]:
        nonlocal read
        for line in iter(partial(text.readline, MAX_RECORD), ""):
            read += 1
            if read > layout.header_line:
                yield line

    reader, width = _reader(lines(), layout), len(layout.columns)
    nulls = ("", "NULL") if layout.spells_null else ("",)
    while True:
        line = max(read, layout.header_line) + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            report_fault(f"{text.path}, line {line}", f"the row cannot be read ({error})")
            continue
        except ReadError as error:
            report_fault(f"{text.path}, line {line}", f"the file {error}")
            return
        content = "".join(cells)
        if not content.strip(" \t\x1a") or (not content[0].isdigit() and _is_header(cells, layout)):
            continue
        if len(cells) < width or any(cells[width:]):
            report_fault(f"{text.path}, line {line}", f"the row has {len(cells)} cells, not {width}")
        elif has_undecoded_bytes(content):
            report_fault(f"{text.path}, line {line}", WRONG_ENCODING)
        else:
            yield line, [None if cell in nulls else cell for cell in cells[:width]]


def _is_header(cells: list[str], layout: Layout) -> bool:
    """Whether a row repeats the header, as happens where dumps were concatenated."""
    return list(map(_column_name, cells)) == list(layout.columns)
