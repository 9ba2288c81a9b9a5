"""The rows of a table that was dumped by MySQL, by sqlite3 or by a spreadsheet.

The `csv` module can't read these: it does not tell MySQL's NULL, `\\N`, from the commonest capcode, `N`, and it does
not say which cells were quoted.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from crawler.importers.base import Unreadable
from crawler.importers.streams import MAX_ROW, ROW_TOO_LONG, Text, Window
from crawler.importers.tally import Tally

Cells = list[str | None]


class Dialect(NamedTuple):
    name: str
    quoted: bool
    escaped: bool  # by backslashes, as MySQL does it
    null: str


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("csv", quoted=True, escaped=False, null=""),
        Dialect("outfile", quoted=False, escaped=True, null="\\N"),
        Dialect("outfile-quoted", quoted=True, escaped=True, null="\\N"),
        Dialect("batch", quoted=False, escaped=True, null="NULL"),
        Dialect("csv-null", quoted=True, escaped=False, null="NULL"),
        Dialect("csv-escaped", quoted=True, escaped=True, null="NULL"),
        Dialect("postgres", quoted=True, escaped=False, null="\\N"),
    )
}

_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a"}
_ESCAPE = {quote: re.compile(rf"\\(.)|{quote * 2 or '(?!)'}", re.DOTALL) for quote in ("", '"', "'")}


def unescape(text: str, quote: str = "") -> str:
    """Undo MySQL's backslash escapes, and the doubling of the mark that the text was enclosed in."""
    return _ESCAPE[quote].sub(lambda found: _ESCAPES.get(found[1], found[1]) if found[1] else quote, text)


class Syntax:
    """A dialect with its delimiter. `spaced` says that a space follows each delimiter."""

    def __init__(self, dialect: Dialect, delimiter: str, spaced: bool = False) -> None:
        self.dialect, self.delimiter, self.spaced = dialect, delimiter, spaced

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        edge, gap = re.escape(self.delimiter), " *+" if self.spaced else ""
        if self.dialect.escaped:  # MySQL leaves a carriage return as it is, so that ends no row
            bare, inside, end = rf"(?:[^{edge}\n\\]++|\\(?:\r\n|.|\Z))*+", r'[^"\\]++|\\.|""', r"\r?\n|\Z"
        else:
            bare, inside, end = rf"[^{edge}\r\n]*+", r'[^"]++|""', r"\r\n?|\n|\Z"
        cell = rf'(?>"(?:{inside})*+"(?= *+(?:{edge}|{end}))|{bare})' if self.dialect.quoted else bare
        row = rf"({gap}{cell} *+(?:{edge}{gap}{cell} *+)*+)(?:{end})"
        return re.compile(row, re.DOTALL), re.compile(rf"{gap}({cell}) *+{edge}", re.DOTALL)

    def split(self, text: str, at: int) -> tuple[list[str], int]:
        """The cells of the row that begins at `at`, as they are written, and where the next row begins."""
        row_pattern, cell_pattern = self._patterns
        row = row_pattern.match(text, at)
        assert row, "the pattern matches any text"
        return cell_pattern.findall(row[1].removesuffix("\r") + self.delimiter), row.end()

    def fault(self, cells: Sequence[str], width: int) -> str | None:
        if len(cells) < width or any(cell not in ("", '""') for cell in cells[width:]):
            return f"the row has {len(cells)} cells, not {width}"
        if self.dialect.quoted and any(cell[:1] == '"' and (cell[-1] != '"' or len(cell) == 1) for cell in cells):
            return "a quotation mark that opens a cell does not close it"
        return None

    def values(self, cells: Sequence[str]) -> Cells:
        null = self.dialect.null
        return [None if cell == null else cell if cell.isalnum() else self._value(cell) for cell in cells]

    def _value(self, cell: str) -> str | None:
        if self.dialect.quoted and cell[:1] == '"':
            return (unescape(cell[1:-1], '"') if self.dialect.escaped else cell[1:-1].replace('""', '"')) or None
        return (unescape(cell) if self.dialect.escaped else cell) or None


class Layout(NamedTuple):
    columns: Sequence[str]
    start: int  # of the first row, in the text
    syntaxes: Sequence[Syntax]  # all that fit the dump's structure


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \t\xa0\ufeff\"'`").lower())


def is_filler(cells: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether a row is empty, or repeats the header, as happens where dumps were concatenated."""
    if cells and cells[0].strip('"').isdecimal():
        return False
    return not "".join(cells).strip(' \t"\x1a') or list(map(column_name, cells)) == list(columns)


def rows(text: Text, layout: Layout, tally: Tally) -> Iterator[tuple[int, Cells]]:
    """Each valid row with the number of its first line. Raises Unreadable where two dialects read one differently."""
    window, width, syntaxes = Window(text), len(layout.columns), layout.syntaxes
    window.fill()
    window.advance(layout.start)
    while window.fill():
        line, start = window.line, window.at
        if len(syntaxes) > 1:
            syntaxes = _agreeing(syntaxes, window, layout, text)
        cells, end = syntaxes[0].split(window.buffer, start)
        if end == len(window.buffer) and window.error and window.buffer[-1] != "\n":
            break
        window.advance(end)
        if is_filler(cells, layout.columns):
            continue
        if fault := ROW_TOO_LONG if end - start >= MAX_ROW else syntaxes[0].fault(cells, width):
            tally.skip_unread_row(f"{text.path}, line {line}", fault)
        else:
            yield line, syntaxes[0].values(cells[:width])
    if window.error:
        tally.skip(f"{text.path}, line {window.line}", f"the file {window.error}")


def _agreeing(syntaxes: Sequence[Syntax], window: Window, layout: Layout, text: Text) -> Sequence[Syntax]:
    """Those that the next row fits."""
    readings = {}
    for syntax in syntaxes:
        cells, _ = syntax.split(window.buffer, window.at)
        if not is_filler(cells, layout.columns) and not syntax.fault(cells, len(layout.columns)):
            readings[syntax] = tuple(syntax.values(cells))
    if len(set(readings.values())) > 1:
        choices = " or ".join(f"--dialect {syntax.dialect.name}" for syntax in readings)
        raise Unreadable(
            f"{text.path} fits several dialects, which read line {window.line} differently: give {choices}"
        )
    return list(readings) or syntaxes
