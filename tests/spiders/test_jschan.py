from spiders.base import Board, LoggedMove, Page
from tests.spiders.support import SITE, fixture, spider

READER = spider("jschan")


def opener(**changes):
    return READER.read_thread("a", 1, fixture("jschan", "thread") | changes).opener


def test_a_thread():
    raw = fixture("jschan", "thread")
    first, reply, with_files = READER.read_thread("a", 1, raw).posts
    assert (first.time, first.stable_id, first.typed) == (1798188622, raw["_id"], raw["nomarkup"])
    assert (first.subject, reply.subject, reply.trip) == ('Tea & <biscuits> "thread"', None, "!!NVrhEjqAo=")
    assert reply.text.startswith(">>1\n>likes green tea\n<likes pink tea\n")
    one, two, _ = with_files.files
    assert (one.urls, one.thumb_urls) == ((f"{SITE}/file/{one.key}.png",), (f"{SITE}/file/thumb/{one.key}.webp",))
    assert (one.name, one.width, one.spoiler) == ("one.png", 24, False)
    assert (two.spoiler, two.thumb_urls) == (True, two.urls)


def test_staff_flags_and_bans():
    post = opener(capcode="## Board Owner", country={"code": "FI", "name": "Finland"}, banmessage="Out", spoiler=True)
    assert (post.capcode, post.country, post.files[0].spoiler) == ("Board Owner", "FI", True)
    assert (post.extra["banmessage"], post.extra["country"]["name"]) == ("Out", "Finland")


def test_the_date_stands_in_for_missing_milliseconds():
    assert opener(u=None).time == opener().time


def test_boards_are_paged_and_leave_out_the_webring():
    boards = [{"_id": "a", "settings": {"name": "A"}}, {"_id": "b", "webring": True}]
    page = READER.read_boards(READER.boards_url(), {"boards": boards, "maxPage": 2})
    assert page == Page([Board("a", "A", False)], (f"{SITE}/boards.json?page=2",))
    assert READER.read_boards(page.more[0], {"boards": [], "maxPage": 2}).more == ()


def test_the_log():
    days = [{"date": {"year": y, "month": m, "day": d}} for y, m, d in [(2026, 12, 31), (2026, 2, 1), (2027, 1, 2)]]
    index = READER.read_log("a", READER.log_url("a"), days)
    assert index == Page([], (f"{SITE}/a/logs/01-02-2027.json", f"{SITE}/a/logs/12-31-2026.json"))
    away, arrival = {"postId": 2, "thread": 7, "board": "b"}, {"postId": 5, "thread": 5, "board": "a"}
    events = [
        {"actions": ["Move"], "postLinks": [away, away, arrival]},
        {"actions": ["Lock"], "postLinks": [away | {"postId": 3}]},
    ]
    assert READER.read_log("a", index.more[0], events).items == [LoggedMove(2, "b", 7)]
