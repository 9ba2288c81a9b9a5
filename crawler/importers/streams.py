"""A file or a pipe as text, whatever it is compressed with."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, cast

from xopen import xopen

from crawler.importers.base import Unreadable

T = TypeVar("T")

HEAD = 256 * 1024  # characters that a format is recognised by
COMPRESSED_SUFFIX = r"\.(?:gz|xz|bz2|zst)"
WRONG_ENCODING = "the text is not UTF-8: name the file's encoding, as in --encoding cp1252"

_ZIP_AND_7Z = (b"PK\x03\x04", b"7z\xbc\xaf")


class ReadError(Exception):
    """The rest of a file cannot be read. The message follows the file's name, or "the file"."""


class Text:
    """Bytes that are not of the encoding become lone surrogates, so that only their own record is refused."""

    def __init__(self, path: Path, file: io.BufferedReader, encoding: str | None) -> None:
        self.path, self._file = path, file
        self.size = path.stat().st_size if path.is_file() else None
        data = cast(io.BufferedReader, xopen(file, "rb", threads=0))
        start = _read(data.peek, 4)[:4]
        if start in _ZIP_AND_7Z:
            raise ReadError("is a zip or 7z file: unpack it, and import what comes out")
        self._text = io.TextIOWrapper(data, encoding or json.detect_encoding(start), "surrogateescape", newline="")
        self.head = (_read(self._text.read, HEAD) + _read(self._text.readline, HEAD)).lstrip("\ufeff")
        self._unread = io.StringIO(self.head, newline="")

    @property
    def position(self) -> int:
        return self._file.tell() if self.size else 0

    def read(self, size: int) -> str:
        """The first call returns the head, whatever `size` is."""
        return self._unread.read() or _read(self._text.read, size)

    def readline(self, size: int) -> str:
        line = self._unread.readline()
        return line if line.endswith(("\n", "\r")) else line + _read(self._text.readline, size)


def _read(read: Callable[[int], T], size: int) -> T:
    try:
        return read(size)
    except EOFError:
        raise ReadError("is cut off: copy or download it again") from None
    except Exception as error:  # the decompressors' errors share no base class
        raise ReadError(f"cannot be read any further ({error})") from None


def has_undecoded_bytes(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[Text]:
    # A file that is opened by descriptor has no name, so xopen goes by its content and not by its extension.
    with path.open("rb", buffering=0) as named, os.fdopen(named.fileno(), "rb", closefd=False) as file:
        try:
            text = Text(path, file, encoding)
        except ReadError as error:
            raise Unreadable(f"{path} {error}") from None
        yield text
