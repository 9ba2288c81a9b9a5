"""Reads what people type into a search box."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from chancore.values import parse_hash, parse_time
from storage.errors import ArchiveError
from storage.search.words import words

T = TypeVar("T")

MAX_WORDS = 100
FILTERS = ("board", "since", "until", "name", "trip", "hash", "is")

_QUOTES = str.maketrans(dict.fromkeys("“”„＂", '"'))
_PART = re.compile(
    rf"""(?P<minus>-)?(?:(?P<key>{"|".join(FILTERS)}):)?
    (?:"(?P<quoted>(?:[^"]|"")*)"?(?P<star>\*)?|(?P<bare>[^\s"]+)|(?<=:))""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_BOARD_BREAK = re.compile(r",(?![0-9-]+:board/)")  # not at the comma in a board's tag
_KINDS = {"deleted": "deleted", "op": "op", "opener": "op"}


class QueryError(ArchiveError):
    """The query can't be run as typed. The message is a hint for whoever typed it."""


class Term(NamedTuple):
    """Folded words in a row."""

    words: tuple[str, ...]
    prefix: bool = False  # the last word may go on


@dataclass(slots=True)
class Criteria:
    """What posts must have, or must not. Several values of one filter are alternatives."""

    terms: list[list[Term]] = field(default_factory=list)  # each inner list holds alternatives
    boards: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    trips: list[str] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Query:
    wanted: Criteria = field(default_factory=Criteria)
    unwanted: Criteria = field(default_factory=Criteria)
    since: int | None = None
    until: int | None = None  # the first second that is left out


def parse(text: str) -> Query:
    query, alternative = Query(), False
    parts = list(_PART.finditer(" ".join(text.translate(_QUOTES).split())))
    for part in parts:
        value = (part["quoted"] or "").replace('""', '"') or part["bare"] or ""
        criteria = query.unwanted if part["minus"] else query.wanted
        if part["key"]:
            _add_filter(query, criteria, part["key"].lower(), value.strip())
        elif part[0] in ("OR", "AND") and query.wanted.terms and part is not parts[-1]:
            alternative = part[0] == "OR"
            continue
        elif said := words(value):
            term = Term(said, bool(part["star"] or (part["bare"] or "").endswith("*")))
            if alternative and criteria is query.wanted:
                criteria.terms[-1].append(term)
            else:
                criteria.terms.append([term])
        alternative = False
    if query == Query():
        raise QueryError("Type a word to search for; punctuation alone is not indexed.")
    if max(len(parts), len(words(text)) // 5) > MAX_WORDS:
        raise QueryError("That is too long a query: search for a part of it.")
    if query.since is not None and query.until is not None and query.since >= query.until:
        raise QueryError("until: must be later than since:, as it is the first moment that is left out.")
    return query


def quote_filter(key: str, value: str) -> str:
    """A filter as it is typed, whatever its value holds."""
    return '{}:"{}"'.format(key, value.translate(_QUOTES).replace('"', '""'))


def _add_filter(query: Query, criteria: Criteria, key: str, value: str) -> None:
    if not value:
        raise QueryError(f'Give {key}: a value, with no space before it, or write "{key}" to search for the word.')
    match key:
        case "board":
            criteria.boards += filter(None, _BOARD_BREAK.split(value))
        case "name":
            if not words(value):
                raise QueryError("A name to search for needs a letter or a digit.")
            criteria.names.append(value)
        case "trip":
            criteria.trips.append(value)
        case "hash":
            criteria.hashes.append(_parsed(key, parse_hash, value))
        case "is":
            if value.lower() not in _KINDS:
                raise QueryError(f"There is no is:{value}; there are is:deleted and is:op.")
            criteria.kinds.add(_KINDS[value.lower()])
        case _ if criteria is query.unwanted:
            raise QueryError("A date can't be excluded: use since: and until: without a minus.")
        case "since":
            query.since = _parsed(key, parse_time, value)
        case "until":
            query.until = _parsed(key, parse_time, value)


def _parsed(key: str, parse_value: Callable[[str], T], value: str) -> T:
    try:
        return parse_value(value)
    except ValueError as error:
        raise QueryError(f"In {key}:, {error}.") from None
