"""Which file is asked for next, and which need no request."""

import pytest

from config import parse_target
from crawler import scrape
from crawler.schedule import media_order
from crawler.schedule.media_order import MediaOrder
from storage.losses import Cause, Ledger
from storage.queue import Head, MediaJobs, Tier
from tests.crawler.files import THREAD, held, names_asked, picture, post, serve, video
from tests.crawler.world import HOME, reply

SLOW = "media_requests_per_second = 0.05"


def thumb(upload):
    return f"{upload.files[0].tim}s.jpg"


def losses(world):
    return {loss.cause: loss.count for loss in Ledger(world.archive).totals()}


def test_a_new_file_goes_before_the_backlog_which_still_finishes(make):
    world = make(watch="", more=SLOW)
    thread = world.start(pictures=[0])
    for n in range(1, 6):
        world.reply(thread, pictures=[n])
    world.tick(7200)
    world.run(30)
    before, new = len(names_asked(world)), world.reply(thread, pictures=[9])
    world.run(200)
    assert thumb(new) in names_asked(world)[before : before + 2]
    assert all(file["thumb_sha256"] for file in held(world))


def test_a_thumbnail_goes_before_its_file(world):
    serve(world, post(1, picture(1)), post(2, picture(2)))
    world.scrape(THREAD)
    assert names_asked(world) == ["1002s.jpg", "1001s.jpg", "1002.png", "1001.png"]


def test_a_thread_about_to_fall_off_goes_first(make):
    world = make(watch="", boards="a", capacity=10, archive_size=0, more=SLOW)
    threads = [world.start(pictures=[n]) for n in range(10)]
    world.run(60)
    assert names_asked(world)[:2] == [thumb(threads[0].opener), thumb(threads[-1].opener)]


def test_a_named_thread_goes_before_a_board(make):
    world = make(watch="", watched="a", more=f'{SLOW}\n[[watch]]\nthreads = ["sim/b/1"]\nmedia = "thumbs"')
    named = world.start("b", pictures=[0])
    world.tick(7200)
    for n in range(1, 5):
        world.start(pictures=[n])
    world.run(45)
    assert thumb(named.opener) in names_asked(world)[:2]


def test_the_backlog_keeps_its_share_of_a_budget_that_new_files_could_fill():
    order, taken = MediaOrder(), []
    for _ in range(510):
        head = order.choose([Head(1, "thumb", False, Tier.NEW, 9), Head(2, "thumb", False, Tier.BACKLOG, 1)], 1, 0)
        order.note_request(head.tier)
        taken.append(head.tier)
    assert taken.count(Tier.BACKLOG) == pytest.approx(500 * media_order.BACKLOG_SHARE, abs=1)


@pytest.mark.parametrize(("budget", "first"), [(3, "thumb"), (1.5, "full"), (0.5, "thumb")])
def test_full_files_go_first_only_when_the_budget_has_room_for_them_alone(budget, first):
    order = MediaOrder()
    for second in range(900):
        order.note_arrival("thumb", second, second)
        order.note_arrival("full", second, second)
    heads = [Head(1, kind, False, Tier.NEW, 899) for kind in ("thumb", "full")]
    assert order.choose(heads, budget, 900).kind == first


def test_choosing_reads_no_more_of_a_long_queue_than_of_a_short_one(world):
    serve(world, post(1, picture(1)))
    world.scrape(THREAD, media="none")
    archive, steps = world.archive, []
    for total in (10, 5000):
        with archive.transaction():
            for rank in range(total):
                id = archive.insert("files", post_id=1)
                row = {"kind": "thumb", "supplier": "sim", "host": HOME, "urls": "[]", "due": 0, "rank": rank}
                archive.insert("media_jobs", file_id=id, **row)
        steps.append(0)
        archive.connection.set_progress_handler(lambda: steps.append(steps.pop() + 1), 1)
        assert len(MediaJobs(archive).heads(HOME, 1)) == 1 and MediaJobs(archive, 5).heads(HOME, 1) == []
        archive.connection.set_progress_handler(None, 1)
    assert steps[1] <= steps[0] * 1.5


@pytest.mark.parametrize("files_outlive", [False, True])
def test_files_of_a_thread_that_is_gone_cost_only_a_probe(make, files_outlive):
    world = make(watch="", boards="a")
    world.start()
    thread = world.start(pictures=[0])
    for n in range(1, 6):
        world.reply(thread, pictures=[n])
    world.overrides["s.jpg"] = reply(429, retry_after="900")
    world.run(30)
    world.site.delete_thread(thread, world.tick())
    world.overrides = {"s.jpg": lambda url: reply(200, picture(url))(url)} if files_outlive else {}
    world.run(1500)
    assert len(names_asked(world)) - 1 == (6 if files_outlive else media_order.PROBES)
    assert losses(world) == ({} if files_outlive else {Cause.FILE_GONE: 6})


@pytest.mark.parametrize(("widths", "requests"), [((250, 125), 1), ((125, 125), 1), ((125, 250), 2)])
def test_a_repost_reuses_the_file_and_any_thumbnail_that_is_large_enough(world, widths, requests):
    first = post(1, picture(1), tn_w=widths[0])
    serve(world, first)
    world.scrape(THREAD)
    serve(world, first, post(2, picture(1), tn_w=widths[1]))
    assert world.scrape(THREAD) == []
    assert (len(world.asked("s.jpg")), len(world.asked(".png"))) == (requests, 1)
    assert all(file["stored"] and file["thumb_sha256"] for file in held(world))


def test_the_count_of_kept_files_includes_reposts(world):
    serve(world, post(1, picture(1)), post(2, picture(1)))
    lanes = world.crawl.start(
        scrape.wanted(world.archive.config, [parse_target(THREAD, world.archive.config.registry)])
    )
    world.run(30)
    serve(world, post(1, picture(1)), post(2, picture(1)), post(3, picture(1)))
    world.run(900)
    assert (len(world.asked(".png")), len(held(world)), lanes.crawl.tally["files"]) == (1, 3, 6)


def test_how_a_site_names_its_thumbnails_is_remembered_across_runs(make):
    world = make("vichan")
    world.overrides["/thumb/"] = lambda url: reply(200, picture(url))(url) if url.endswith(".webp") else reply(404)(url)
    posts = [post(n, picture(n), ".jpg" if n % 2 else ".gif") for n in range(1, 7)]
    for shown in (posts[:1], posts):
        serve(world, *shown)
        assert world.scrape(THREAD, media="thumbs") == []
    assert [request.status for request in world.asked("/thumb/")] == [404, 404] + [200] * 6


def refuse_videos(world, **headers):
    world.overrides[".webm"] = reply(429, **headers)
    serve(world, *(post(n, picture(n)) if n < 4 else post(n, video(n), ".webm") for n in range(1, 7)))


def test_refused_videos_cost_no_picture_and_no_try_of_their_own(world):
    refuse_videos(world)
    assert "refuses videos" in "".join(world.scrape(THREAD))
    assert [file["stored"] for file in held(world)] == [True] * 3 + [False] * 3 and len(world.asked(".webm")) == 3
    world.run(4 * 3600)
    assert len(world.asked(".webm")) < 20 and not world.archive.value("SELECT max(failures) FROM media_jobs")
    del world.overrides[".webm"]
    world.run(2000)
    assert all(file["stored"] for file in held(world)) and losses(world) == {}
    first, second = [request.time for request in world.asked(".webm")][-2:]
    assert second - first > media_order.THROTTLED_VIDEO_GAP


def test_a_retry_after_for_a_video_pauses_all_media_on_the_host(make):
    world = make(more=f'[[watch]]\nthreads = ["{THREAD}"]', watched="")
    refuse_videos(world, retry_after="500")
    world.run(400)
    assert names_asked(world)[-1].endswith(".webm") and len(world.asked(".webm")) == 1 and len(world.asked(".png")) < 3
    assert not world.archive.value("SELECT max(failures) FROM media_jobs")


def test_a_budget_that_cannot_keep_up_still_goes_to_files_that_exist(make):
    world = make(watch="", boards="a", capacity=20, archive_size=0, more="media_requests_per_second = 0.5")
    started = world.crawl.now

    def post_every_second(now):
        while (count := len(world.site.posts)) < now - started:
            world.site.start("a", started + count, "an opening post", pictures=[count])

    world.before_answer = post_every_second
    world.run(90)
    statuses = [request.status for request in world.asked("s.jpg")]
    assert len(statuses) > 30 and statuses.count(404) <= media_order.PROBES
