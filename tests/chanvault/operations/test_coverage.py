import pytest

from chancore import Post
from crawler.ingest import moves
from storage.read.lists import DAY, HOUR
from storage.rows import load_thread
from storage.stats import measure_coverage

NOW = 500_000 * HOUR + 1800


def run_of(numbers, first_time, step=1):
    """Posts whose times follow their numbers, gaps included."""
    return [Post(n, first_time + (n - numbers[0]) * step, text=f"post {n} of {first_time}") for n in numbers]


@pytest.fixture
def old(vault):
    vault.store(run_of([1], NOW - 9 * DAY), NOW - 9 * DAY)
    return vault


def held(vault, window, board="a"):
    found = measure_coverage(vault.archive, vault.board(board), NOW - window)
    return found and (found.held, found.numbers)


def test_gaps_in_the_numbers_are_what_was_missed(old):
    old.store(run_of([100, 101, 104], NOW - 5 * HOUR), NOW - 5 * HOUR + 9)
    old.store(run_of([105, 106, 107, 109], NOW - 100), NOW)
    assert (held(old, HOUR), held(old, DAY)) == ((4, 5), (7, 10))


def test_the_window_starts_at_its_second_and_not_on_the_hour(old):
    old.store(run_of([100, 105, 110, 111], NOW - HOUR - 10), NOW)
    assert held(old, HOUR) == (2, 2)


def test_a_quiet_board_has_no_figure(old):
    assert held(old, DAY) is None


def test_what_came_before_the_first_visit_is_not_counted_as_missed(vault):
    vault.store(run_of([10, 500], NOW - 9 * HOUR), NOW - 60)
    vault.store(run_of([900, 901, 902], NOW - 50), NOW - 40)
    assert held(vault, DAY) == (3, 3)


@pytest.mark.parametrize("before", [300, 3 * HOUR])
def test_a_reset_starts_the_count_again(old, before):
    old.store(run_of([3, 4], NOW - 8 * DAY), NOW - 8 * DAY)
    old.store(run_of([5000, 5001], NOW - before), NOW - before + 5)
    old.store(run_of([2, 5, 6], NOW - 100), NOW)
    assert held(old, HOUR) == held(old, DAY) == (3, 5)


def test_a_thread_that_moved_in_unseen_does_not_look_like_a_reset(old):
    old.store(run_of([100, 102], NOW - 5 * HOUR), NOW - 5 * HOUR + 9)
    old.store(run_of([105], NOW - 3 * HOUR), NOW - 50)  # it has a new number and its old time
    old.store(run_of([103, 104], NOW - 100), NOW - 90)
    assert held(old, DAY) == (5, 6)


def test_a_ghost_neither_counts_nor_looks_like_a_reset(old):
    old.store(run_of([100, 101], NOW - 3 * HOUR), NOW)
    old.store([*run_of([1], NOW - 9 * DAY), Post(1, NOW - 50, text="boo", sub_number=1)], NOW)
    old.store([*run_of([102, 104], NOW - 40), Post(102, NOW - 5, text="boo", sub_number=1)], NOW)
    assert held(old, DAY) == (4, 5)


@pytest.mark.parametrize("origin_known", [True, False])
def test_posts_that_moved_in_hold_their_new_numbers(old, origin_known):
    def moved(first):
        return [Post(first + i, NOW - 2 * DAY + i, text=f"the travelling post {i}") for i in range(3)]

    source = origin_known and old.store(moved(7), NOW - DAY, board="b")
    old.store(run_of([100], NOW - 300), NOW - 290)
    arrived = old.store(moved(101), NOW - 200)
    if source and source.thread_id != arrived.thread_id:
        with old.archive.transaction():
            both = (load_thread(old.archive, stored.thread_id) for stored in (source, arrived))
            moves.join(old.archive, *both, "redirect", NOW - 200)
    old.store(run_of([104], NOW - 100), NOW)
    assert old.archive.value("SELECT count(*) FROM stops") == (6 if origin_known else 0)
    assert held(old, HOUR) == (5, 5)
