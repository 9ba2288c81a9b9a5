"""A file or a pipe as text, whatever it is compressed with."""

from __future__ import annotations

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from crawler.importers.base import Unreadable

HEAD = 256 * 1024
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, OSError, UnicodeError)
WRONG_ENCODING = "the text is not UTF-8: name the file's encoding, as in --encoding cp1252"

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_PACKED = {b"PK\x03\x04": "a zip file", b"\x28\xb5\x2f\xfd": "compressed with zstd", b"7z\xbc\xaf": "a 7z file"}


class Text:
    """Bytes that are not of the encoding become lone surrogates, so that they cost only their own record."""

    def __init__(self, path: Path, file: io.BufferedReader, encoding: str | None) -> None:
        self.path, self._file = path, file
        self.size = path.stat().st_size if path.is_file() else None
        magic = file.peek(8)
        if packed := next((name for mark, name in _PACKED.items() if magic.startswith(mark)), None):
            raise Unreadable(f"{path} is {packed}: unpack it, and import what comes out")
        unpack = next((unpack for mark, unpack in _DECOMPRESSORS.items() if magic.startswith(mark)), None)
        data = unpack(file) if unpack else file
        try:
            encoding = encoding or json.detect_encoding(data.peek(4)[:4])
            self._text = io.TextIOWrapper(data, encoding, "surrogateescape", newline="")
            self.head = (self._text.read(HEAD) + self._text.readline(HEAD)).lstrip("\ufeff")
        except DAMAGE as error:
            raise Unreadable(f"{path} {damaged(error)}") from None
        self._unread = io.StringIO(self.head, newline="")

    @property
    def position(self) -> int:
        return self._file.tell() if self.size else 0

    def read(self, size: int) -> str:
        return self._unread.read() or self._text.read(size)

    def readline(self, size: int) -> str:
        line = self._unread.readline()
        return line if line.endswith(("\n", "\r")) else line + self._text.readline(size)


def damaged(error: Exception) -> str:
    if isinstance(error, EOFError):
        return "is cut off: copy or download it again"
    return f"cannot be read any further ({error})"


def is_garbled(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[Text]:
    with path.open("rb") as file:
        yield Text(path, file, encoding)
