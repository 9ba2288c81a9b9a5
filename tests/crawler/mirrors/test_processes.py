"""Real `serve` and `scrape` processes on loopback."""

import subprocess
import threading
import time
from contextlib import ExitStack

import httpx
import orjson
import pytest

from chanvault.demo import Site, YotsubaApi
from chanvault.demo.daemon import CHANVAULT, PATIENCE
from chanvault.demo.server import Server
from publish.federation.feed import THREADS_PER_PAGE
from tests.crawler.mirrors.support import JSON, Relay, message_id, picture, post, sha256, tag

POST = tag("post", message_id(2))


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(site, *arguments):
            command = [*CHANVAULT, "--config", site.file, *arguments]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        yield start


def address(server):
    return server.stdout.readline().rstrip("/\n")


def finish(process):
    _, errors = process.communicate(timeout=PATIENCE)
    return process.returncode, errors


def test_a_chain_of_three(site, start):
    a, b, c, liar = site("a"), site("b"), site("c"), site("a")
    servers = [start(one, "serve", "--port", "0") for one in (a, b, c, liar)]
    at_a, at_b, at_c, at_liar = map(address, servers)
    b.follow(a, url=at_a)
    c.follow(b, url=at_b)
    a.see(post(1, file="cat"), post(2, "cited"), post(3, "forbidden", file="forbidden"))
    a.see(post(5, "private", file="private"), board="b")

    assert finish(start(b, "scrape"))[0] == 0
    assert c.pull() == (1, [])
    assert list(b.threads()) == ["chan:lain-a.example/a/1"]
    copy = httpx.get(f"{at_c}/r/{POST}", headers=JSON).json()
    assert (copy["post"]["uri"], copy["post"]["tag"]) == ("chan:lain-a.example-b.example/a/1#2", POST)
    assert sha256(picture("cat")) in c.blobs() and c.holds("forbidden")
    assert not b.holds("private") and not c.holds("private")

    a.remove("chan:lain/a/1#3")
    assert (b.pull()[1], c.pull()[1]) == ([], [])
    assert {httpx.get(f"{at}/r/{tag('post', message_id(3))}").status_code for at in (at_a, at_b, at_c)} == {410}
    assert not c.holds("forbidden")

    reader = site("reader").follow(a, url=at_a).follow(c, url=at_c)
    servers[0].kill()
    servers[0].wait()
    resolved = reader.run("resolve", POST)
    assert (resolved.exit_code, "not the original" in resolved.stderr) == (0, True)
    assert f"read at    {at_c}/r/{POST}" in resolved.stdout and "cited" in resolved.stdout
    assert "not the original" in httpx.get(f"{at_c}/r/{POST}").text

    liar.see(post(1), post(2, "forged"))
    liar.remove("chan:lain/a/1#1")
    before = c.threads()
    c.follow(liar, domain="liar.example", url=at_liar)
    status, errors = finish(start(c, "scrape"))
    assert (status, "refused" in errors) == (1, True)
    assert c.threads() == before


def test_a_pull_that_is_killed_half_way_resumes(site, start):
    a, total = site("a"), THREADS_PER_PAGE + 5
    with a.open():  # or each capture would write the log back as it closed
        for number in range(1, total + 1):
            a.see(post(number, file="cat" if number == 1 else None))
    at_a, half_way = address(start(a, "serve", "--port", "0")), threading.Event()
    killed = threading.Event()

    def stall_once(path, headers):
        if "cursor" in path and not half_way.is_set():
            half_way.set()
            killed.wait(PATIENCE)
            return None
        return httpx.get(at_a + path, headers=headers)

    relay = Relay(stall_once)
    a.cleanup.callback(relay.close)
    b = site("b").follow(a, url=relay.url)
    scrape = start(b, "scrape")
    assert half_way.wait(PATIENCE)
    scrape.kill()
    scrape.wait()
    killed.set()
    assert (len(b.threads()), b.blobs()) == (THREADS_PER_PAGE, set())

    assert b.pull() == (total - THREADS_PER_PAGE, [])
    assert (len(b.threads()), b.blobs()) == (total, a.blobs())
    assert relay.paths.count("/mirror/feed") == 1


def test_resolve_fetches_a_thread_that_the_archive_lacks(tmp_path):
    board = Site("a")
    board.start("a", time.time() - 60, "Hello")
    with Server(YotsubaApi(board)) as server:
        config = tmp_path / "chanvault.toml"
        config.write_text(f'[suppliers.sim]\nengine = "yotsuba"\nurl = "{server.url}"\nrequests_per_second = 50')
        command = [*CHANVAULT, "--config", config, "resolve", "chan:sim/a/1#1", "--json", "--fetch"]
        result = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True)
    assert orjson.loads(result.stdout)["post"]["text"].startswith("Hello")
