"""The values of a JSON stream: one a line, or indented, or the items of one array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import orjson

from chancore.limits import MAX_RECORD_SIZE
from crawler.importers.streams import HEAD, WRONG_ENCODING, ReadError, Text, has_undecoded_bytes

MAX_RECORD = MAX_RECORD_SIZE  # counted in characters here, which are never more than the bytes

_TOO_LONG = f"the record is longer than {MAX_RECORD:,} characters"
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")
_PADDING = " \t\r\n\ufeff\x1a\x1e"
_NOT_ONE_A_LINE = re.compile(r"\s*(\[|\{[ \t]*[\r\n]|\{[^\r\n]{0,80}[,\[{][ \t]*[\r\n]+[ \t])")
_UNINDENTED = re.compile(r"\s*\{[^\r\n]*+(?:(?<=[\[{])[\r\n]|[\r\n]++[^{\s][^\r\n]*+(?![\r\n]+\{))")


class Value(NamedTuple):
    line: int
    text: str = ""
    fault: str | None = None  # why it has no text
    parsed: Any = None  # where finding its end took parsing it

    @property
    def characters(self) -> int:
        return len(self.text)

    def strictly(self) -> Any:
        """Raises ValueError."""
        self._check()
        return _parse(self.text) if self.parsed is None else self.parsed

    def leniently(self) -> Any:
        """As a site's answer is read, with the flaws mended that sites send. Raises ValueError."""
        from spiders.decode import decode_json  # it brings in Scrapy, which JSONL does not need

        self._check()
        try:
            return decode_json(self.text.encode())
        except ValueError as error:
            raise ValueError(str(error).replace("the body", "the text")) from None

    def _check(self) -> None:
        if self.fault:
            raise ValueError(self.fault)
        if not self.text.isascii() and has_undecoded_bytes(self.text):
            raise ValueError(WRONG_ENCODING)


def values(text: Text) -> Iterator[Value]:
    line = 0
    try:
        for value in _Document(text).values() if _is_document(text.head) else _lines(text):
            line = value.line
            yield value
    except ReadError as error:
        yield _bad_value(line + 1, f"the file {error}")


def _is_document(head: str) -> bool:
    """Whether values may span lines. A first line that is merely broken is followed by one that opens an object."""
    return bool(_NOT_ONE_A_LINE.match(head) or _UNINDENTED.match(head))


def _bad_value(line: int, fault: str) -> Value:
    return Value(line, fault=fault)


def _lines(text: Text) -> Iterator[Value]:
    for number, line in enumerate(iter(partial(text.readline, MAX_RECORD), ""), 1):
        if len(line) >= MAX_RECORD:
            while line and not line.endswith(("\n", "\r")):
                line = text.readline(HEAD)
            yield _bad_value(number, _TOO_LONG)
        elif line := line.strip(_PADDING):
            yield Value(number, line.removesuffix(","))


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        if line.startswith("{") and error.pos >= len(line) - 1:
            raise ValueError("the record is cut off") from None
        raise ValueError(f"this is not JSON ({error.msg}, at character {error.pos + 1})") from None


class _Document:
    """Holds one value at a time in memory. After a bad value, it goes on at the next `{` with the same indentation."""

    def __init__(self, text: Text) -> None:
        self._text, self._buffer, self._line, self._indent = text, "", 1, ""

    def values(self) -> Iterator[Value]:
        decoder = json.JSONDecoder(strict=False, parse_constant=lambda name: None)
        while self._skip_gap():
            try:
                value, end = decoder.raw_decode(self._buffer)
            except (json.JSONDecodeError, RecursionError) as error:
                if not (_is_incomplete(error) and len(self._buffer) < MAX_RECORD and self._read_more()):
                    yield self._skip_bad_value(error)
                continue
            yield Value(self._line, self._buffer[:end], parsed=value)
            self._drop(end)

    def _read_more(self) -> bool:
        more = self._text.read(max(HEAD, len(self._buffer)))
        self._buffer += more
        return bool(more)

    def _drop(self, end: int) -> None:
        self._line += self._buffer.count("\n", 0, end)
        self._buffer = self._buffer[end:]

    def _skip_gap(self) -> bool:
        while (gap := _BETWEEN_VALUES.match(self._buffer)) and gap.end() == len(self._buffer):
            if not self._read_more():
                return False
        if gap and gap[0]:
            self._indent = gap[0].rpartition("\n")[2] if "\n" in gap[0] else self._indent
            self._drop(gap.end())
        return True

    def _skip_bad_value(self, error: Exception) -> Value:
        if not isinstance(error, json.JSONDecodeError):
            bad = _bad_value(self._line, "the JSON is nested too deep")
        elif _is_incomplete(error):
            bad = _bad_value(self._line, _TOO_LONG if len(self._buffer) >= MAX_RECORD else "the record is cut off")
        else:
            bad = _bad_value(
                self._line + error.lineno - 1, f"this is not JSON ({error.msg}, at character {error.colno})"
            )
        start = f"\n{self._indent}{{"
        while (found := self._buffer.find(start)) < 0:
            self._drop(max(0, len(self._buffer) - len(start)))
            if not self._read_more():
                found = len(self._buffer)
                if not _is_incomplete(error) or bad.fault == _TOO_LONG:
                    bad = bad._replace(fault=f"{bad.fault}, and no record was found after it")
                break
        self._drop(found)
        return bad


def _is_incomplete(error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    rest = error.doc[error.pos : error.pos + len("\\u0000") + 1]
    is_at_end = len(rest) <= len("\\u0000") and not rest.rstrip().endswith(("}", "]"))
    return error.msg.startswith("Unterminated") or is_at_end
