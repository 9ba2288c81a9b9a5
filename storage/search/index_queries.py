"""Turns as much of a condition as a full-text index can answer into a condition on the index's own words."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from storage.search.query import And, Condition, Filter, Not, Or, Term, joined
from storage.search.words import FIRST_RULE, GHOST, OPENER, board_word, field_words, poster_id_word, trip_word


class Match(NamedTuple):
    """`words` is made of Term, And and Or. A Not stands only in an And, after a part that is wanted."""

    words: Condition
    is_exact: bool = True  # if not, it also finds posts that don't meet the condition


def on_boards(board_ids: Iterable[int | str]) -> Condition:
    return joined(Or, [Term((board_word(int(id)),)) for id in board_ids] or [Term((board_word(0),))])


class IndexQueries:
    """`avoided_prefixes` are never asked of the index."""

    def __init__(self, rule: int, avoided_prefixes: Collection[Term] = ()) -> None:
        self._has_all_fields, self._avoided_prefixes = rule != FIRST_RULE, avoided_prefixes

    def match(self, condition: Condition) -> Match | None:
        """Return a query that finds every post which meets the condition, or None if the index is of no help."""
        match condition:
            case And(parts):
                words, left = self.match_all(parts)
                return Match(words, not left) if words else None
            case Or(parts):
                found = [match for part in parts if (match := self.match(part))]
                if len(found) == len(parts):
                    return Match(joined(Or, (each.words for each in found)), all(each.is_exact for each in found))
            case Term():
                return self._term(condition)
            case Filter("board", _, board_ids):
                return Match(on_boards(board_ids))
            case Filter("trip", trip):
                return self._phrase(Term((trip_word(trip),)))
            case Filter("is", "op"):
                return Match(Term((OPENER,)))
            case Filter("is", "ghost") if self._has_all_fields:
                return Match(Term((GHOST,)))
            case Filter("id", poster_id) if self._has_all_fields:
                return self._phrase(Term((poster_id_word(poster_id),)))
        return None

    def match_all(
        self, parts: Sequence[Condition], every_post: Condition | None = None
    ) -> tuple[Condition | None, list[Condition]]:
        """Return a query for posts that meet all the parts, and the parts that must still be tested on each post.

        An index can only exclude from something: with `every_post`, exclusions alone make a query too.
        """
        wanted, unwanted, left = [], [], []
        for part in parts:
            match = self.match(part.part if isinstance(part, Not) else part)
            if match and not isinstance(part, Not):
                wanted.append(match.words)
            elif match and match.is_exact:
                unwanted.append(Not(match.words))
            if not (match and match.is_exact):
                left.append(part)
        if not wanted and unwanted and every_post:
            wanted = [every_post]
        return (joined(And, [*wanted, *unwanted]), left) if wanted else (None, list(parts))

    def _term(self, term: Term) -> Match | None:
        if term in self._avoided_prefixes:
            match = self._term(Term(term.words[:-1], False, term.field)) if len(term.words) > 1 else None
            return match and Match(match.words, is_exact=False)
        if term.field == "text" or (term.field == "subject" and not self._has_all_fields):
            match = self._phrase(Term(term.words, term.prefix))
            return match if term.field == "text" else Match(match.words, is_exact=False)
        if term.field == "name" or (self._has_all_fields and term.field != "email"):
            match = self._phrase(Term(tuple(field_words(term.field, term.words).split(" ")), term.prefix))
            # The index has the names of a post's files in a row, and those of withheld files too.
            return Match(match.words, is_exact=False) if term.field == "filename" else match
        return None

    def _phrase(self, phrase: Term) -> Match:
        """A back end that can't find every phrase exactly overrides this."""
        return Match(phrase)
