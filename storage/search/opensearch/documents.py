"""How posts and queries are written for OpenSearch. It gets the same words as FTS5, and so finds the same posts."""

from __future__ import annotations

from typing import Any

from storage.search.index import ID_MASK
from storage.search.index_queries import IndexQueries, Match
from storage.search.query import And, Condition, Not, Or, Term
from storage.search.words import split

Json = dict[str, Any]

LONGEST_WORD = 100  # characters; the tokenizer would cut a far longer word in two
MAPPINGS = {
    "dynamic": "strict",
    "_source": {"enabled": False},  # results are read from the database
    "properties": {
        "id": {"type": "integer"},
        "key": {"type": "long"},
        "words": {"type": "text", "analyzer": "whitespace", "norms": False},
    },
}


def document(key: int, entry: str) -> Json:
    return {"id": key & ID_MASK, "key": key, "words": " ".join(word[:LONGEST_WORD] for word in split(entry))}


class ClusterQueries(IndexQueries):
    def _phrase(self, phrase: Term) -> Match:
        words = tuple(word[:LONGEST_WORD] for word in phrase.words)
        if phrase.prefix and len(words) > 1:  # OpenSearch would try only the first few words that have the prefix
            return Match(And((Term(words[:-1]), Term(words[-1:], prefix=True))), is_exact=False)
        return Match(Term(words, phrase.prefix), all(len(word) < LONGEST_WORD for word in words))


def as_query(words: Condition) -> Json:
    match words:
        case Term((word,), prefix):
            return {"prefix" if prefix else "term": {"words": word}}
        case Term(phrase):
            return {"match_phrase": {"words": " ".join(phrase)}}
        case Or(parts):
            return {"bool": {"should": list(map(as_query, parts))}}
        case And(parts):
            return {"bool": {"filter": list(map(as_query, parts))}}
        case Not(part):
            return {"bool": {"must_not": as_query(part)}}
    raise AssertionError(words)


def with_ids(query: Json, ids: list[int]) -> Json:
    return {"bool": {"filter": [query, {"terms": {"id": ids}}]}}


def among_sent(query: Json, cursor: int, left_out: list[int], keys: range | None = None) -> Json:
    """Keep a query to the posts up to the cursor, but for those in `left_out`."""
    filters = [query, {"range": {"id": {"lte": cursor}}}]
    if keys is not None:
        filters.append({"range": {"key": {"gte": keys.start, "lte": keys.stop - 1}}})
    return {"bool": {"filter": filters, "must_not": {"terms": {"id": left_out}}}}
