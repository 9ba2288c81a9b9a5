"""Random queries must find what a plain evaluator finds in a list, by every plan and on every kind of index."""

import random
from collections.abc import Callable
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chancore import File
from storage.read import PostSearch, last_stored_post, search
from storage.search import index as search_index
from storage.search import newest_first, parse_query, sqlite, update_cluster
from storage.search.words import FIRST_RULE, RULE
from storage.write import label_thread
from tests.opensearch import settings_for
from tests.storage.building import DAY, NEW_YEAR, add_posts, add_thread, new_archive, said

WORDS = ["ant", "anthem", "bee", "cat", "harp"]
BOARDS, HASHES = ["a", "b", "c"], ["1" * 32, "2" * 32]


def random_threads():
    chance = random.Random(0)

    def some_words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(0, most))) or None

    def post(number, ghost=0):
        files = tuple(
            File(md5, f"{some_words(2) or 0}.png", md5=md5, width=chance.choice([1, 2]), spoiler=chance.random() < 0.3)
            for md5 in chance.sample(HASHES, chance.choice([0, 0, 1, 2]))
        )
        return said(
            number, some_words(4), NEW_YEAR + chance.randrange(8) * DAY // 2, subject=some_words(2), name=some_words(1),
            trip=chance.choice([None, "!x", "!X"]), poster_id=chance.choice([None, "a+", "A+"]), files=files,
            country=chance.choice([None, "FI", "US"]), capcode=chance.choice([None, "Mod", "admin_highlight"]),
            deleted=chance.random() < 0.3, sub_number=ghost, extra=chance.choice([{}, {"email": "sage"}]),
        )  # fmt: skip

    for thread in range(10, 100, 10):
        posts = [*(post(thread + reply) for reply in range(6)), post(thread + 5, ghost=1)]
        yield BOARDS[thread // 10 % 3], thread, posts


THREADS = list(random_threads())


@pytest.fixture(scope="module", params=["an index of 1.0", "today's index", "OpenSearch"])
def archive(request, tmp_path_factory):
    with new_archive(tmp_path_factory.mktemp("grammar"), search=settings_for(request)) as archive:
        archive.state.search_rule.set(RULE if request.param == "today's index" else FIRST_RULE)
        for board, number, posts in THREADS:
            assert update_cluster(archive) is None  # which leaves the cluster one thread behind
            for authority in ("peer.example,2026", "") if board == "c" else ("",):
                thread = add_thread(archive, f"4chan/{board}", *posts[:-1], authority=authority)
                add_posts(archive, thread, posts[-1], archives="desuarchive.org")
                label_thread(archive, thread.id, ["kept"] if number < 40 else [])
        assert search_index.check(archive) == []
        yield archive


class Case(NamedTuple):
    text: str
    holds: Callable  # of a board, a thread's number and a post
    binds: int = 2  # how tightly: 0 for AND, 1 for OR

    def __repr__(self):
        return repr(self.text)


def of_post(text, holds):
    return Case(text, lambda board, thread, post: bool(holds(post)))


def has(text, phrase, prefix):
    own, wanted = (text or "").replace(".", " ").split(), phrase.split()
    runs = (own[at : at + len(wanted)] for at in range(len(own) - len(wanted) + 1))
    return any(
        run[:-1] == wanted[:-1] and (run[-1].startswith(wanted[-1]) if prefix else run[-1] == wanted[-1])
        for run in runs
    )


FIELDS = {
    "": lambda post: [post.subject, post.text],
    "subject:": lambda post: [post.subject],
    "name:": lambda post: [post.name],
    "filename:": lambda post: [file.name for file in post.files],
}


def words_case(field, phrase, prefix):
    text = field + (f'"{phrase}"' if " " in phrase else phrase) + "*" * prefix
    return of_post(text, lambda post: any(has(each, phrase, prefix) for each in FIELDS[field](post)))


FILTERS = [
    *(Case(f"board:{name}", lambda board, thread, post, name=name: board == name) for name in BOARDS),
    *(Case(f"thread:{number}", lambda board, thread, post, number=number: thread == number) for number in (10, 20)),
    *(of_post(f"hash:{md5}", lambda post, md5=md5: md5 in [file.md5 for file in post.files]) for md5 in HASHES),
    Case("label:kept", lambda board, thread, post: thread < 40),
    Case("is:op", lambda board, thread, post: post.number == thread),
    of_post("post:21", lambda post: post.number == 21),
    of_post("is:deleted", lambda post: post.deleted),
    of_post("is:ghost", lambda post: post.sub_number),
    of_post("is:spoiler", lambda post: any(file.spoiler for file in post.files)),
    of_post("has:file", lambda post: post.files),
    of_post("width:2", lambda post: any(file.width == 2 for file in post.files)),
    of_post("email:sage", lambda post: post.extra),
    of_post("trip:x", lambda post: post.trip == "!x"),
    of_post("id:a+", lambda post: post.poster_id == "a+"),
    of_post("country:fi", lambda post: post.country == "FI"),
    of_post("capcode:admin", lambda post: post.capcode == "admin_highlight"),
    of_post("since:2026-01-02", lambda post: post.time >= NEW_YEAR + DAY),
    of_post("after:2026-01-03", lambda post: post.time >= NEW_YEAR + 2 * DAY),
    of_post("until:2026-01-04", lambda post: post.time < NEW_YEAR + 3 * DAY),
    of_post("before:2026-01-03T12:00", lambda post: post.time < NEW_YEAR + 2.5 * DAY),
]


def bracketed(case, binds):
    return case.text if case.binds >= binds else f"({case.text})"


def negation(case, sign):
    text = sign + (f"({case.text})" if case.text.startswith(("-", "NOT")) else bracketed(case, 2))
    return Case(text, lambda *post: not case.holds(*post))


def either(cases):
    return Case(" OR ".join(bracketed(case, 1) for case in cases), lambda *post: any(c.holds(*post) for c in cases), 1)


def both(cases, between):
    texts = [bracketed(case, 1) for case in cases]
    keys = [text.partition(":")[0] for text in texts]
    # Side by side, two of one filter would mean either.
    texts = [f"({text})" if keys.count(key) > 1 else text for text, key in zip(texts, keys, strict=True)]
    return Case(between.join(texts), lambda *post: all(case.holds(*post) for case in cases), 0)


PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
CASES = st.recursive(
    st.builds(words_case, st.sampled_from(["", *FIELDS]), PHRASES, st.booleans()) | st.sampled_from(FILTERS),
    lambda cases: (
        st.builds(negation, cases, st.sampled_from(["-", "NOT "]))
        | st.builds(either, st.lists(cases, min_size=2, max_size=3))
        | st.builds(both, st.lists(cases, min_size=2, max_size=3), st.sampled_from([" ", " AND "]))
    ),
    max_leaves=7,
)


def described(archive, hits):
    sql = (
        "SELECT time, number, sub_number, authority FROM posts p JOIN boards b ON b.id = first_board_id WHERE p.id = ?"
    )
    return [tuple(archive.one(sql, hit.post_id)) for hit in hits]


@settings(max_examples=max(settings().max_examples, 150))
@given(CASES, st.sampled_from([0, 1000]), st.sampled_from([0, 1000]), st.booleans())
def test_a_query_finds_what_a_plain_evaluator_does(archive, case, few, common, oldest_first):
    held = [(board, thread, post) for board, thread, posts in THREADS for post in posts]
    expected = [(post.time, post.number, post.sub_number, "") for *at, post in held if case.holds(*at, post)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite, "FEW_POSTS", few)
        patch.setattr(newest_first, "MOST_KEYS", few or 3)
        patch.setattr(sqlite, "COMMON_PREFIX_POSTS", common)
        found = PostSearch(archive, parse_query(case.text))
        hits, paged, before = list(found.hits(oldest_first=oldest_first)), [], None
        while (page := found.page(limit=17, before=before, oldest_first=oldest_first, deadline=60)).next:
            paged, before = paged + page.hits, page.next
    assert sorted(described(archive, hits)) == sorted(expected)
    assert hits == paged + page.hits == sorted(hits, key=lambda hit: (hit.time, hit.post_id), reverse=not oldest_first)
    assert (page.hint, found.count(), found.fell_back) == (None, (len(expected), True), False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a b OR c d", "a (b OR c) d"),
        ("a NOT b", "a -b"),
        ("NOT NOT a", "a"),
        ("NOT(a)OR(b)", "-a OR b"),
        ("board:a x board:b", "(board:a OR board:b) x"),
        ("board:a,b", "board:a OR board:b"),
        ("subject:(a OR -b c)", "(subject:a OR -subject:b) subject:c"),
        ("-board:(a OR b)", "-(board:a OR board:b)"),
        ("(board:g)", "board:g"),
        ("thanks :)", "thanks"),
        ("f(x) (g(y))", '"f x" "g y"'),
        ('printf("hi', "printf hi"),
        ("a OR ??? -!", "a"),
        ("a or b", '"a" "or" "b"'),
        ("（a OR b） c", "(a OR b) c"),
    ],
)
def test_spellings(typed, meant):
    query = parse_query(typed)
    assert (query.condition, query.hints) == (parse_query(meant).condition, ())


@pytest.mark.parametrize(
    ("typed", "meant", "hint"),
    [
        (
            "subjct:cat",
            '"subjct cat"',
            "subjct: is not a filter, so it was searched for as text. Did you mean subject:?",
        ),
        ("-username:ada", '-"username ada"', "Did you mean name:?"),
        ("colour:red", '"colour red"', "The filters are board:"),
        ("portland OR", "portland or", "OR lacks a word"),
        ("a | b", "a b", "write OR"),
    ],
)
def test_what_may_be_misread_is_searched_for_with_a_hint(typed, meant, hint):
    query = parse_query(typed)
    assert (query.condition, hint in query.hints[0]) == (parse_query(meant).condition, True)


@pytest.mark.parametrize("typed", ["https://example.org", "12:30", "std::vector", '"note: this"', "C:\\games"])
def test_a_colon_in_ordinary_text_gets_no_hint(typed):
    assert parse_query(typed).hints == ()


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("(a OR b", "pair up"), ("-(a b", "pair up"), ("(" * 9 + "a" + ")" * 9, "8 deep"), ("name:()", "a value")],
)
def test_brackets_that_cannot_be_read_are_refused(archive, typed, hint):
    results = search(archive, typed, deadline=60)
    assert (results.failed, hint in results.hint) == (True, True)


@pytest.mark.parametrize("leaf", ["ant", f"hash:{HASHES[0]}", "filename:cat", "board:a", "is:sticky"])
def test_the_deepest_and_the_longest_query_can_be_run(archive, leaf):
    deep = leaf
    for _ in range(8):
        deep = f"bee cat OR -({leaf} {deep})"
    for query in (deep, f"has:file OR ({deep.partition('(')[2]}", " OR ".join([leaf] * 100)):
        assert not search(archive, query, deadline=60).failed


def test_posts_stored_after_a_cursor_are_found_once(tmp_path):
    with new_archive(tmp_path) as archive:
        add_thread(archive, "4chan/g", said(1, "fox"))
        cursor = last_stored_post(archive)
        add_thread(archive, "4chan/g", said(1, "fox"), said(2, "fox"), authority="peer.example,2026")
        add_thread(archive, "4chan/g", said(3, "fox", NEW_YEAR - DAY), said(4, "dog"))
        stored = range(cursor + 1, last_stored_post(archive) + 1)
        found = PostSearch(archive, parse_query("fox -board:later"), stored=stored, must_hold=False)
        assert [number for _, number, *_ in described(archive, found.hits())] == [2, 3]
