"""The rules for the disk: what a watch leaves out, `max_media_size`, `prune`, and the quarantine."""

import pytest
from click.testing import CliRunner

from chanvault.cli import main
from config import ConfigError
from config.file_rules import parse_file_types
from publish.monitoring.problems import alerts
from storage.losses import Cause, Ledger
from storage.maintenance import measure_health
from storage.media import media_bytes
from tests.crawler.files import THREAD, held, picture, post, serve, sha256, video
from tests.crawler.world import START, World, reply
from tests.support import holdings

LATER = "2023-11-14T22:15:00"  # 100 s after START


@pytest.fixture
def make(tmp_path):
    worlds = []
    yield lambda **options: worlds.append(World(tmp_path, **options)) or worlds[-1]
    worlds[0].archive.close()


def run(world, *words, **options):
    return CliRunner().invoke(main, ["--config", str(world.settings), *words], **options)


def stored(world):
    return [file["stored"] for file in held(world)]


def size_on_disk(world):
    return sum(path.stat().st_size for path in (world.archive.folder / "media").rglob("*.*"))


def test_file_rules_decide_before_the_request(make):
    world = make(more=f'[[watch]]\nthreads = ["{THREAD}"]\nfile_types = ["image", ".MP4"]\nmax_file_size = "8KB"')
    large, clip = picture(2, (99, 99)), b"\0\0\0\x14ftypisom" + b"x" * 99
    serve(world, post(1, picture(1), ".jpeg"), post(2, large), post(3, video(3), ".webm"), post(4, clip, ".mp4"))
    assert world.scrape(THREAD) == []
    assert stored(world) == [True, False, False, True] and all(file["thumb_sha256"] for file in held(world))
    assert not world.asked("1002.png") and not world.asked(".webm")
    skipped = {loss.cause: loss.count for loss in Ledger(world.archive).totals()}
    assert skipped == {Cause.FILE_TYPE_NOT_WANTED: 1, Cause.FILE_SIZE_NOT_WANTED: 1}


def test_a_board_gets_what_any_of_its_watches_takes_and_no_more(make):
    world = make(watch='file_types = "video"', more='[[watch]]\nboards = ["sim/a"]\nmax_file_size = 10')
    world.start(pictures=[1])
    world.scrape()
    assert stored(world) == [False]
    world.scrape(file_types=("png",), max_file_size=None)
    assert stored(world) == [True]


def test_file_types_as_people_type_them():
    assert parse_file_types(["Image, .WEBM", "*.jpeg jpg", ".torrent"]) == ("image", "webm", "jpg", ".torrent")


@pytest.mark.parametrize("typed", ['["images"]', '["vidoe"]', "[]", '["image/png"]', "[4]"])
def test_a_type_that_would_match_nothing_is_refused(make, typed):
    with pytest.raises(ConfigError, match="file_types"):
        make().configure(f"file_types = {typed}")


def test_files_pause_at_max_media_size_and_posts_go_on(make):
    world = make(watch='media = "full"', more="[archive]\nmax_media_size = 1")
    thread = world.start(pictures=[1])
    world.run(60)
    late = world.reply(thread, pictures=[2])
    world.run(120)
    assert world.post(late) and stored(world) == [False, False]
    assert any("max_media_size" in alert.message for alert in alerts(measure_health(world.archive, world.crawl.now)))


@pytest.fixture
def filled(make):
    world, late = make(), {"time": START + 500}
    serve(world, post(1, picture(1)), post(2, picture(2)), post(3, picture(2), **late), post(4, picture(4), **late))
    world.scrape(THREAD)
    return world


def test_prune_goes_by_the_posts_time_and_no_watch_undoes_it(filled):
    before, requests = held(filled), len(filled.asked(".png"))
    done = run(filled, "prune", "sim/a", "--before", LATER, "--yes")
    assert done.exit_code == 0 and "frees 3.7 kB in 1 full file" in done.stderr and "same file: 1 file" in done.stderr
    filled.scrape(THREAD, full=True)
    assert stored(filled) == [False, True, True, True] and len(filled.asked(".png")) == requests
    assert [(f["sha256"], f["md5"], f["thumb_type"]) for f in held(filled)] == [
        (f["sha256"], f["md5"], f["thumb_type"]) for f in before
    ]
    assert sum(media_bytes(filled.archive).values()) == size_on_disk(filled)
    assert run(filled, "verify").exit_code == 0
    run(filled, "prune", "--before", "2024-01-01", "--yes")
    assert stored(filled) == [False] * 4


def test_prune_drops_a_file_that_is_still_queued(make):
    world = make()
    world.overrides[".png"] = reply(500)
    serve(world, post(1, picture(1)))
    world.scrape(THREAD)
    assert "1 queued file" in run(world, "prune", "--before", LATER, "--yes").stderr
    del world.overrides[".png"]
    world.scrape(THREAD, full=True)
    assert stored(world) == [False]


@pytest.mark.parametrize(
    ("words", "typed", "status", "message"),
    [
        (["--dry-run"], None, 0, "frees"),
        ([], "n\n", 1, "nothing was pruned"),
        ([], "", 1, "--yes"),
        (["sim/typo", "--yes"], None, 1, "holds nothing of sim/typo"),
        ([f"{THREAD}#2", "--yes"], None, 2, "names a post"),
    ],
)
def test_prune_changes_nothing_unless_it_is_meant(filled, words, typed, status, message):
    done = run(filled, "prune", "--before", LATER, *words, input=typed)
    assert (done.exit_code, stored(filled)) == (status, [True] * 4) and message in done.stderr


@pytest.mark.parametrize("name", [THREAD, f"{THREAD}#4", sha256(picture(4))])
def test_repair_quarantines_a_damaged_file_until_a_takedown(filled, name):
    [file] = (filled.archive.folder / "media").rglob(f"{sha256(picture(4))}.*")
    file.write_bytes(b"what is left")
    assert "quarantine" in run(filled, "verify", "--repair").output
    [kept] = (filled.archive.folder / "quarantine").iterdir()
    assert kept.read_bytes() == b"what is left" and not file.exists()
    assert run(filled, "remove", f"{THREAD}#2", "--yes").exit_code == 0 and kept.exists()
    assert run(filled, "remove", name, "--yes").exit_code == 0 and not kept.exists()


def test_status_gives_the_share_of_files_and_the_rate_that_would_be_enough(make):
    world = make(watch="", boards="a", more="media_requests_per_second = 0.01")
    thread = world.start()
    for n in range(20):
        world.site.reply(thread, world.crawl.now, "a reply", pictures=[n])
        world.run(10)
    health, kept = measure_health(world.archive, world.crawl.now), sum(bool(f["thumb_sha256"]) for f in held(world))
    [board], [queue] = health.boards, health.media
    assert 0 < board.files_hour.held == kept < board.files_day.wanted == len(held(world))
    assert board.media_bytes == health.media_bytes == size_on_disk(world)
    assert queue.demand == pytest.approx(0.1, rel=0.3) and "media_requests_per_second = 0.2" in queue.shortfall


def test_a_backup_that_keeps_a_pruned_file_is_sound_and_a_repair_lists_the_file_again(tmp_path):
    vault, backup = holdings.Vault(tmp_path), tmp_path / "backup"
    vault.keep(vault.see("a", holdings.OPENER).post_ids[0])
    for command in (["backup", backup], ["prune", "--before", "2030", "--yes"], ["backup", backup]):
        vault.run(*command)
    assert "not in use: 1" in vault.run("--archive", backup, "verify").output
    vault.run("--archive", backup, "verify", "--repair")
    assert '"stored":true' in vault.run("--archive", backup, "export").stdout
