import pytest

from chancore import ChanURI, MessageId
from storage.read.lookup import Found, find_message, find_thread_of_opener, find_uri
from tests.storage.building import NEW_YEAR, add_posts, add_thread, move, new_archive, post_id, said


@pytest.fixture
def archive(tmp_path):
    with new_archive(tmp_path) as archive:
        yield archive


@pytest.fixture
def moved(archive):
    return move(archive, add_thread(archive, "lain/a", said(3), said(4)), "b", {3: 7, 4: 8})


def find(archive, uri):
    return find_uri(archive, ChanURI.parse(f"chan:{uri}"))


@pytest.mark.parametrize("uri", ["lain/a/3", "lain/b/7", "lain/a-b/3-7", "lain-desu/b/7", "lain/a-b-c/3-7-9"])
def test_any_hop_finds_the_thread(archive, moved, uri):
    assert find(archive, uri) == Found(moved.id)


@pytest.mark.parametrize("uri", ["lain/a/7", "lain/c/3", "desu-lain/a/3"])
def test_other_places_find_nothing(archive, moved, uri):
    assert find(archive, uri) is None


def test_a_post_number_is_on_the_last_board_named(archive, moved):
    for uri in ("lain/a/3#4", "lain/b/7#8", "lain/a-b/3-7#8"):
        assert find(archive, uri) == Found(moved.id, post_id(archive, 4))
    for uri in ("lain/a/3#8", "lain/a-b/3-7#4"):
        assert find(archive, uri) == Found(moved.id, None)


def test_a_ghost_is_told_from_the_post_that_it_follows(archive, moved):
    (ghost,) = add_posts(archive, moved, said(8, time=NEW_YEAR + 50, sub_number=2), archives="desu")
    assert find(archive, "lain-desu/b/7?ghost=2#8").post_id == ghost
    assert find(archive, "lain-desu/b/7#8").post_id == post_id(archive, 4)
    assert find_message(archive, MessageId("desu", "b", 8, NEW_YEAR + 50, 2)).post_id == ghost
    assert find_message(archive, MessageId("lain", "b", 8, NEW_YEAR + 50, 2)) is None


@pytest.mark.parametrize(
    ("query", "born"),
    [
        ("", 100),
        ("?ts=100", 100),
        ("?ts=300", 300),
        ("?ts=350", 300),
        ("?ts=400", 400),  # exact, though the one before was still alive
        ("?ts=5", 100),
        ("?ts=250", 100),  # a tie
        ("?ts=251", 300),
        ("?ts=9999", 400),
    ],
)
def test_ts_chooses_among_the_holders_of_a_number(archive, query, born):
    lives = {300: 410, 100: 200, 400: 500}
    ids = {start: add_thread(archive, "lain/a", said(1, time=start), last_seen=end).id for start, end in lives.items()}
    assert find(archive, f"lain/a/1{query}") == Found(ids[born])


def test_the_route_chooses_among_the_holders_of_a_number(archive, moved):
    earlier = add_thread(archive, "lain/b", said(7, time=100))
    assert find(archive, "lain/b/7") == Found(earlier.id)
    assert find(archive, "lain/a-b/3-7") == Found(moved.id)


def test_a_message_id_and_its_alias_find_one_post(archive, moved):
    for board, number in (("a", 4), ("b", 8)):
        assert find_message(archive, MessageId("lain", board, number, NEW_YEAR + 4)).post_id == post_id(archive, 4)
    assert find_message(archive, MessageId("lain", "a", 4, NEW_YEAR + 5)) is None
    assert find_thread_of_opener(archive, MessageId("lain", "a", 3, NEW_YEAR + 3)) == moved.id


def test_our_own_copy_comes_before_a_mirrored_one(archive):
    theirs = add_thread(archive, "lain/a", said(1), authority="theirs.example,2020")
    ours = add_thread(archive, "lain/a", said(1))
    id = MessageId("lain", "a", 1, NEW_YEAR + 1)
    assert find(archive, "lain/a/1").thread_id == find_message(archive, id).thread_id == ours.id
    assert find_message(archive, id, "theirs.example,2020").thread_id == theirs.id
