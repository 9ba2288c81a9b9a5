import csv
import json
import os
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest

from chanvault.demo import Response
from chanvault.demo.daemon import PATIENCE, held_threads, write_config
from chanvault.demo.server import Delivery
from config import load
from storage import lock
from tests.support.watching import holds_board

PROJECT = Path(__file__).parents[2]
SCRAPY = [sys.executable, "-m", "scrapy"]
OWN = "tests.e2e.scrapy_project"


@pytest.fixture
def crawl(tmp_path, server):
    """Starts `scrapy crawl`, in the user's project unless `project` is None. Other keywords are settings."""

    def crawl(*arguments, spider="yotsuba", target="demo/a demo/b", rate=50, project=OWN, **settings):
        config_file = write_config(tmp_path, server, rate=rate)
        command = [*SCRAPY, "crawl", spider, "-a", f"target={target}", "-a", f"config={config_file}", *arguments]
        command += [f"--set={name}={value}" for name, value in {"FOLDER": tmp_path, **settings}.items()]
        env = os.environ | ({"SCRAPY_SETTINGS_MODULE": project} if project else {})
        return subprocess.Popen(command, cwd=PROJECT, env=env, stderr=subprocess.PIPE, text=True)

    return crawl


def finish(process, status=0):
    """Returns the log."""
    with process:
        try:
            log = process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()
    assert process.returncode == status, log
    return log


def read_stats(folder):
    return json.loads((folder / "stats.json").read_text())


def test_list_shows_each_engine():
    result = subprocess.run([*SCRAPY, "list"], cwd=PROJECT, capture_output=True, text=True, timeout=PATIENCE)
    engines = ["foolfuuka", "jschan", "lynxchan", "makaba", "tinyboard", "tinyib", "vichan", "yotsuba"]
    assert result.stdout.split() == engines


def test_crawl_archives_its_target_and_exports_the_whole_record(tmp_path, site, server, crawl):
    log = finish(crawl("-o", tmp_path / "items.jsonl", target="demo/a", project=None, USER_AGENT="mine/1"))
    assert holds_board(tmp_path / "chanvault.toml", site, "a") and not server.visits("/b/")
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert items == held_threads(tmp_path / "chanvault.toml")
    assert len(items[0]["posts"]) == 9 and items[0]["posts"][0]["files"][0]["thumb_sha256"]
    assert all(visit.headers["User-Agent"].startswith("mine/1 chanvault/") for visit in server.visits())
    assert "'item_scraped_count': 1" in log and "WARNING" not in log


def test_pipelines_get_committed_threads_and_the_stats_add_up(tmp_path, server, crawl):
    finish(crawl("-O", tmp_path / "items.json", "--logfile", tmp_path / "log", DROP="chan:demo/b/1"))
    [item] = json.loads((tmp_path / "items.json").read_text())
    assert (item["uri"].partition("?")[0], item["committed"]) == ("chan:demo/a/1", 9)
    stats = read_stats(tmp_path)
    assert (stats["item_scraped_count"], stats["item_dropped_count"], stats["finish_reason"]) == (1, 1, "finished")
    assert (stats["downloader/request_count"], stats["archive/new_posts"]) == (len(server.visits()), 18)
    assert "18 new posts" in (tmp_path / "log").read_text()


def test_a_callback_yields_its_own_items_but_no_requests_and_its_mistakes_cost_no_posts(tmp_path, site, server, crawl):
    log = finish(crawl("-a", f"home={server.url}", "-o", tmp_path / "posts.csv", spider="posts"), status=1)
    rows = list(csv.DictReader((tmp_path / "posts.csv").read_text().splitlines()))
    assert sorted(int(row["number"]) for row in rows) == list(range(1, 10))
    assert {(row["text"], row["files"]) for row in rows} == {("'=1+1", "[]")}
    assert "refused a request" in log and not server.visits("unplanned")
    assert "a mistake in the callback" in log and holds_board(tmp_path / "chanvault.toml", site, "b")


def test_no_setting_or_middleware_breaks_the_rate_limit(server, crawl):
    def refusals():
        yield Response(302, {"Location": "/a/catalog.json"}, b"")
        yield Response(429, {"Retry-After": "1"}, b"")

    answers = refusals()
    server.override = lambda path, honest: next(answers, None) if "catalog" in path else None
    middlewares = {
        f"{OWN}.RetryAtOnce": 500,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
        "crawler.http.middlewares.PlannedOnly": None,
    }
    settings = {"DOWNLOAD_DELAY": 0, "REDIRECT_ENABLED": 1, "DOWNLOADER_MIDDLEWARES": json.dumps(middlewares)}
    log = finish(crawl(target="demo/a", rate=5, **settings))
    pages = [visit for visit in server.visits("/a/") if visit.path.endswith(".json")]
    gaps = [later.time - earlier.time for earlier, later in pairwise(pages)]
    assert [visit.status for visit in pages] == [302, 429, 200, 200]
    assert min(gaps) > 0.18 and gaps[1] >= 1
    assert "REDIRECT_ENABLED is ignored" in log


def test_a_closespider_limit_ends_the_crawl_even_while_a_pipeline_is_busy(tmp_path, site, server, crawl):
    for _ in range(20):
        site.start("a", time.time() - 60, "short")
    settings = {"CLOSESPIDER_ITEMCOUNT": 2, "CONCURRENT_ITEMS": 3, "PIPELINE_SECONDS": 0.3}
    log = finish(crawl("-O", tmp_path / "items.json", rate=10, **settings))
    assert 2 <= len(json.loads((tmp_path / "items.json").read_text())) <= 5
    assert read_stats(tmp_path)["finish_reason"] == "closespider_itemcount" and "Traceback" not in log


def test_a_stop_signal_leaves_a_whole_feed(tmp_path, site, server, crawl):
    site.start("a", time.time() - 60, "short")
    server.override = lambda path, honest: Delivery(honest, delay=PATIENCE) if "/thread/" in path else None
    process = crawl("-O", tmp_path / "items.json", target="demo/a")
    deadline = time.monotonic() + PATIENCE
    while not (tmp_path / "items.json").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert "stopped early" in finish(process, status=1)
    assert [item["posts"][0]["number"] for item in json.loads((tmp_path / "items.json").read_text())] == [10]


def test_a_feed_that_cannot_be_written_fails_the_command(tmp_path, site, crawl):
    (tmp_path / "folder.jsonl").mkdir()
    assert "folder.jsonl" in finish(crawl("-o", tmp_path / "folder.jsonl", target="demo/a"), status=1)
    assert holds_board(tmp_path / "chanvault.toml", site, "a")


def test_a_crawl_that_wants_items_is_not_handed_to_the_daemon(tmp_path, server, crawl):
    with lock.crawling(load(write_config(tmp_path, server), None).path, "chanvault run"):
        assert "chanvault run" in finish(crawl("-o", tmp_path / "items.jsonl", project=None), status=1)
