"""Lists of targets or names, one a line, as `-i FILE` takes them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from chancore.names import unwrapped
from chanvault.errors import Failure
from config import ConfigError

T = TypeVar("T", bound=Hashable)

_COMMENT = re.compile(r"(^|\s)#.*")  # after a space only, since the # of `#p123` is part of a URL
# Joined files have a BOM in the middle, and spreadsheets add quotes and empty cells.
_PADDING = " \t\xa0\ufeff\u200b\"',;"
_SEVERAL_THINGS = re.compile(r"[\t;]|,(?![0-9])|://\S*\s|\shttps?://")  # tags and ghost posts have a comma too


class Line(NamedTuple):
    place: str  # such as "threads.txt, line 3"
    text: str


class ParsedList(NamedTuple, Generic[T]):
    values: list[T]  # in order, each once
    problems: list[str]  # one for each bad line


def read_lines(data: bytes, source: str) -> list[Line]:
    """The lines that hold something besides a comment."""
    lines = re.split(r"\r*\n|\r", data.decode(json.detect_encoding(data), "replace"))
    texts = (_COMMENT.sub("", line.strip(_PADDING)).strip(_PADDING) for line in lines)
    return [Line(f"{source}, line {number}", text) for number, text in enumerate(texts, 1) if text]


def parse_lines(lines: Iterable[Line], parse: Callable[[str], T]) -> ParsedList[T]:
    """Parse each line on its own, so that a bad one costs only itself."""
    values, problems = [], []
    for place, text in lines:
        if _SEVERAL_THINGS.search(unwrapped(text)):  # to pick a column would be a guess, since any number is a name
            problems.append(f"{place}: {text!r} is more than one name: give one a line, and put a # before a note")
            continue
        try:
            values.append(parse(text))
        except (ConfigError, Failure, ValueError) as error:
            problems.append(f"{place}: {error}")
    return ParsedList(list(dict.fromkeys(values)), problems)
