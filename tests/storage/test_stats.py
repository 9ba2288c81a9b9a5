"""Counts by period, and coverage from the gaps in a board's numbers."""

import pytest

from storage.maintenance.consistency import RULES
from storage.read import PostSearch, Selection
from storage.search import parse_query
from storage.stats import count_by_period, note_picked, note_watching, timeline
from storage.takedowns import erase_posts
from tests.storage.building import DAY, NEW_YEAR, add_posts, add_thread, move, new_archive, post_id, said

HOUR = 3600


@pytest.fixture
def archive(tmp_path):
    with new_archive(tmp_path) as archive:
        yield archive
        assert [rule.description for rule in RULES if archive.column(rule.query)] == []


def day(archive, index, numbers, board="4chan/g", text="plain", **options):
    """A thread whose posts are spread from the first second of a day to its last."""
    times = [NEW_YEAR + index * DAY + at * (DAY - 1) // max(len(numbers) - 1, 1) for at in range(len(numbers))]
    return add_thread(archive, board, *(said(n, text, t) for n, t in zip(numbers, times, strict=True)), **options)


def rows(archive, query=None, unit="day"):
    return list(count_by_period(archive, Selection(query=query and parse_query(query)), unit))


def coverage(archive, unit="day"):
    return [row.coverage for row in rows(archive, unit=unit)]


def test_an_outage_has_coverage_0_and_a_quiet_day_has_1(archive):
    day(archive, 0, range(1, 11))
    day(archive, 2, range(11, 21))
    day(archive, 4, range(31, 41))
    assert [(row.period, row.posts, row.threads) for row in rows(archive)] == [
        ("2026-01-01", 10, 1), ("2026-01-02", 0, 0), ("2026-01-03", 10, 1), ("2026-01-04", 0, 0), ("2026-01-05", 10, 1),
    ]  # fmt: skip
    assert coverage(archive) == [1, 1, 0.9999, 0, 1]
    assert coverage(archive, "month") == [0.75]


def test_a_gap_is_shared_by_the_time_that_it_spends_in_each_period(archive):
    add_thread(archive, "4chan/g", said(1, time=NEW_YEAR + 18 * HOUR))
    add_thread(archive, "4chan/g", said(14, time=NEW_YEAR + DAY + 18 * HOUR))
    assert coverage(archive) == [1 / (1 + 3), 1 / (1 + 9)]


def test_gaps_inside_a_period_count_against_it_alone(archive):
    day(archive, 0, [1, 2, 5, 8])
    day(archive, 1, [9, 10])
    day(archive, 2, [11, 14])
    assert coverage(archive) == [0.5, 1, 0.5]


@pytest.mark.parametrize("before", [range(1, 31), range(5000, 5030)])
def test_a_reset_cannot_be_known_and_spoils_no_other_day(archive, before):
    day(archive, 0, before)
    day(archive, 2, range(1, 11))
    day(archive, 3, [11, 14])
    assert coverage(archive) == [1, None, None, 0.5]


def test_ghost_posts_and_tombstones_leave_coverage_alone(archive):
    old = day(archive, 0, range(1, 11))
    day(archive, 1, [11, 14])
    ghosts = [said(10, time=NEW_YEAR + DAY + at, sub_number=index) for index, at in enumerate((5, 5 * HOUR), 1)]
    add_posts(archive, old, *ghosts, archives="desuarchive.org")
    erase_posts(archive, [post_id(archive, 4)], NEW_YEAR)
    assert [(row.posts, row.all_posts, row.coverage) for row in rows(archive)] == [(9, 9, 1), (4, 4, 0.5)]


def test_the_numbers_of_a_moved_thread_are_not_missing_and_do_not_pass_for_a_reset(archive):
    day(archive, 1, [1, 2, 6, 7])
    move(archive, day(archive, 0, [70, 71, 72], "4chan/b"), "g", {70: 3, 71: 4, 72: 5})
    add_thread(archive, "4chan/g", said(12, time=NEW_YEAR + 2 * DAY + 5 * HOUR))  # moved here unseen, two days later
    day(archive, 2, [8, 9])
    day(archive, 3, [10, 11])
    assert [(row.board, row.coverage) for row in rows(archive)] == [("4chan/b", 1), *[("4chan/g", 1)] * 3]


def test_picked_threads_have_no_coverage_unless_the_board_was_also_taken_whole(archive):
    for index, numbers in enumerate(([1, 5], [40, 41], [80, 81])):
        day(archive, 2 * index, numbers)
    note_picked(archive, [post_id(archive, number) for number in (1, 5, 40, 41, 80)])
    assert coverage(archive) == [None, None, None, None, 1]


@pytest.mark.parametrize("authority", ["", "other.example,2020"], ids=["imported", "mirrored"])
def test_single_threads_have_no_coverage_until_some_of_their_board_is_held_whole(archive, authority):
    day(archive, 0, [100, 101, 104], authority=authority)
    assert coverage(archive) == [None]
    day(archive, 2, range(200, 1000, 40), authority=authority)
    assert (coverage(archive), coverage(archive, "month")) == ([None] * 3, [None])
    add_thread(archive, "4chan/g", *(said(number, time=NEW_YEAR + 3 * DAY) for number in range(961, 1000)))
    assert coverage(archive)[1:] == [0, round(20 / 761, 4), 1]


def test_a_watched_board_has_coverage_however_little_of_it_is_held(archive):
    day(archive, 0, range(1, 1001, 111))
    note_watching(archive, 1, NEW_YEAR)
    assert coverage(archive) == [0.01]


def test_watched_time_tells_an_outage_from_a_deletion(archive):
    for index in range(4):
        day(archive, index, [10 * index + 1, 10 * index + 10])
    for time in (*range(DAY, 2 * DAY + 1, 600), *range(3 * DAY + DAY // 2, 4 * DAY + 1, 600)):
        note_watching(archive, 1, NEW_YEAR + time)
    assert [row.watched for row in rows(archive)] == [None, 1, 0, 0.5]


def test_a_mirrored_copy_counts_once_and_fills_gaps(archive):
    add_thread(archive, "4chan/g", said(1), said(2), said(4))
    add_thread(archive, "4chan/g", said(1), said(3), authority="other.example,2020")
    assert [row[2:6] for row in rows(archive)] == [(4, 4, 1, 1)]


@pytest.mark.parametrize(
    ("unit", "names"),
    [
        ("week", ["2025-12-29", "2026-01-05"]),
        ("month", ["2026-01"]),
        ("hour", ["2026-01-01T00:00", "2026-01-01T01:00"]),
    ],
)
def test_periods_are_named_by_their_start(archive, unit, names):
    day(archive, 0, [1])
    day(archive, 4, [2])
    assert [row.period for row in rows(archive, unit=unit)][:2] == names


@pytest.mark.parametrize(
    "query",
    ["cats", "board:g", "board:b", "is:op", "since:2026-01-02", "board:g since:2026-01-01T02:30 until:2026-01-03T13:15",
     "since:2026-01-01T00:10 until:2026-01-01T00:50", "board:g OR board:b", "-board:b"],
)  # fmt: skip
def test_the_counts_are_those_of_the_search(archive, query):
    day(archive, 0, range(1, 101), text="cats")
    day(archive, 2, range(101, 201))
    move(archive, day(archive, 1, [70, 71, 72], "4chan/b", "cats"), "g", {70: 300, 71: 301})
    search = PostSearch(archive, parse_query(query))
    days = [hit.time // DAY for hit in search.hits()]
    assert sum(row.posts for row in rows(archive, query)) == len(days) > 0
    assert sum(count for _, count in timeline(search, 10, 5).counts) == len(days)
    assert sum(row.posts for row in rows(archive, query) if row.period == "2026-01-03") == days.count(
        NEW_YEAR // DAY + 2
    )
