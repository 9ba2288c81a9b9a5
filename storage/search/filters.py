"""The filters that a query may hold, and how each reads its value."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import partial

from chancore.values import parse_hash, parse_time
from storage.search.query import Condition, Field, Filter, Or, Period, QueryError, Term, joined
from storage.search.words import words

PLAIN_QUOTES = str.maketrans(dict.fromkeys("“”„＂", '"'))
# Two of one of these, side by side, mean either.
ALTERNATIVES = frozenset({"board", "name", "trip", "hash", "country", "id", "capcode", "thread", "post", "label"})

_BOARD_BREAK = re.compile(r",(?![0-9-]+:board/)")  # not at the comma in a board's tag
_KINDS = {"is": ("deleted", "op", "ghost", "sticky", "spoiler"), "has": ("file",)}
_OTHER_KINDS = {"opener": "op", "files": "file"}
# What FoolFuuka and other search boxes call our filters.
_OTHER_NAMES = {
    "author": "name", "from": "name", "username": "name", "user": "name", "tripcode": "trip", "uid": "id",
    "md5": "hash", "sha256": "hash", "image": "hash", "file": "filename", "title": "subject", "flag": "country",
    "start": "since", "end": "until", "date": "since", "tnum": "thread", "site": "board", "in": "board",
}  # fmt: skip


def _words_in(field: Field, value: str) -> Condition:
    if not (said := words(value)):
        raise ValueError("the value needs a letter or a digit")
    return Term(said, value.endswith("*"), field)


def _boards(value: str) -> Condition:
    if not (names := [name for part in _BOARD_BREAK.split(value) if (name := part.strip())]):
        raise ValueError("name a board, as in board:4chan/g")
    return joined(Or, (Filter("board", name) for name in names))


def _pixels(key: str, value: str) -> Condition:
    if not re.fullmatch("[0-9]{1,9}", value):
        raise ValueError("give a whole number of pixels")
    return Filter(key, value)


def _kind(key: str, value: str) -> Condition:
    if (kind := _OTHER_KINDS.get(value.lower(), value.lower())) not in _KINDS[key]:
        known = ", ".join(f"{key}:{kind}" for key, kinds in _KINDS.items() for kind in kinds)
        raise QueryError(f"There is no {key}:{value}; there are {known}.")
    return Filter(key, kind)


FILTERS: dict[str, Callable[[str], Condition]] = {
    "board": _boards,
    "thread": partial(Filter, "thread"),
    "post": partial(Filter, "post"),
    "label": partial(Filter, "label"),
    "since": lambda value: Period(since=parse_time(value)),
    "after": lambda value: Period(since=parse_time(value)),
    "until": lambda value: Period(until=parse_time(value)),
    "before": lambda value: Period(until=parse_time(value)),
    "subject": partial(_words_in, "subject"),
    "filename": partial(_words_in, "filename"),
    "name": partial(_words_in, "name"),
    "capcode": partial(_words_in, "capcode"),
    "country": partial(_words_in, "country"),
    "email": partial(_words_in, "email"),
    "width": partial(_pixels, "width"),
    "height": partial(_pixels, "height"),
    "trip": partial(Filter, "trip"),
    "id": partial(Filter, "id"),
    "hash": lambda value: Filter("hash", parse_hash(value)),
    "is": partial(_kind, "is"),
    "has": partial(_kind, "has"),
}


def read_filter(key: str, value: str) -> Condition:
    if not value:
        raise QueryError(f'Give {key}: a value, with no space before it, or write "{key}" to search for the word.')
    try:
        return FILTERS[key](value)
    except QueryError:
        raise
    except ValueError as error:
        raise QueryError(f"In {key}:, {error}.") from None


def unknown_filter_hint(key: str) -> str:
    meant = _OTHER_NAMES.get(key.lower()) or next(iter(get_close_matches(key.lower(), FILTERS, 1, 0.75)), None)
    advice = f"Did you mean {meant}:?" if meant else f"The filters are {', '.join(f'{each}:' for each in FILTERS)}."
    return f"{key}: is not a filter, so it was searched for as text. {advice}"


def quote_filter(key: str, value: str) -> str:
    """A filter as it is typed, whatever its value holds."""
    if re.fullmatch(r'[^\s"(（)）]+', plain := value.translate(PLAIN_QUOTES)):
        return f"{key}:{plain}"
    return '{}:"{}"'.format(key, plain.replace('"', '""'))


def with_filters(text: str, filters: Iterable[str]) -> str:
    """Add filters to a query, as a form or options do. They go first, since an open quote takes all after it."""
    if not (typed := " ".join(filters)):
        return text
    # An OR at the start of the text is a word, and must not join the text to the last filter.
    return " ".join([typed, re.sub(r'^(OR|AND)(?![^\s(（"])', r'"\1" ', text.strip())]).strip()
