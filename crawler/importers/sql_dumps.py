"""The rows of a MySQL or MariaDB dump. The SQL is scanned, never run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.importers.csv_dumps import unescape
from crawler.importers.streams import MAX_ROW, Text, Window
from crawler.importers.tally import Tally

_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_STRING = r"""'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+\""""
_NAME = r"""(?:`(?:[^`]++|``)*+`|"[^"]*+"|[\w$]++)"""
_TABLE = rf"(?:{_NAME}\s*\.\s*)?(?P<table>{_NAME})"
_COMMENT = r"--(?=\s|\Z)[^\n]*+|\#[^\n]*+|/\*.*?\*/"
_VALUE = rf"(?:_\w++\s*+|[bnx](?='))?(?:{_STRING})|[-+.\w]++"

_GAP = re.compile(rf"(?:[\s\ufeff\x1a]++|{_COMMENT})*+", _FLAGS)
_DELIMITER = re.compile(r"DELIMITER[ \t]+(\S+)", _FLAGS)
_CREATE = re.compile(rf"CREATE\s+(?:OR\s+REPLACE\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?{_TABLE}\s*\(", _FLAGS)
_INSERT = re.compile(
    rf"(?:INSERT|REPLACE)\s+(?:(?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|IGNORE|INTO)\s+)*{_TABLE}\s*"
    r"(?:\((?P<columns>[^()]*+)\)\s*)?(?P<values>VALUES?\b)?",
    _FLAGS,
)
_DEFINITION_TOKEN = re.compile(rf"{_COMMENT}|{_NAME}|{_STRING}|[(),]", _FLAGS)
_NO_COLUMN = {"primary", "unique", "key", "index", "fulltext", "spatial", "constraint", "foreign", "check"}
_ROW = re.compile(rf"\s*+\(\s*+((?:{_VALUE})(?:\s*+,\s*+(?:{_VALUE}))*+)\s*+\)\s*+(,?)", _FLAGS)
_VALUES = re.compile(rf"""\s*+((?:[^,'"]++|{_STRING})++),?""", re.DOTALL)  # splits what _ROW has matched
_NEXT_ROW = re.compile(r"(?:\),\s*|\n)(?=\(\s*[0-9]+\s*,\s*[0-9]+\s*,)|\n(?=INSERT INTO |REPLACE INTO |UNLOCK TABLES;)")

_SIGNS = re.compile(r"^\ufeff?(CREATE TABLE|INSERT (IGNORE )?INTO|REPLACE INTO|-- (MySQL|MariaDB) dump) ", re.M | re.I)
_CUT_OFF = "the file is cut off in the middle of a statement: copy or download it again"


class Row(NamedTuple):
    table: str
    columns: tuple[str, ...] | None  # None if the dump names none
    line: int
    literals: list[str]  # for `value_of`


def is_sql(head: str) -> bool:
    """Whether the text begins as a dump does. A line of SQL further down may be part of a comment in a CSV."""
    return bool(re.match(r"\s*(--|#|/\*|[A-Za-z]+[ ;])", head) and _SIGNS.search(head))


def value_of(literal: str) -> str | None:
    """Bytes that are not UTF-8 become lone surrogates, as they do in the rest of the text."""
    if literal == "NULL":
        return None
    if (quote := (literal := literal.rstrip())[-1]) not in "'\"":
        if literal[:2] == "0x":
            return _from_hex(literal[2:])
        return None if literal.upper() == "NULL" else literal
    prefix, _, text = literal[:-1].partition(quote)
    if prefix in ("x", "X"):
        return _from_hex(text)
    return unescape(text, quote) if "\\" in text or quote in text else text


def _from_hex(digits: str) -> str:
    return bytes.fromhex(digits).decode(errors="surrogateescape")


def _unquoted(name: str) -> str:
    return name.strip().strip('`"').replace("``", "`")


class Scanner:
    def __init__(self, text: Text, tally: Tally) -> None:
        self._text, self._tally, self._window = text, tally, Window(text)
        self._columns: dict[str, tuple[str, ...]] = {}
        self._delimiter = ";"
        self._is_cut_off = False
        self._last_gap = ""

    def rows(self) -> Iterator[Row]:
        window = self._window
        while self._skip_gap():
            if found := _DELIMITER.match(window.buffer, window.at):
                self._delimiter = found[1]  # so the statements inside a trigger or a procedure are never looked at
                window.advance(found.end())
                continue
            if found := _CREATE.match(window.buffer, window.at):
                self._columns[_unquoted(found["table"])] = self._defined_columns(found.end())
            elif (found := _INSERT.match(window.buffer, window.at)) and found["values"]:
                window.advance(found.end())
                yield from self._inserted_rows(_unquoted(found["table"]), found["columns"])
                continue
            elif found:
                self._tally.skip(self._place(), "only an INSERT with VALUES can be read without running it")
            self._skip_statement()
        self._report_end()

    def _place(self) -> str:
        return f"{self._text.path}, line {self._window.line}"

    def _skip_gap(self) -> bool:
        window = self._window
        while window.fill():
            gap = _GAP.match(window.buffer, window.at)
            if not gap or not gap[0]:
                return True
            self._last_gap = gap[0]
            window.advance(gap.end())
        return False

    def _skip_statement(self) -> None:
        window, delimiter = self._window, re.escape(self._delimiter)
        token = re.compile(rf"({delimiter})|{_COMMENT}|{_STRING}|`[^`]*+`|\w++|\s++|.", _FLAGS)
        while window.fill() and (found := token.match(window.buffer, window.at)):
            window.advance(found.end())
            if found[1]:
                return

    def _defined_columns(self, start: int) -> tuple[str, ...]:
        columns, depth, is_first_word = [], 1, True
        for token in (found[0] for found in _DEFINITION_TOKEN.finditer(self._window.buffer, start)):
            if token.startswith(("--", "#", "/*")):
                continue
            depth += (token == "(") - (token == ")")
            if not depth:
                break
            if is_first_word and token.lower() not in _NO_COLUMN:
                columns.append(_unquoted(token).lower())
            is_first_word = token == "," and depth == 1
        return tuple(columns)

    def _inserted_rows(self, table: str, listed: str | None) -> Iterator[Row]:
        window = self._window
        columns = tuple(_unquoted(name).lower() for name in listed.split(",")) if listed else self._columns.get(table)
        while window.fill():
            if row := _ROW.match(window.buffer, window.at):
                window.advance(row.start(1))
                yield Row(table, columns, window.line, _VALUES.findall(row[1]))
                window.advance(row.end())
                if row[2]:
                    continue
                if not self._skip_gap():
                    break
                if window.buffer[window.at] != "(":  # the delimiter or ON DUPLICATE KEY UPDATE is left to `rows`
                    return
                continue
            before = window.at
            if not self._skip_gap():
                break
            if window.at == before and not self._skip_bad_row():
                return
        self._is_cut_off = True

    def _skip_bad_row(self) -> bool:
        """Go to where a row or a statement seems to begin, and return whether that is a row."""
        window, place = self._window, self._place()
        found = None
        while window.fill() and not (found := _NEXT_ROW.search(window.buffer, window.at)):
            window.advance(len(window.buffer))
        if not found:
            self._tally.skip_unread_row(place, f"the file {window.error}" if window.error else _CUT_OFF)
            window.error = None
            return False
        fault = f"the row is not a list of plain values, or is longer than {MAX_ROW:,} characters"
        self._tally.skip_unread_row(place, fault)
        window.advance(found.end())
        return window.buffer[window.at] == "("

    def _report_end(self) -> None:
        if error := self._window.error:
            self._tally.skip(self._place(), f"the file {error}")
        elif self._is_cut_off:
            self._tally.skip(self._place(), _CUT_OFF)
        elif (
            re.search("^-- (MySQL|MariaDB) dump", self._text.head[:300], re.M)
            and "Dump completed" not in self._last_gap
        ):
            self._tally.note(f'{self._text.path} does not end with "Dump completed", so it may be cut off.')
