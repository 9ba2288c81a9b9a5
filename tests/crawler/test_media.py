"""The media queue: its own budget, sound files only, each stored once."""

import hashlib
from itertools import permutations, product

import pytest

from storage.queue import MediaJobs
from tests.crawler.world import HOME, PAGE, reply

FULL = 'media = "full"'


def stored_files(world):
    return sorted(path.name for path in (world.archive.folder / "media").rglob("*") if path.is_file())


def file_of(world, thread):
    return world.post(thread.opener)["files"][0]


def original(thread):
    return f"/{thread.opener.files[0].tim}.png"


@pytest.mark.parametrize(
    ("setting", "expected"), [("", (False, True)), (FULL, (True, True)), ('media = "none"', (False,) * 2)]
)
def test_a_board_keeps_thumbnails_unless_told_otherwise(make, engine, setting, expected):
    world = make(engine, watch=setting)
    thread = world.start(pictures=[1])
    assert world.scrape() == []
    assert (file_of(world, thread)["stored"], file_of(world, thread)["thumb_sha256"] is not None) == expected


def test_asking_for_more_media_later_fetches_it_for_live_threads(make):
    world = make(watch="")
    thread = world.start(pictures=[1])
    world.scrape()
    world.scrape(media="full")
    assert file_of(world, thread)["stored"]


def test_a_file_posted_twice_is_fetched_and_stored_once_under_its_hash(make):
    world = make(watch=FULL)
    first, second = world.start(pictures=[1]), world.start("b", pictures=[1])
    world.scrape()
    sha256 = hashlib.sha256(world.truth(f"{HOME}/a{original(first)}").body).hexdigest()
    assert file_of(world, first)["sha256"] == file_of(world, second)["sha256"] == sha256
    assert len(world.asked(".png")) == 1
    assert len(stored_files(world)) == 2 and f"{sha256}.png" in stored_files(world)


@pytest.mark.parametrize("body", [b"", b"\0" * 500, PAGE, b'<meta http-equiv="refresh" content="0;url=x">', b"denied"])
def test_what_is_not_the_file_is_not_stored_and_is_tried_again(make, body):
    world = make(watch=FULL)
    thread = world.start(pictures=[1])
    world.overrides[original(thread)] = reply(200, body)
    assert world.scrape()
    assert not file_of(world, thread)["stored"] and len(stored_files(world)) == 1
    world.overrides = {}
    world.run(120)
    assert file_of(world, thread)["stored"]


def test_a_sound_file_that_differs_from_its_md5_is_kept_and_the_difference_noted(make):
    world = make(watch=FULL)
    thread = world.start(pictures=[1])
    recompressed = b"\x89PNG\r\n\x1a\n" + b"smaller"
    world.overrides[original(thread)] = reply(200, recompressed)
    assert world.scrape() == []
    file = file_of(world, thread)
    assert file["stored"] and file["extra"]["fetched_md5"] == hashlib.md5(recompressed).hexdigest() != file["md5"]


def test_a_file_deleted_at_the_source_stays(make, engine):
    world = make(engine, watch=FULL)
    thread = world.start(pictures=[1])
    world.scrape()
    before = file_of(world, thread)
    world.site.delete_file(thread.opener, world.tick())
    world.scrape(full=True)
    after = file_of(world, thread)
    assert after["deleted_at"] and after == before | {"deleted": True, "deleted_at": after["deleted_at"]}
    assert world.post(thread.opener)["revisions"] == []


def test_a_file_that_is_not_found_is_given_up_until_a_full_scrape(make):
    world = make(watch=FULL)
    thread = world.start(pictures=[1])
    world.overrides[original(thread)] = reply(404)
    world.run(3600)
    assert len(world.asked(original(thread))) == 2
    world.overrides = {}
    world.scrape(full=True)
    assert file_of(world, thread)["stored"]


def test_throttled_media_holds_up_no_post_and_resumes_after_a_restart(make):
    world = make(watch=FULL)
    thread = world.start(pictures=[0])
    for picture in range(1, 8):
        world.reply(thread, pictures=[picture])
    world.overrides[".png"] = lambda url: reply(429, retry_after="600")(url) if len(world.asked(".png")) >= 3 else None
    world.run(60)
    late = world.reply(thread)
    world.run(60)
    assert world.post(late) and len(world.asked(".png")) == 4
    world.overrides = {}
    world.crawl.start()
    world.run(600)
    assert MediaJobs(world.archive).hosts() == {} and len(world.asked(".png")) == 9


def test_a_file_on_a_foreign_host_is_never_asked_for(make):
    world = make(watch=FULL)
    thread = world.start(pictures=[1])
    world.overrides[original(thread)] = reply(302, location="http://127.0.0.1:2/file.png")
    world.scrape()
    assert world.asked("127.0.0.1:2") == [] and not file_of(world, thread)["stored"]


def test_a_file_that_was_still_queued_is_fetched_from_its_new_address_after_a_move(make, engine):
    world = make(engine, watch=FULL)
    thread = world.start(pictures=[1])
    world.overrides[original(thread)] = reply(500)
    world.scrape()
    world.overrides = {}
    world.site.move(thread, "b", world.tick())
    world.scrape()
    assert file_of(world, thread)["stored"] and MediaJobs(world.archive).hosts() == {}


@pytest.mark.parametrize("notices", list(product([False, True], repeat=2)))
@pytest.mark.parametrize("order", ["".join(order) for order in permutations("abc")])
def test_a_queued_file_has_its_latest_address_whichever_copy_of_its_thread_is_read_last(make, notices, order):
    world = make(boards="abc", watch=FULL)
    thread = world.start(pictures=[1])
    world.reply(thread)
    world.overrides[".png"] = reply(404)
    world.scrape()
    for board, notice in zip("bc", notices, strict=True):
        world.site.move(thread, board, world.tick(), notice=notice)
    for board in order * 2:
        world.scrape(f"sim/{board}")
    assert world.archive.column("SELECT urls ->> 0 FROM media_jobs") == [f"{HOME}/c{original(thread)}"]


@pytest.mark.parametrize("status", [404, 500])
def test_a_late_answer_from_a_file_s_old_address_does_not_undo_its_move(make, status):
    world = make(watch=FULL)
    thread = world.start(pictures=[1])
    old_address = f"/a{original(thread)}"

    def answer_after_the_move(url):
        file_id = world.archive.value("SELECT file_id FROM media_jobs WHERE kind = 'full'")
        MediaJobs(world.archive).add(file_id, "full", "sim", [f"{HOME}/b{original(thread)}"], world.crawl.now)
        world.site.move(thread, "b", world.crawl.now)
        return reply(status)(url)

    world.overrides[old_address] = answer_after_the_move
    world.run(10)
    assert len(world.asked(old_address)) == 1 and file_of(world, thread)["stored"]
    assert not world.archive.value("SELECT count(*) FROM loss_totals")


def test_a_scrape_of_one_thread_leaves_other_boards_files_in_the_queue(make):
    world = make(watch=FULL)
    other = world.start("b", pictures=[2])
    world.overrides[".png"] = reply(500)
    world.scrape()
    world.overrides = {}
    world.start(pictures=[1])
    world.tick(600)
    assert world.scrape("chan:sim/a/1") == []
    assert not file_of(world, other)["stored"]


def test_a_join_keeps_a_file_queued_when_only_the_copy_left_behind_has_a_job(make):
    world = make(boards="abc", watch=FULL)
    thread = world.start(pictures=[1])
    world.reply(thread)
    world.overrides[".png"] = reply(404)
    world.scrape()
    world.site.move(thread, "b", world.tick())
    world.site.move(thread, "c", world.tick(), notice=True)
    for board in "ac":
        world.scrape(f"sim/{board}")
    world.archive.run("DELETE FROM media_jobs")
    world.scrape("sim/b")
    assert world.uris() == ["chan:sim/a-b-c/1"]
    assert world.archive.column("SELECT urls ->> 0 FROM media_jobs") == [f"{HOME}/b{original(thread)}"]
