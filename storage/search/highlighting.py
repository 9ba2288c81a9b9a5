"""Finds the words of a query in the text of a post."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from storage.search.query import Term
from storage.search.words import LocatedWord, located_words


def highlighted_pieces(text: str | None, terms: Iterable[Term]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether it matches. The pieces are plain text: escape them."""
    if not text:
        return []
    text_words = list(located_words(text))
    spans: list[list[int]] = []
    for start, end in sorted(span for term in terms for span in _matching_spans(text_words, term)):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    return [(text[start:end], bool(at % 2)) for at, (start, end) in enumerate(pairwise(cuts)) if start < end]


def _matching_spans(text_words: list[LocatedWord], term: Term) -> Iterator[tuple[int, int]]:
    *leading, last = term.words
    for at in range(len(leading), len(text_words)):
        if text_words[at].folded.startswith(last) if term.prefix else text_words[at].folded == last:
            first = at - len(leading)
            if [word.folded for word in text_words[first:at]] == leading:
                yield text_words[first].start, text_words[at].end
