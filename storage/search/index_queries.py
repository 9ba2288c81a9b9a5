"""Writes as much of a condition as the full-text index can answer in FTS5's syntax."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from storage.search.query import And, Condition, Filter, Not, Or, Term
from storage.search.words import FIRST_RULE, GHOST, OPENER, board_word, field_words, poster_id_word, trip_word


class Match(NamedTuple):
    """An FTS5 query. Folded words hold no punctuation, so nothing typed can become an operator."""

    expression: str
    is_exact: bool = True  # if not, it also finds posts that don't meet the condition


class IndexQueries:
    def __init__(self, rule: int, avoided_prefixes: Collection[Term] = ()) -> None:
        self._has_all_fields, self._avoided_prefixes = rule != FIRST_RULE, avoided_prefixes

    def match(self, condition: Condition) -> Match | None:
        """Return a query that finds every post which meets the condition, or None if the index is of no help."""
        match condition:
            case And(parts):
                expression, left = self.match_all(parts)
                return Match(expression, not left) if expression else None
            case Or(parts):
                found = [match for part in parts if (match := self.match(part))]
                if len(found) == len(parts):
                    expression = " OR ".join(match.expression for match in found)
                    return Match(f"({expression})", all(match.is_exact for match in found))
            case Term():
                return self._term(condition)
            case Filter("board", _, board_ids):
                return Match(f"({' OR '.join(board_word(int(id)) for id in board_ids or [0])})")
            case Filter("trip", trip):
                return Match(trip_word(trip))
            case Filter("is", "op"):
                return Match(OPENER)
            case Filter("is", "ghost") if self._has_all_fields:
                return Match(GHOST)
            case Filter("id", poster_id) if self._has_all_fields:
                return Match(poster_id_word(poster_id))
        return None

    def match_all(self, parts: Sequence[Condition], every_post: str = "") -> tuple[str | None, list[Condition]]:
        """Return a query for posts that meet all the parts, and the parts that must still be tested on each post.

        FTS5 can only exclude from something: with `every_post`, exclusions alone make a query too.
        """
        wanted, unwanted, left = [], [], []
        for part in parts:
            match = self.match(part.part if isinstance(part, Not) else part)
            if match and not isinstance(part, Not):
                wanted.append(match.expression)
            elif match and match.is_exact:
                unwanted.append(match.expression)
            if not (match and match.is_exact):
                left.append(part)
        if not wanted and not (unwanted and every_post):
            return None, list(parts)
        expression = f"({' AND '.join(wanted) or every_post})"
        return f"({expression} NOT ({' OR '.join(unwanted)}))" if unwanted else expression, left

    def _term(self, term: Term) -> Match | None:
        if term in self._avoided_prefixes:
            leading = self._term(Term(term.words[:-1], False, term.field)) if len(term.words) > 1 else None
            return leading and Match(leading.expression, is_exact=False)
        star = "*" if term.prefix else ""
        if term.field == "text" or (term.field == "subject" and not self._has_all_fields):
            return Match(f'"{" ".join(term.words)}"{star}', term.field == "text")
        if term.field == "name" or (self._has_all_fields and term.field != "email"):
            # The index has the names of a post's files in a row, and those of withheld files too.
            return Match(f'"{field_words(term.field, term.words)}"{star}', term.field != "filename")
        return None
