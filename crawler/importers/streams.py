"""A file, a pipe or a member of a pack as text, whatever it is compressed with."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

from xopen import xopen

from crawler.importers.base import Unreadable

T = TypeVar("T")

HEAD = 256 * 1024  # characters that a format is recognised by
MAX_ROW = 4 * 1024**2  # characters in one row of a table's dump
COMPRESSED_SUFFIX = r"\.(?:gz|xz|bz2|zstd?)"
WRONG_ENCODING = "the text is not UTF-8: name the file's encoding, as in --encoding cp1252"
ROW_TOO_LONG = f"the row is longer than {MAX_ROW:,} characters"


class ReadError(Exception):
    """The rest of a file cannot be read. The message follows the file's name, or "the file"."""


class Input(NamedTuple):
    path: Path  # for a member of a pack, where it would be unpacked to
    size: int | None  # None for a pipe
    open: Callable[[], IO[bytes]]
    pack: Path | None = None

    @property
    def folders(self) -> list[Path]:
        """Those that it lies in: inside its pack, and on disk."""
        return [path.parent for path in (self.path, self.pack) if path]

    @classmethod
    def of(cls, path: Path) -> Input:
        return cls(path, path.stat().st_size if path.is_file() else None, lambda: path.open("rb"))


class _Nameless(io.RawIOBase):
    """Hides a file's name, so that xopen goes by the content. Its reads are never short, so one peek sees enough."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = self._file.seek(offset, whence)
        return self._position

    def tell(self) -> int:
        return self._position


class Bytes:
    """An open input, decompressed."""

    def __init__(self, input: Input, file: IO[bytes]) -> None:
        self.input, self._raw = input, _Nameless(file)
        packed = io.BufferedReader(self._raw)
        data = guarded(lambda: xopen(packed, "rb", threads=0))
        self.is_compressed = data is not packed
        self.data = io.BufferedReader(_Nameless(cast(IO[bytes], data))) if self.is_compressed else packed
        self.start = guarded(self.data.peek, 1)

    @property
    def position(self) -> int:
        """How much of the input's `size` has been read."""
        return self._raw.tell()


class Text:
    """Bytes that are not of the encoding become lone surrogates, so that only their own record is refused."""

    def __init__(self, source: Bytes, encoding: str | None) -> None:
        self._source = source
        self.path, self.size, _, self.pack = source.input
        self.folders = source.input.folders
        encoding = encoding or json.detect_encoding(source.start[:4])
        self._text = io.TextIOWrapper(source.data, encoding, "surrogateescape", newline="")
        self.head = (guarded(self._text.read, HEAD) + guarded(self._text.readline, HEAD)).lstrip("\ufeff")
        self._unread = io.StringIO(self.head, newline="")

    @property
    def position(self) -> int:
        return self._source.position

    def read(self, size: int) -> str:
        """The first call returns the head, whatever `size` is."""
        return self._unread.read() or guarded(self._text.read, size)

    def readline(self, size: int) -> str:
        line = self._unread.readline()
        return line if line.endswith(("\n", "\r")) else line + guarded(self._text.readline, size)


class Window:
    """A text for regular expressions to scan: after `fill`, `buffer` holds any row that begins at `at`."""

    def __init__(self, text: Text) -> None:
        self.buffer, self.at, self.line = "", 0, 1
        self.is_last = False  # nothing follows the buffer
        self.error: ReadError | None = None  # why the text ends early
        self._text = text

    def fill(self) -> bool:
        """Return whether anything is left."""
        if not self.is_last and (size := len(self.buffer) - self.at) < MAX_ROW:
            pieces = [self.buffer[self.at :]]
            while size < 1.5 * MAX_ROW and not self.is_last:
                try:
                    pieces.append(self._text.read(HEAD))
                except ReadError as error:
                    self.error = error
                    pieces.append("")
                size, self.is_last = size + len(pieces[-1]), not pieces[-1]
            self.buffer, self.at = "".join(pieces), 0
        return self.at < len(self.buffer)

    def advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to


def guarded(read: Callable[..., T], *arguments: object) -> T:
    """Call something that reads or decompresses, and raise its failure as a ReadError."""
    try:
        return read(*arguments)
    except EOFError:
        raise ReadError("is cut off: copy or download it again") from None
    except Exception as error:  # the decompressors' errors share no base class
        if str(error) == "unexpected end of data":  # tarfile's EOFError
            raise ReadError("is cut off: copy or download it again") from None
        raise ReadError(f"cannot be read any further ({error})") from None


def has_undecoded_bytes(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def open_bytes(input: Input) -> Iterator[Bytes]:
    """A ReadError that nothing inside has handled becomes Unreadable."""
    try:
        with input.open() as file:
            yield Bytes(input, file)
    except ReadError as error:
        raise Unreadable(f"{input.path} {error}") from None
