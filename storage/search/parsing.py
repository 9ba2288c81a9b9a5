"""Reads what people type into a search box.

    query        = alternatives, { ["AND"], alternatives }
    alternatives = condition, { "OR", condition }
    condition    = ("-" | "NOT"), condition  |  [filter, ":"], ( word | '"' words '"' | "(" query ")" )

So `a b OR c` is `a (b OR c)`. A word that is all punctuation is left out.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from storage.search.filters import ALTERNATIVES, FILTERS, PLAIN_QUOTES, read_filter, unknown_filter_hint
from storage.search.query import And, Condition, Or, Query, QueryError, Term, joined, negated, period_of
from storage.search.words import words

MAX_PARTS, MAX_WORDS, MAX_LENGTH = 100, 500, 10_000
MAX_DEPTH = 8  # of brackets; SQLite's parser has a fixed stack
TOO_LONG = "That is too long a query: search for a part of it."

_TOKEN = re.compile(
    rf"""(?P<operator>(?:OR|AND|NOT)(?![^\s(（"]))
    | (?P<close>[)）])
    | (?P<minus>-+)? (?:(?P<key>(?i:{"|".join(FILTERS)})):)?
      (?: (?P<open>[(（])
        | "(?P<quoted>(?:[^"]|"")*)"?(?P<star>\*)?
        | (?P<bare>(?:[^\s"(（)）]|[(（](?:[^\s"(（)）]*[)）])?)+)  # a bracket inside a word is text: f(x)
        | (?<=:) )""",
    re.VERBOSE | re.ASCII,
)
_LOOKS_LIKE_FILTER = re.compile(r"([A-Za-z][A-Za-z0-9_]+):(?![/:\\])")


class _Token(NamedTuple):
    kind: Literal["OR", "AND", "NOT", "(", ")", "value"]
    value: str = ""
    key: str | None = None
    minus: bool = False
    prefix: bool = False  # a star follows the closing quote


def parse_query(text: str) -> Query:
    """Raises QueryError if the text can't be run."""
    if len(text) > MAX_LENGTH or len(words(text)) > MAX_WORDS:
        raise QueryError(TOO_LONG)
    text = " ".join(text.encode(errors="replace").decode().split())
    parser = _Parser(text)
    if not (condition := parser.query(None)):
        raise QueryError("Type a word to search for; punctuation alone is not indexed.")
    period = period_of(condition)
    if period.since is not None and period.until is not None and period.since >= period.until:
        raise QueryError("until: must be later than since:, as it is the first moment that is left out.")
    return Query(text, condition, tuple(dict.fromkeys(parser.hints)))


class _Parser:
    """Each method takes the filter whose brackets it is in, as in `subject:(a OR b)`, and gives None for no words."""

    def __init__(self, text: str) -> None:
        self.hints: list[str] = []
        tokens = list(self._tokens(text))
        if sum(token.kind in ("value", "(", "NOT") for token in tokens) > MAX_PARTS:
            raise QueryError(TOO_LONG)
        self._waiting = deque(_with_paired_brackets(tokens))

    def _tokens(self, text: str) -> Iterator[_Token]:
        for found in _TOKEN.finditer(text.translate(PLAIN_QUOTES)):
            key, minus, bare = found["key"] and found["key"].lower(), bool(found["minus"]), found["bare"] or ""
            if found["operator"] or found["close"]:
                yield _Token(found["operator"] or ")")  # type: ignore[arg-type]
            elif found["open"]:
                yield _Token("(", key=key, minus=minus)
            else:
                if not key and (unknown := _LOOKS_LIKE_FILTER.match(bare)):
                    self.hints.append(unknown_filter_hint(unknown[1]))
                elif found[0] in ("|", "||"):
                    self.hints.append(f"{found[0]} is punctuation, and was left out. For either of two, write OR.")
                value = (found["quoted"] or "").replace('""', '"') or bare
                yield _Token("value", value.strip(), key, minus, bool(found["star"]))

    def query(self, key: str | None) -> Condition | None:
        groups: dict[str | int, list[Condition]] = {}  # a repeated filter such as board: gathers under its key
        while self._waiting and self._waiting[0].kind != ")":
            if groups:
                self._take_operator("AND")
            first, left = self._waiting[0], len(self._waiting)
            if condition := self._alternatives(key):
                is_lone_value = len(self._waiting) == left - 1 and not first.minus
                group = first.key if is_lone_value and first.key in ALTERNATIVES else None
                groups.setdefault(group or left, []).append(condition)
        return joined(And, (joined(Or, group) for group in groups.values())) if groups else None

    def _alternatives(self, key: str | None) -> Condition | None:
        parts = [self._condition(key)]
        while self._take_operator("OR"):
            parts.append(self._condition(key))
        return joined(Or, filter(None, parts)) if any(parts) else None

    def _take_operator(self, operator: str) -> bool:
        """Take the operator if it comes next and has something after it."""
        taken = len(self._waiting) > 1 and self._waiting[0].kind == operator and self._waiting[1].kind != ")"
        if taken:
            self._waiting.popleft()
        return taken

    def _condition(self, key: str | None) -> Condition | None:
        if self._take_operator("NOT"):
            return (condition := self._condition(key)) and negated(condition)
        token = self._waiting.popleft()
        if token.kind == "(":
            condition = self.query(token.key or key)
            self._waiting.popleft()
            if token.key and not condition:
                raise QueryError(f"Give {token.key}: a value between its brackets.")
        elif token.kind == "value":
            condition = _value(token.key or key, token.value, token.prefix)
        else:
            self.hints.append(f"{token.kind} lacks a word beside it, so it was searched for as a word itself.")
            condition = _value(key, token.kind, False)
        return negated(condition) if condition and token.minus else condition


def _value(key: str | None, value: str, prefix: bool) -> Condition | None:
    if key:
        condition = read_filter(key, value)
        return Term(condition.words, True, condition.field) if prefix and isinstance(condition, Term) else condition
    return Term(said, prefix or value.endswith("*")) if (said := words(value)) else None


def _with_paired_brackets(tokens: list[_Token]) -> list[_Token]:
    """Brackets that don't pair up are punctuation, as in `thanks :)`, unless they could change the meaning."""
    depths = list(accumulate(((token.kind == "(") - (token.kind == ")") for token in tokens), initial=0))
    if min(depths) == depths[-1] == 0:
        if max(depths) > MAX_DEPTH:
            raise QueryError(f"Brackets can go {MAX_DEPTH} deep at most.")
        return tokens
    if any(token.kind in ("OR", "NOT") or (token.kind == "(" and (token.minus or token.key)) for token in tokens):
        raise QueryError('The brackets do not pair up. Add the missing one, or put "quotation marks" around text.')
    return [token for token in tokens if token.kind not in ("(", ")")]
