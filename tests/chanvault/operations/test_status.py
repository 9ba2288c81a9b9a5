import json
import time

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from chancore import Post
from chanvault.cli import main
from publish.monitoring import metrics
from storage import lock
from storage.queue import CaptureOptions, Catalog, Catalogs, Host, Hosts, MediaJobs, NextVisit, Track, Tracks
from tests.chanvault.operations.support import SITE


def list_board(vault, ago, name="a", **fields):
    Catalogs(vault.archive).save(Catalog(vault.board(name), listed_at=time.time() - ago, **fields))


def track(vault, number, visit, overdue, name="a", **fields):
    board, due = vault.board(name), time.time() - overdue
    fields |= {
        "watch_board_id": board,
        "options": CaptureOptions("none", False, []),
        "next_visit": visit,
        "due": due,
        "since": due,
    }
    Tracks(vault.archive).save(Track(supplier="lain", board_id=board, number=number, **fields))


@pytest.fixture
def busy(vault):
    now = int(time.time())
    vault.store([Post(number, now - 100 + number, text="hello") for number in (1, 2, 4)], now - 200)
    list_board(vault, 5, lag=7.2, pace=0.5)
    track(vault, 1, NextVisit.URGENT, 3, missing=1)
    track(vault, 8, NextVisit.BACKFILL, 9000, missing=40)
    track(vault, 9, NextVisit.SWEEP, 9000)
    with vault.daemon("a"):
        yield vault


def test_a_board_is_one_line(busy):
    result = busy.cli("status")
    (row,) = [line.split() for line in result.stdout.splitlines() if line.startswith("lain/a")]
    assert row[:7] + row[-5:] == ["lain/a", "1", "3", "75.0%", "75.0%", "7", "s", "2", "-", "-", "0", "bytes"]
    assert "daemon   running" in result.stdout


def test_json_has_the_figures(busy):
    status = json.loads(busy.cli("status", "--json").stdout)
    (board,) = status["boards"]
    assert (status["healthy"], status["warnings"], status["posts"]) == (True, [], 3)
    assert (board["coverage_day"]["share"], board["urgent"], board["backfill"], board["missing"]) == (0.75, 1, 1, 41)


@pytest.mark.parametrize(("ago", "shown"), [(60, ["a", "typo"]), (7200, ["a"])])
def test_a_mistyped_board_is_shown_for_an_hour(busy, ago, shown):
    Catalogs(busy.archive).save(Catalog(busy.board("typo"), failures=3, error="404", error_at=time.time() - ago))
    assert [board["board"] for board in json.loads(busy.cli("status", "--json").stdout)["boards"]] == shown


def test_check_is_silent_when_all_is_well(busy):
    result = busy.cli("status", "--check")
    assert (result.exit_code, result.output) == (0, "")


def old_media_job(vault):
    vault.add_thread(10)
    MediaJobs(vault.archive).add(1, "full", "lain", [f"{SITE}/x.png"], time.time() - 7 * 3600)


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        (lambda v: v.archive.state.heartbeat.set(time.time() - 600), "no progress for 10 min"),
        (lambda v: list_board(v, 1800), "no look at lain/a for up to 30 min: the watches ask for more than"),
        (lambda v: list_board(v, 1800, failures=9, error="HTTP 404"), "cannot list lain/a: HTTP 404"),
        (lambda v: track(v, 1, NextVisit.URGENT, 900), "threads of lain/a have waited up to 15 min"),
        (old_media_job, "has waited 7 h"),
        (lambda v: v.archive.state.disk_shortage.set("media is paused: 3 MB free"), "media is paused: 3 MB free"),
    ],
)
def test_check_fails_when_the_daemon_is_behind(busy, trouble, said):
    trouble(busy)
    result = busy.cli("status", "--check")
    assert result.exit_code == 1 and said in result.stdout
    assert busy.cli("status").exit_code == 0


def test_a_full_disk_is_named_before_the_silence_that_it_causes(busy):
    busy.archive.state.heartbeat.set(time.time() - 600)
    busy.archive.state.disk_shortage.set("everything is paused")
    assert busy.cli("status", "--check").stdout.startswith("problem: everything is paused\n")


def test_a_fresh_heartbeat_does_not_hide_a_killed_daemon(vault):
    with vault.daemon("a"):
        pass
    result = vault.cli("status", "--check")
    assert result.exit_code == 1 and "not running" in result.stdout


def test_a_single_pass_is_no_daemon(vault):
    with lock.crawling(vault.folder, "chanvault scrape"):
        assert "chanvault scrape" in vault.cli("status").stdout
        assert "not running" in vault.cli("status", "--check").stdout


def test_a_board_that_is_no_longer_watched_is_not_behind(busy):
    list_board(busy, 90_000, "old")
    track(busy, 1, NextVisit.URGENT, 90_000, "old")
    assert busy.cli("status", "--check").exit_code == 0


def test_pauses_and_mirror_errors_are_told_as_text_without_failing(busy):
    Hosts(busy.archive).save(Host(SITE, "pages", 0, 1, time.time() + 600, True, "HTTP 429\x1b[2J"))
    busy.configure('[[mirror]]\nurl = "https://peer.example"\n')
    for domain in ("peer.example", "no-longer-followed.example"):
        busy.archive.state.mirror_error(domain).set("HTTP 502")
    result = busy.cli("status", "--check")
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        f"warning: {SITE} (pages) is paused for another 10 min, as the site asked: HTTP 429\\x1b[2J",
        "warning: mirror peer.example: HTTP 502",
    ]


def test_a_filtered_board_has_no_coverage(busy):
    busy.configure('[[watch]]\nboards = ["lain/*"]\ninclude = ["general"]\n')
    assert json.loads(busy.cli("status", "--json").stdout)["boards"][0]["coverage_hour"] is None


def test_no_archive_is_said_plainly_and_none_is_made(tmp_path):
    result = CliRunner().invoke(main, ["--archive", str(tmp_path / "none"), "status"])
    assert result.exit_code == 1 and "there is no archive" in result.stderr
    assert not (tmp_path / "none").exists()


def test_metrics_parse_whatever_a_board_is_called(busy):
    list_board(busy, 5, 'é"\\')
    families = text_string_to_metric_families(metrics.render(busy.archive, time.time()).decode())
    values = {(s.name, s.labels.get("board")): s.value for family in families for s in family.samples}
    assert values["chanvault_healthy", None] == values["chanvault_daemon_up", None] == 1
    assert values["chanvault_board_hour_coverage_ratio", "a"] == 0.75
    assert values["chanvault_posts", 'é"\\'] == 0
    assert ("chanvault_board_lag_seconds", 'é"\\') not in values
