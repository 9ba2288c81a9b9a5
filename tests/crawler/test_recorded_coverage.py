"""What capture records for `stats`."""

import pytest

from storage.read import Selection
from storage.stats import count_by_period


def counted(world):
    return list(count_by_period(world.archive, Selection(), "month"))


@pytest.mark.parametrize(
    ("watch", "named", "coverage"),
    [('media = "none"', False, 1), ('include = ["tea"]', False, None), ('media = "none"', True, None)],
)
def test_only_a_whole_board_has_coverage(make, watch, named, coverage):
    world = make("yotsuba", boards="a", watch=watch)
    wanted = world.start(text="tea")
    world.start(text="coffee")
    world.reply(wanted)
    world.scrape(*[f"sim/a/{wanted.number}"] * named)
    assert [row.coverage for row in counted(world)] == [coverage]


def test_an_outage_splits_the_time_that_a_board_was_watched(make):
    world = make("yotsuba", boards="a")
    world.start()
    world.run(1800)
    world.tick(7200)
    world.run(1800)
    (first, second) = world.archive.all("SELECT started, ended FROM watch_periods ORDER BY 1")
    assert first["ended"] - first["started"] >= 1200 and second["started"] - first["ended"] >= 7200
    assert counted(world)[0].watched > 0
