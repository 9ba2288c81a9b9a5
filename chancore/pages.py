"""The shapes of an engine's page addresses, from which URLs are both written and read."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote

from chancore.posts import Place

ARCHIVED_THREADS = r"arch/(?:[0-9-]{10}/)?res"  # the folder of a thread in Makaba's board archive, with its day

_BLANK = re.compile(r"\{(board|number|thread_dir)\}")
_LITERAL = re.compile(r"[\w.~/?&=+,;:%-]{0,200}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Pages:
    """Addresses below a site's URL, with `{board}` and `{number}` to fill in. `{thread_dir}` is the supplier's."""

    thread: str = "{board}/res/{number}.html"
    board: str = "{board}/"
    anchor: str = ""  # what comes between "#" and a post's number

    def __post_init__(self) -> None:
        for key, needed in (("thread", ["board", "number"]), ("board", ["board"]), ("anchor", [])):
            shape = getattr(self, key)
            if not isinstance(shape, str) or not _LITERAL.fullmatch(_BLANK.sub("", shape)) or shape.startswith("/"):
                raise ValueError(f"{key}: {shape!r} is not part of an address below a site's URL")
            if sorted(blank for blank in _BLANK.findall(shape) if blank != "thread_dir") != needed:
                blanks = " and ".join(f"one {{{blank}}}" for blank in needed) or "nothing to fill in"
                raise ValueError(f"{key}: {shape!r} must have {blanks}")

    def board_path(self, board: str) -> str:
        return self.board.format(board=quote(board, safe=""), thread_dir="")

    def thread_path(self, board: str, number: int, thread_dir: str) -> str:
        return self.thread.format(board=quote(board, safe=""), number=number, thread_dir=thread_dir)

    def board_in(self, path: str) -> str | None:
        """The board whose page is at this path, which starts with a slash and has its query, if any."""
        found = _pattern(self.board, "").fullmatch(path)
        return unquote(found["board"]) if found else None

    def thread_in(self, path: str, thread_dir: str = "res") -> Place | None:
        """Likewise for a thread."""
        found = _pattern(self.thread, thread_dir).fullmatch(path)
        return Place(unquote(found["board"]), int(found["number"])) if found else None


@lru_cache(maxsize=64)
def _pattern(shape: str, thread_dir: str) -> re.Pattern[str]:
    blanks = {"board": "(?P<board>[^/?&]+)", "number": "(?P<number>[0-9]{1,30})", "thread_dir": re.escape(thread_dir)}
    parts = _BLANK.split(shape.removesuffix("/"))
    pattern = "".join(blanks[part] if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return re.compile(f"/{pattern}/?(?:[?&].*)?")
