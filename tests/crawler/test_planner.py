import pytest

from crawler.http import rate_limit
from crawler.http.messages import Response
from crawler.schedule import planner
from crawler.schedule.planner import Planner
from storage.queue import FINAL_CHECK_WEIGHT, CaptureOptions, CatalogStatus, NextVisit, Presence, Track


def catalog(board_id, pace, listed_at, **fields):
    return CatalogStatus(board_id, listed_at, 0, pace, None, 0, 0)._replace(**fields)


def track(**fields):
    return Track(
        supplier="s", board_id=1, number=1, watch_board_id=1, options=CaptureOptions("none", False, []), **fields
    )


def test_the_board_with_the_most_waiting_goes_first():
    fast, slow = catalog(1, 4, listed_at=90), catalog(2, 0.01, listed_at=0)
    assert Planner(1).choose([fast, slow], [], None, now=100) == fast
    assert Planner(1).choose([fast._replace(listed_at=240), slow], [], None, now=250) == slow


def test_a_gap_overtakes_the_catalogs_as_it_ages():
    gap = track(next_visit=NextVisit.URGENT, weight=planner.MISSING_POST, since=0)
    assert [Planner(1).choose([catalog(1, 2, now - 10)], [gap], None, now) is gap for now in (10, 100)] == [False, True]


@pytest.mark.parametrize(
    ("weight", "missing", "cost"),
    [(300, 300, 1), (50, 50, 3), (2, 2, 6), (planner.UNEXPLAINED_END, 0, 1), (FINAL_CHECK_WEIGHT, 0, 6)],
)
def test_backfill_gets_its_share_of_a_busy_budget_and_all_of_an_idle_one(weight, missing, cost):
    chooser, backlog = (
        Planner(1),
        track(next_visit=NextVisit.BACKFILL, weight=weight, missing=missing, presence=Presence.LISTED),
    )
    busy = [chooser.choose([catalog(1, 10, 0)], [], backlog, 100) is backlog for _ in range(1000)]
    assert sum(busy) / 1000 == pytest.approx(planner.BACKFILL_SHARE / cost, abs=0.002)
    assert all(chooser.choose([catalog(1, 10, 99)], [], backlog, 100) is backlog for _ in range(10))


def test_nothing_is_asked_of_a_board_that_is_fresh_or_backing_off():
    assert Planner(1).choose([catalog(1, 0.1, 99), catalog(2, 5, 0, retry_at=200)], [], None, 100) is None


def test_pace_comes_from_post_numbers_and_ignores_a_moved_threads_old_time():
    posts = [(100 + n, 5000 + 2 * n) for n in range(20)]
    assert planner.first_pace(posts) == pytest.approx(0.5, rel=0.1)
    assert planner.first_pace([*posts, (120, 7)]) == pytest.approx(0.5, rel=0.1)


def test_pace_follows_a_board_up_and_down():
    pace = 0.01
    for posts, expected in ((20, 2), (1, 0.1)):
        for _ in range(200):
            pace = planner.next_pace(pace, posts, 10)
        assert pace == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Thu, 01 Jan 1970 00:20:00 GMT", 200),
        ("9" * 400, 86400),
        ("soon", None),
        ("-5", None),
        ("٣", None),
    ],
)
def test_retry_after_is_read_in_both_forms(header, seconds):
    assert (
        rate_limit.find_failure(Response("u", 429, headers={"retry-after": header}), True, now=1000).retry_after
        == seconds
    )
