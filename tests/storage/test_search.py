import re
from functools import partial
from itertools import count
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chancore import File
from storage.read import post_search
from storage.search import QueryError, parse_query, quote_filter, sqlite, update_cluster
from storage.search import index as search_index
from storage.search import sqlite as searching
from storage.write import set_fate
from tests.opensearch import settings_for
from tests.storage.building import DAY, NEW_YEAR, add_thread, move, new_archive, post_id, said

search = partial(post_search.search, deadline=60)
MD5, SHA256 = "3897931b0c25e1d8a690f4087d771270", "ab" * 32


@pytest.fixture(scope="module", params=["SQLite", "OpenSearch"])
def archive(request, tmp_path_factory):
    with new_archive(tmp_path_factory.mktemp("search"), search=settings_for(request)) as archive:
        # Stored out of order, as an import of older threads would.
        add_thread(
            archive,
            "lain/λ",
            said(20, "今日は東京で猫を見た", NEW_YEAR + 2 * DAY, name="Zoë Smith"),
            said(21, "ＡＢＣ ｶﾞﾝﾀﾞﾑ 京都の東 lol🤣 한국어를", NEW_YEAR + 2 * DAY),
            said(22, "Crème brûlée, Straße, ΟΔΌΣ, cafe\u0301 and a fox", NEW_YEAR + 3 * DAY, deleted=True),
        )
        add_thread(
            archive,
            "4chan/g",
            said(1, "The quick brown fox", subject="Animals", name="Anonymous", files=(File(key=MD5, md5=MD5),)),
            said(2, "A brown dog is quick", name="moot", trip="!Ep8pui8Vw2", deleted=True),
            said(3, "I write C++ and don't miss foxes", name="Anonymous", trip="!ep8pui8vw2"),
            said(4, "plain C, or C# at work", files=(File(key="k"),)),
            said(5, "¡op ¡b1 NOT near", NEW_YEAR + DAY),
        )
        archive.run("UPDATE files SET sha256 = ? WHERE key = 'k'", SHA256)
        move(archive, add_thread(archive, "4chan/a", said(10, "wanderer"), said(11, "follower")), "b", {10: 70, 11: 71})
        add_thread(archive, "4chan/x", said(30, f"{'x' * 300}y", 0), said(31, f"{'x' * 300}z", 1))
        assert update_cluster(archive) is None
        yield archive


def numbers(archive, results):
    return [archive.value("SELECT first_number FROM posts WHERE id = ?", hit.post_id) for hit in results.hits]


FINDS = {
    "fox": [22, 1],
    "QUICK brown": [2, 1],
    '"quick brown"': [1],
    "“quick brown”": [1],
    '"quick brown': [1],
    "quick -dog": [1],
    'quick -"brown fox"': [2],
    "fox*": [22, 3, 1],
    '"quick bro"*': [1],
    "zzz*": [],
    "brown -fo*": [2],
    "dog OR foxes": [3, 2],
    "quick dog OR fox": [2, 1],
    "quick AND dog": [2],
    "not near": [5],
    "animals": [1],
    '"animals the"': [],
    "don’t": [3],
    "c++": [3],
    "c#": [4],
    "c": [4, 3],
    "東京": [20],
    "猫": [20],
    "東京\u3000猫": [20],
    "ガンダム": [21],
    "カン": [],
    "abc": [21],
    "lol": [21],
    "🤣": [21],
    "한국어": [21],
    "creme BRÛLÉE strasse οδος café": [22],
    "fox board:4chan/g": [1],
    "fox board:/G/": [1],
    "fox board:lain/*": [22],
    "fox Board:lain": [22],
    "fox -board:g": [22],
    "fox board:g board:λ": [22, 1],
    "board:4chan/a": [11, 10],
    "board:4chan/b": [11, 10],
    "is:op": [20, 10, 1, 30],
    "x" * 300 + "y": [30],
    "x" * 100: [],
    "brown -is:op": [2],
    "is:deleted": [22, 2],
    "is:deleted fox": [22],
    "is:deleted board:g": [2],
    "fox -is:deleted": [1],
    "name:MOOT": [2],
    'name:"zoe smith"': [20],
    "name:smith": [20],
    "moot": [],
    "trip:!Ep8pui8Vw2": [2],
    "trip:ep8pui8vw2": [3],
    f"hash:{MD5.upper()}": [1],
    "hash:OJeTGwwl4dimkPQIfXcScA==": [1],
    f"hash:{SHA256} work": [4],
    f"hash:{SHA256} fox": [],
    f"quick -hash:{MD5}": [2],
    "since:2026-01-03": [22, 21, 20],
    "since:2026-01-02 until:2026-01-03": [5],
    "fox until:2026-01-04": [1],
    "fox since:2026-01-04T01:00+01:00": [22],
    "fox since:0001 until:9999": [22, 1],
    "fox until:1960": [],
    "-fox -c -board:lain/* -board:a,x": [5, 2],
    "¡op": [5],
}


@pytest.mark.parametrize("few", [0, 500], ids=["many candidates", "few candidates"])
@pytest.mark.parametrize(("query", "expected"), FINDS.items())
def test_finds_newest_first_by_either_plan(archive, monkeypatch, query, expected, few):
    monkeypatch.setattr(searching, "FEW_POSTS", few)
    results = search(archive, query)
    assert (numbers(archive, results), results.hint, results.next) == (expected, None, None)


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("", "Type a word"),
        ('* " - ()', "Type a word"),
        ("fox board:", "Give board: a value"),
        ("fox board:4chan/zzz", "no board 4chan/zzz"),
        ("since:yesterday", "is not a date"),
        ("until:2026-02-30", "is not a date"),
        ("since:2027 until:2026", "must be later"),
        ("hash:12", "MD5"),
        ("is:funny", "is:deleted, is:op"),
        ("name:???", "a letter or a digit"),
        ("word " * 200, "too long"),
    ],
)
def test_what_cannot_be_run_gets_a_hint(archive, query, hint):
    results = search(archive, query)
    assert results.hits == []
    assert hint in results.hint


PIECES = st.sampled_from(
    [*'"*-():^+{}\0\ud800 ', " OR ", " NOT ", " NEAR(", "fox", "東", "name:", "trip:", "board:", "since:"]
)


@given(st.lists(PIECES | st.text(max_size=3)).map("".join))
def test_whatever_is_typed_is_run_or_explained(archive, query):
    results = search(archive, query)
    try:
        parse_query(query)
    except QueryError as error:
        assert (results.hits, results.hint) == ([], str(error))
    else:
        assert not results.failed or ("holds no board" in results.hint and not results.hits)
    # In quotation marks it is only a phrase, which can't keep the alternative beside it from being found.
    phrase = re.sub('["“”„＂]', "", query)
    assert {2, 1} <= set(numbers(archive, search(archive, f'brown OR "{phrase}"')))


@pytest.mark.parametrize("query", ["-zzz", "since:2020", "is:deleted -zzz", "fox*"])
def test_pages_join_up(archive, query):
    hits, before = [], None
    while (page := search(archive, query, limit=1, before=before)).next:
        hits, before = hits + page.hits, page.next
    assert len(page.hits) == 1
    assert hits + page.hits == search(archive, query).hits


def test_cursors_are_untrusted(archive):
    assert "first page" in search(archive, "fox", before="1 OR 1").hint
    assert len(search(archive, "fox", before="9999999999.9999999999").hits) == 2


def test_a_filter_can_hold_any_value(archive):
    assert numbers(archive, search(archive, quote_filter("name", '"Zoë" Smith'))) == [20]


def test_deletion_is_seen_without_reindexing(tmp_path):
    with new_archive(tmp_path) as archive:
        add_thread(archive, "4chan/g", said(1, "fox"))
        set_fate(archive, post_id(archive, 1), "deleted", NEW_YEAR)
        assert numbers(archive, search(archive, "fox is:deleted")) == [1]


def test_the_deadline_keeps_what_was_found_and_leaves_the_connection_usable(tmp_path, monkeypatch):
    readings = count()
    monkeypatch.setattr(sqlite, "monotonic", lambda: 0 if next(readings) < 30 else inf)
    with new_archive(tmp_path) as archive:
        add_thread(archive, "4chan/g", *(said(number, "fox") for number in range(1, 2001)))
        cut = search(archive, "fox", limit=2000)
        assert cut.hint == post_search.TOO_SLOW
        assert 0 < len(cut.hits) < 2000
        monkeypatch.undo()
        rest = search(archive, "fox", limit=2000, before=cut.next, deadline=60)
        assert numbers(archive, cut) + numbers(archive, rest) == list(range(2000, 0, -1))
        assert search_index.check(archive) == []
