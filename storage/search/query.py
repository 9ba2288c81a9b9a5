"""A parsed query: a tree of conditions on a post."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from storage.errors import ArchiveError

Field = Literal["text", "subject", "name", "filename", "capcode", "country", "email"]


class QueryError(ArchiveError):
    """The query can't be run as typed. The message is a hint for whoever typed it."""


@dataclass(frozen=True, slots=True)
class Term:
    """Folded words that stand in a row in one field."""

    words: tuple[str, ...]
    prefix: bool = False  # the last word may go on
    field: Field = "text"  # which takes in the subject


@dataclass(frozen=True, slots=True)
class Filter:
    """A condition on one value, such as `trip:!x` or `is:op`."""

    key: str
    value: str
    resolved: tuple[int | str, ...] = ()  # what the value means in one archive: ids of boards, say, or hashes


@dataclass(frozen=True, slots=True)
class Period:
    since: int | None = None
    until: int | None = None  # the first second that is left out


@dataclass(frozen=True, slots=True)
class Stored:
    """Posts by when they reached the archive, which is the order of their ids. It can't be typed."""

    ids: range


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: Condition


Leaf = Term | Filter | Period | Stored
Condition = Leaf | And | Or | Not


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    condition: Condition
    hints: tuple[str, ...] = ()  # where the text may not mean what its writer thinks

    @property
    def terms(self) -> tuple[Term, ...]:
        """The words to highlight in a post that was found."""
        wanted = (leaf for leaf, is_wanted in leaves(self.condition) if is_wanted and isinstance(leaf, Term))
        return tuple(term for term in wanted if term.field in ("text", "subject"))


def joined(kind: type[And] | type[Or], parts: Iterable[Condition]) -> Condition:
    """Join conditions, without nesting one And in another or one Or in another."""
    flat = tuple(each for part in parts for each in (part.parts if isinstance(part, kind) else (part,)))
    return flat[0] if len(flat) == 1 else kind(flat)


def negated(condition: Condition) -> Condition:
    return condition.part if isinstance(condition, Not) else Not(condition)


def required_parts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, And) else (condition,)


def leaves(condition: Condition, is_wanted: bool = True) -> Iterator[tuple[Leaf, bool]]:
    """Yield each simple condition, and False with it if it is excluded."""
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from leaves(part, is_wanted)
    elif isinstance(condition, Not):
        yield from leaves(condition.part, not is_wanted)
    else:
        yield condition, is_wanted


def names_a_poster(query: Query) -> bool:
    """Whether the query holds a name, a tripcode, a poster id or an uploader's name for a file."""
    return any(
        (isinstance(leaf, Term) and leaf.field in ("name", "filename"))
        or (isinstance(leaf, Filter) and leaf.key in ("trip", "id"))
        for leaf, _ in leaves(query.condition)
    )


def with_filters_replaced(condition: Condition, replace: Callable[[Filter], Condition]) -> Condition:
    if isinstance(condition, And | Or):
        return type(condition)(tuple(with_filters_replaced(part, replace) for part in condition.parts))
    if isinstance(condition, Not):
        return Not(with_filters_replaced(condition.part, replace))
    return replace(condition) if isinstance(condition, Filter) else condition


def period_of(condition: Condition) -> Period:
    """Return a period outside which no post meets the condition."""
    if isinstance(condition, Period):
        return condition
    if not isinstance(condition, And | Or):
        return Period()
    periods = [period_of(part) for part in condition.parts]
    starts = [period.since for period in periods if period.since is not None]
    ends = [period.until for period in periods if period.until is not None]
    if isinstance(condition, And):
        return Period(max(starts, default=None), min(ends, default=None))
    return Period(
        min(starts) if len(starts) == len(periods) else None, max(ends) if len(ends) == len(periods) else None
    )
