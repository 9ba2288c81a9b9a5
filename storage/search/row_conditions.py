"""Writes any condition as SQL that tests one post `p`, without the full-text index."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakSet

from storage.database import Archive, to_json
from storage.search.query import And, Condition, Filter, Not, Or, Period, Stored, Term
from storage.search.words import has_phrase, trip_word

_with_functions: WeakSet[Archive] = WeakSet()


class Shown(NamedTuple):
    """What may be shown. The last two are the same rule as `post`, for counting posts without reading them."""

    post: Callable[[str], str]  # an SQL condition, from the alias of the table
    file: Callable[[str], str]
    withheld_posts: str | None  # a SELECT of ids
    hidden_boards: Sequence[int]


class RowConditions:
    """Gathers the parameters of the SQL that it writes in `values`. No condition is ever null."""

    def __init__(self, archive: Archive, shown: Shown) -> None:
        self._shown = shown
        self.values: dict[str, object] = {}
        if archive not in _with_functions:
            archive.connection.create_function("has_phrase", 3, has_phrase, deterministic=True)
            archive.connection.create_function("trip_word", 1, trip_word, deterministic=True)
            _with_functions.add(archive)

    def bind(self, value: object) -> str:
        self.values[name := f"v{len(self.values)}"] = value
        return f":{name}"

    def sql(self, condition: Condition) -> str:
        match condition:
            case And(parts):
                return f"({' AND '.join(map(self.sql, parts))})"
            case Or(parts):
                return f"({' OR '.join(map(self.sql, parts))})"
            case Not(part):
                return f"NOT {self.sql(part)}"
            case Period(since, until):
                ends = ((">=", since), ("<", until))
                return f"({' AND '.join(f'+p.time {sign} {self.bind(at)}' for sign, at in ends if at is not None)})"
            case Stored(ids):
                return f"(+p.id >= {self.bind(ids.start)} AND +p.id < {self.bind(ids.stop)})"
            case Term():
                return self._term(condition)
            case Filter():
                return self._filter(condition)

    def candidates(self, condition: Condition) -> str | None:
        """Return a SELECT of the ids of the posts that meet the condition, if an ordinary index leads to them."""
        match condition:
            case Stored(ids):
                return f"SELECT id FROM posts WHERE id >= {self.bind(ids.start)} AND id < {self.bind(ids.stop)}"
            case Filter("is", "deleted"):
                return "SELECT id FROM posts INDEXED BY posts_deleted WHERE fate = 'deleted'"
            case Filter("is", "sticky"):
                return "SELECT opener_id FROM threads WHERE sticky AND opener_id IS NOT NULL"
            case Filter("thread" | "label", _, thread_ids):
                return f"SELECT id FROM posts WHERE thread_id IN {self._list(thread_ids)}"
            case Filter("post", _, post_ids):
                return f"SELECT value FROM {self._list(post_ids)}"
            case Filter("hash", _, hashes):
                listed = self._list(hashes)
                return " UNION ALL ".join(
                    f"SELECT post_id FROM files f WHERE f.{column} IN {listed} AND {self._shown.file('f')}"
                    for column in ("md5", "sha256", "thumb_sha256", "key")
                )
        return None

    def _list(self, values: tuple[int | str, ...]) -> str:
        return f"(SELECT value FROM json_each({self.bind(to_json(values))}))"

    def _has_file(self, condition: str) -> str:
        return f"EXISTS (SELECT 1 FROM files f WHERE f.post_id = p.id AND {self._shown.file('f')} AND {condition})"

    def _term(self, term: Term) -> str:
        phrase = self.bind(" ".join(term.words))

        def test(column: str) -> str:
            return f"iif({column} IS NULL, false, has_phrase({column}, {phrase}, {int(term.prefix)}))"

        if term.field == "text":
            return f"({test('p.text')} OR {test('p.subject')})"
        if term.field == "email":
            return test("CAST(json_extract(p.extra, '$.email') AS TEXT)")
        return self._has_file(test("f.name")) if term.field == "filename" else test(f"p.{term.field}")

    def _filter(self, filter: Filter) -> str:
        match filter:
            case Filter("board", _, board_ids):
                listed = self._list(board_ids)
                return f"(+p.first_board_id IN {listed} OR (SELECT board_id FROM hops WHERE id = p.hop_id) IN {listed})"
            case Filter("thread" | "label", _, thread_ids):
                return f"+p.thread_id IN {self._list(thread_ids)}"
            case Filter("hash" | "post"):
                return f"+p.id IN ({self.candidates(filter)})"
            case Filter("trip", trip):
                return f"iif(p.trip != '', trip_word(p.trip) = {self.bind(trip_word(trip))}, false)"
            case Filter("id", poster_id):
                return f"(p.poster_id IS {self.bind(poster_id)})"
            case Filter("has", "file"):
                return self._has_file("true")
            case Filter("width" | "height" as column, pixels):
                return self._has_file(f"f.{column} = {int(pixels)}")
            case Filter("is", "spoiler"):
                return self._has_file("f.spoiler")
            case Filter("is", "sticky"):
                return f"+p.id IN ({self.candidates(filter)})"
            case Filter("is", "deleted"):
                return "(p.fate IS 'deleted')"
            case Filter("is", "ghost"):
                return "(p.sub_number != 0)"
            case Filter("is", "op"):
                return "(NOT p.sub_number AND p.number IS (SELECT number FROM hops WHERE id = p.hop_id))"
        raise AssertionError(filter)
