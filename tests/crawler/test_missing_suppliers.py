"""Work for a supplier that has left the config is reported or passed on, and never skipped in silence."""

import pytest

from config import load
from storage.losses import Cause
from storage.queue import CaptureOptions, NextVisit, Track, Tracks
from storage.write import ensure_board
from tests.crawler.test_losses import lost
from tests.crawler.test_stored_watches import Steered, name
from tests.crawler.world import failure


@pytest.fixture
def world(tmp_path):
    world = Steered(tmp_path, watched="")
    yield world
    world.archive.close()


def remove_supplier(world):
    world.settings.write_text("")
    world.archive.reconfigure(load(world.settings, None))


def test_a_named_thread_and_its_files_are_reported_until_the_supplier_is_back(world):
    thread = world.start(pictures=[1])
    world.overrides[".png"] = failure()
    world.scrape(name(thread))
    remove_supplier(world)
    [problem] = world.scrape()
    assert name(thread) in problem and "watch drop" in problem
    assert lost(world)[Cause.FILE_WITHOUT_SUPPLIER] == 1
    assert "no supplier sim" in world.rows()[name(thread)]["error"]
    world.overrides.clear()
    world.archive.reconfigure(world.configure(""))
    assert world.scrape(full=True) == [] and lost(world) == {} and world.has_full_file(thread.opener)


def test_dropping_the_thread_ends_the_report(world):
    world.scrape(name(thread := world.start()))
    remove_supplier(world)
    world.crawl.start()
    assert "sim: 1 thread that cannot be followed" in world.cli("status").stdout
    world.cli("watch", "drop", name(thread))
    assert lost(world) == {} and world.scrape() == []


def test_the_threads_of_a_board_that_nobody_watches_are_no_loss(world):
    world.start()
    world.scrape("sim/a")
    remove_supplier(world)
    assert world.scrape() == [] and lost(world) == {}


def test_a_thread_that_had_failed_over_to_a_missing_archive_is_passed_on(make):
    world = make(boards="a")
    watched, gone = (ensure_board(world.archive, supplier, "a").id for supplier in ("sim", "gone"))
    fields = {"options": CaptureOptions("none", True, []), "next_visit": NextVisit.URGENT, "watch_board_id": watched}
    Tracks(world.archive).save(Track(supplier="gone", board_id=gone, number=7, **fields))
    world.crawl.start()
    assert lost(world) == {Cause.FAILOVER_FAILED: 1} and not Tracks(world.archive).find(gone, 7)
