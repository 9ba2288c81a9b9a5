"""chan URIs: `chan:suppliers/boards/threads?query#post`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from chancore.posts import Place

MAX_NUMBER = 2**63 - 1
MAX_LENGTH = 2048
SUPPLIER_ID = re.compile(r"[a-z0-9.]+")

Query = tuple[tuple[str, str | None], ...]

_SCHEME = "chan:"
_NUMERIC_KEYS = ("ts", "ghost")
_DIGITS = re.compile(r"[0-9]+")
_KEY = re.compile(r"[a-z]+")
_VALUE = SUPPLIER_ID
_BOARD = re.compile(r"(?:[a-z0-9.]|%[0-9A-Fa-f]+;)+")
_ESCAPE = re.compile(rb"%([0-9A-Fa-f]+);")


@dataclass(frozen=True, slots=True)
class ChanURI:
    """A thread, or a post in it, with the boards it has stood on and the suppliers its copy came through."""

    suppliers: tuple[str, ...]
    boards: tuple[str, ...]
    threads: tuple[int, ...] = field(compare=False)  # `hops` compares them, so that 3-3 equals 3
    ts: int | None = None
    post: int | None = None
    ghost: int | None = None
    query: Query = ()  # every key in written order; the values of ts and ghost follow the fields above
    hops: tuple[Place, ...] = field(init=False, repr=False)
    _text: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for part in ("suppliers", "boards", "threads"):
            values = getattr(self, part)
            if isinstance(values, str | int) or not values:
                raise ValueError(f"a chan URI's {part} must be a sequence of one or more, not {values!r}")
            object.__setattr__(self, part, tuple(values))
        self._validate()
        ids = self.threads * len(self.boards) if len(self.threads) == 1 else self.threads
        object.__setattr__(self, "hops", tuple(map(Place, self.boards, ids)))
        object.__setattr__(self, "query", self._full_query())
        object.__setattr__(self, "_text", self._write())
        if len(self._text) > MAX_LENGTH:
            raise ValueError(f"a chan URI may have {MAX_LENGTH} characters, and this one would have {len(self._text)}")

    def __str__(self) -> str:
        return self._text

    @classmethod
    def parse(cls, text: str) -> ChanURI:
        """Read a URI. This checks syntax only: whether a supplier is known is the registry's question."""
        uri = _Span(text.strip(), len(text) - len(text.lstrip()))
        try:
            return _read(uri)
        except ValueError as error:
            shown = uri.text if len(uri.text) <= 100 else f"{uri.text[:100]}…"
            raise ValueError(f"bad chan URI {shown!r}: {error}") from None

    def with_supplier(self, supplier: str) -> ChanURI:
        """The URI of a copy that came through one more archive."""
        return replace(self, suppliers=(*self.suppliers, supplier))

    def with_move(self, board: str, thread: int) -> ChanURI:
        """The URI after a move. It names no post, since the move may have given the post another number."""
        ids = _collapsed((*(hop.number for hop in self.hops), thread))
        return replace(self, boards=(*self.boards, board), threads=ids, post=None, ghost=None)

    def with_post(self, number: int | None, ghost: int | None = None) -> ChanURI:
        """The URI of a post in this thread or, with None, of the thread. Sub-number 0 is no ghost."""
        return ChanURI(self.suppliers, self.boards, self.threads, self.ts, number, ghost or None, self.query)

    def _validate(self) -> None:
        for supplier in self.suppliers:
            if not isinstance(supplier, str) or not SUPPLIER_ID.fullmatch(supplier):
                raise ValueError(f"the supplier id {supplier!r} must be made of a-z, 0-9 and '.'")
        for board in self.boards:
            if not isinstance(board, str) or not board:
                raise ValueError(f"the board name {board!r} must be text of one character or more")
        for thread in self.threads:
            _check_number("thread id", thread)
        for part, number in (("ts", self.ts), ("post number", self.post), ("ghost number", self.ghost)):
            if number is not None:
                _check_number(part, number)
        if len(self.threads) not in (1, len(self.boards)):
            raise ValueError(f"there must be one thread id, or one for each board, not {len(self.threads)}")
        for key, value in self.query:
            if not _KEY.fullmatch(key) or (value is not None and not _VALUE.fullmatch(value)):
                raise ValueError(f"the query key {key!r} must be made of a-z, and its value of a-z, 0-9 and '.'")

    def _full_query(self) -> Query:
        own = {key: str(number) for key in _NUMERIC_KEYS if (number := getattr(self, key)) is not None}
        pairs: list[tuple[str, str | None]] = []
        for key, value in self.query:
            if key not in _NUMERIC_KEYS:
                pairs.append((key, value))
            elif key in own:
                pairs.append((key, own.pop(key)))
        return (*pairs, *own.items())

    def _write(self) -> str:
        boards = "-".join(map(_escaped, self.boards))
        text = f"{_SCHEME}{'-'.join(self.suppliers)}/{boards}/{'-'.join(map(str, _collapsed(self.threads)))}"
        if self.query:
            text += "?" + ";".join(key if value is None else f"{key}={value}" for key, value in self.query)
        return text if self.post is None else f"{text}#{self.post}"


def _check_number(part: str, number: object) -> None:
    if type(number) is not int or not 0 <= number <= MAX_NUMBER:
        raise ValueError(f"the {part} {number!r} must be a whole number from 0 to 2^63-1")


def _collapsed(ids: tuple[int, ...]) -> tuple[int, ...]:
    return ids[:1] if len(set(ids)) == 1 else ids


@lru_cache(maxsize=1024)
def _escaped(board: str) -> str:
    return re.sub(r"[^a-z0-9]", lambda match: f"%{match[0].encode().hex().upper()};", board)


class _Span(NamedTuple):
    """A piece of a URI that remembers where it stood, so that an error can point at it."""

    text: str
    start: int

    def partition(self, separator: str) -> tuple[_Span, _Span | None]:
        head, found, tail = self.text.partition(separator)
        return _Span(head, self.start), _Span(tail, self.start + len(head) + 1) if found else None

    def split(self, separator: str) -> Iterator[_Span]:
        rest: _Span | None = self
        while rest is not None:
            head, rest = rest.partition(separator)
            yield head

    def error(self, part: str, problem: str, offset: int = 0) -> ValueError:
        return ValueError(f"the {part} {problem} (position {self.start + offset + 1})")

    def matching(self, pattern: re.Pattern[str], part: str, allowed: str) -> str:
        if not self.text:
            raise self.error(part, "is missing")
        end = match.end() if (match := pattern.match(self.text)) else 0
        if end < len(self.text):
            raise self.error(part, f"takes {allowed}, not {self.text[end]!r}", end)
        return self.text

    def number(self, part: str) -> int:
        if (number := int(self.matching(_DIGITS, part, "only digits"))) > MAX_NUMBER:
            raise self.error(part, "is larger than 2^63-1")
        return number

    def board(self) -> str:
        written = self.matching(_BOARD, "board name", "a-z, 0-9 and escapes such as %2D;")
        try:
            return _ESCAPE.sub(lambda match: _octets(match[1].decode()), written.encode()).decode()
        except UnicodeDecodeError:
            raise self.error("board name", "has an escape that is not UTF-8") from None


def _octets(digits: str) -> bytes:
    return bytes.fromhex("0" * (len(digits) % 2) + digits)


def _read(uri: _Span) -> ChanURI:
    if len(uri.text) > MAX_LENGTH:
        raise uri.error("URI", f"is longer than {MAX_LENGTH} characters", MAX_LENGTH)
    if uri.text[: len(_SCHEME)].lower() != _SCHEME:
        raise uri.error("scheme", "must be 'chan:', as in chan:4chan/g/123")
    rest, post = _Span(uri.text[len(_SCHEME) :], uri.start + len(_SCHEME)).partition("#")
    path, query = rest.partition("?")
    nothing = _Span("", path.start + len(path.text))
    suppliers, after = path.partition("/")
    boards, threads = (after or nothing).partition("/")
    threads = threads or nothing

    ids = tuple(span.matching(SUPPLIER_ID, "supplier id", "a-z, 0-9 and '.'") for span in suppliers.split("-"))
    names = tuple(span.board() for span in boards.split("-"))
    numbers = tuple(span.number("thread id") for span in threads.split("-"))
    if len(numbers) not in (1, len(names)):
        raise threads.error("thread ids", f"must be one, or one for each board, not {len(numbers)}")
    pairs, known = _read_query(query) if query else ((), {})
    number = post.number("post number") if post else None
    return ChanURI(ids, names, numbers, known.get("ts"), number, known.get("ghost"), pairs)


def _read_query(query: _Span) -> tuple[Query, dict[str, int]]:
    pairs = []
    numbers: dict[str, int] = {}
    for pair in query.split(";"):
        name, value = pair.partition("=")
        key = name.matching(_KEY, "query key", "only a-z")
        if key in numbers:
            raise name.error("query key", f"{key} is given twice")
        if key in _NUMERIC_KEYS:
            numbers[key] = (value or _Span("", name.start + len(key))).number(f"value of {key}")
        pairs.append((key, value.matching(_VALUE, f"value of {key}", "a-z, 0-9 and '.'") if value else None))
    return tuple(pairs), numbers
