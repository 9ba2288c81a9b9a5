"""How the cluster's index follows the archive. What it finds is tested beside SQLite, in the other tests of search."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner

from chanvault.cli import main
from chanvault.demo import Site as SimulatedSite
from chanvault.demo import YotsubaApi
from chanvault.demo.daemon import Daemon, watch, write_config
from chanvault.demo.server import Server
from config import ConfigError, load
from storage.database import Archive
from storage.read import PostSearch, post_search
from storage.search import parse_query, update_cluster
from storage.search.opensearch import connect, progress, sending, start_again
from storage.search.opensearch.cluster import PASSWORD, USER
from tests.crawler.mirrors.support import T0, Site, post
from tests.opensearch import Gateway
from tests.seaweed import free_ports
from tests.support.watching import holds_board, post_on

LOGIN = "reader:p\u00e4ss:\u6f22"


def site_on(url, folder, more_settings=""):
    site = Site(folder, "a.example")
    site.file.write_text(f'{site.file.read_text()}\n[search]\nopensearch = ["{url}"]\n{more_settings}')
    site.config = load(site.file)
    return site


@pytest.fixture
def site(opensearch, tmp_path):
    return site_on(opensearch.url, tmp_path / "site")


def update(site):
    with site.open() as archive:
        return update_cluster(archive)


def found(site, query):
    """The numbers of the posts, and whether SQLite had to answer."""
    result = site.run("search", "--json", query)
    return [json.loads(line)["number"] for line in result.stdout.splitlines()], post_search.FELL_BACK in result.stderr


def status(site):
    return json.loads(site.run("status", "--json").stdout)


def index_of(site):
    return status(site)["search_cluster"]["index"]


def warnings(site):
    return " ".join(warning["message"] for warning in status(site)["warnings"])


def test_the_daemon_captures_through_an_outage_and_the_cluster_catches_up(opensearch, tmp_path):
    board = SimulatedSite("a")
    board.start("a", time.time() - 60, "Hello")
    with Server(YotsubaApi(board)) as server:
        file = write_config(tmp_path, server, f'{watch("a")}[search]\nopensearch = ["{opensearch.url}"]')
        site = SimpleNamespace(run=lambda *arguments: CliRunner().invoke(main, ["--config", str(file), *arguments]))

        def has_caught_up():
            cluster = holds_board(file, board, "a") and status(site)["search_cluster"]
            return cluster and cluster["in_use"] and not cluster["behind"]

        with Daemon(file) as daemon:
            daemon.wait_for(has_caught_up)
            opensearch.stop()
            try:
                for _ in range(3):
                    post_on(server, "a")
                daemon.wait_for(lambda: holds_board(file, board, "a") and "3 posts behind" in warnings(site))
                assert found(site, "another") == ([4, 3, 2], True)
            finally:
                opensearch.start()
            daemon.wait_for(has_caught_up)
            assert (found(site, "another OR hello"), "OpenSearch" in warnings(site)) == (([4, 3, 2, 1], False), False)
            assert opensearch.web.get(f"/{index_of(site)}/_count").json()["count"] == 4
    assert (daemon.log.count("OpenSearch cannot be used"), "Traceback" in daemon.log) == (1, False)


@pytest.mark.parametrize(
    "command",
    [
        ("search", "--count", "fox"),
        ("search", "--json", "fox thread:1"),
        ("stats", "--json", "fox"),
        ("export", "--query", "fox"),
    ],
)
def test_a_command_asks_the_cluster_and_prints_what_it_would_without_one(site, opensearch, command):
    site.see(post(1, "fox"), post(2, "wolf"), post(3, "fox", time=T0 + 200_000), post(4, "fox"))
    update(site)
    site.run("hide", "lain/a/4")
    with_cluster = site.run(*command)
    assert (with_cluster.exit_code, opensearch.searches_of(index_of(site)) > 0) == (0, True)
    site.configure()
    assert with_cluster.stdout == site.run(*command).stdout


def test_an_alert_asks_the_cluster_about_the_new_posts_that_it_has(site, opensearch):
    site.see(post(1, "fox"), post(2, "fox"), post(3, "wolf"))
    update(site)
    site.see(post(1, "fox"), post(2, "fox"), post(3, "wolf"), post(4, "fox"))
    with site.open() as archive:
        search = PostSearch(archive, parse_query("fox"), stored=range(2, 5))
        assert ([hit.post_id for hit in search.hits()], search.fell_back) == ([4, 2], False)
    assert opensearch.searches_of(index_of(site)) == 1


def test_a_lagging_index_gives_the_same_answers_until_sqlite_takes_over(site, monkeypatch):
    site.see(post(1, "fox"), post(2, "fox"), post(3, "fox"))
    assert found(site, "fox") == ([3, 2, 1], True)
    update(site)
    site.see(post(1, "fox"), post(2, "wolf"), post(3, "fox"), post(4, "fox"))
    assert site.run("hide", "lain/a/3").exit_code == 0
    assert (found(site, "fox"), site.run("search", "--count", "fox").stdout) == (([4, 1], False), "2\n")
    monkeypatch.setattr(progress, "MOST_UNSENT", 1)
    assert (found(site, "fox"), "behind" in warnings(site)) == (([4, 1], True), True)


def test_a_removal_is_erased_from_the_clusters_files(site, opensearch):
    site.see(post(1), post(2, "zqxjkvwpyf"))
    update(site)
    assert opensearch.holds("qxjkvwpyf")
    site.remove("lain/a/2")
    assert found(site, "zqxjkvwpyf") == ([], False)
    end = time.monotonic() + 150  # the cluster keeps a deleted post until its next check of the replicas
    while "OpenSearch" in warnings(site) and time.monotonic() < end:
        time.sleep(3)
        site.see(post(1, f"edited at {time.time()}"))  # which must not keep the warning up for ever
        update(site)
    assert ("OpenSearch" in warnings(site), opensearch.holds("qxjkvwpyf")) == (False, False)


def test_verify_finds_a_lost_post_and_repair_builds_another_index(site, opensearch):
    site.see(post(1, "fox"), post(2, "fox"))
    update(site)
    first = index_of(site)
    assert site.run("verify").exit_code == 0
    opensearch.web.delete(f"/{first}/_doc/2?refresh=true").raise_for_status()
    assert "posts that the OpenSearch index lacks: 1" in site.run("verify").stdout
    assert (site.run("verify", "--repair").exit_code, site.run("verify").exit_code) == (0, 0)
    assert (found(site, "fox"), opensearch.web.head(f"/{first}").status_code) == (([2, 1], False), 404)


def test_searches_use_the_old_index_while_a_new_one_is_built(site, opensearch, monkeypatch):
    posts = [post(number, "fox") for number in range(1, 8)]
    site.see(*posts)
    update(site)
    first, seen, send_batch = index_of(site), [], sending._send_batch

    def send_and_search(*arguments):
        has_more = send_batch(*arguments)
        seen.append((index_of(site) == first, found(site, "fox")))
        if len(seen) == 1:
            site.see(*posts[:1], post(2, "wolf"), *posts[2:], post(8, "fox"))
        return has_more

    monkeypatch.setattr(sending, "BATCH", 3)
    monkeypatch.setattr(sending, "_send_batch", send_and_search)
    with site.open() as archive:
        start_again(archive)
    assert status(site)["search_cluster"]["left_to_rebuild"] == 7
    assert update(site) is None
    before, after = ([7, 6, 5, 4, 3, 2, 1], False), ([8, 7, 6, 5, 4, 3, 1], False)
    assert seen == [(True, before), (True, after), (False, after), (False, after)]
    assert (site.run("verify").exit_code, opensearch.web.head(f"/{first}").status_code) == (0, 404)


def test_new_numbers_of_shards_and_replicas_are_applied(site, opensearch):
    site.see(post(1, "fox"))
    update(site)
    site.file.write_text(f"{site.file.read_text()}shards = 2\nreplicas = 1\n")
    assert "made with shards = 1, and not 2" in site.run("verify").stdout
    assert (site.run("verify", "--repair").exit_code, found(site, "fox")) == (0, ([1], False))
    cluster = connect(site.config.search)
    assert cluster.layout(index_of(site)) == (2, 1)
    update(site)  # with the former settings
    assert cluster.layout(index_of(site)) == (2, 0)


def test_an_index_that_the_cluster_made_up_for_a_late_write_is_replaced(site, opensearch):
    site.see(post(1, "fox"), post(2, "fox"))
    update(site)
    opensearch.web.delete(f"/{(first := index_of(site))}").raise_for_status()
    opensearch.web.put(f"/{first}/_doc/2", json={"id": 2, "key": 2, "words": "fox"}).raise_for_status()
    assert (update(site), found(site, "fox")) == (None, ([2, 1], False))
    assert opensearch.web.head(f"/{first}").status_code == 404


def site_behind(gateway, folder, monkeypatch, login=LOGIN, ca_file="ca.pem"):
    for name, value in zip((USER, PASSWORD), login.split(":", 1), strict=True):
        monkeypatch.setenv(name, value)
    site = site_on(gateway.url, folder, f'ca_file = "{ca_file}"\n' if ca_file else "")
    site.see(post(1, "fox"))
    return site


def test_it_works_over_tls_with_a_login(opensearch, tmp_path, monkeypatch):
    def passed_on(method, path, body, type):
        return opensearch.web.request(method, path, content=body, headers={"Content-Type": type})

    with Gateway(passed_on, LOGIN, tmp_path / "ca.pem") as gateway:
        site = site_behind(gateway, tmp_path, monkeypatch)
        assert (update(site), found(site, "fox"), site.run("verify").exit_code) == (None, ([1], False), 0)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"ca_file": None}, "its certificate is not trusted"),
        ({"ca_file": "lost.pem"}, "lost.pem, is missing"),
        ({"login": ":"}, f"it answers 401: set {USER}"),
        ({"login": "reader:guess"}, "it refused the login"),
        ({}, "does not answer as OpenSearch does"),
    ],
)
def test_a_wrong_certificate_login_or_address_is_named(tmp_path, monkeypatch, wrong, message):
    with Gateway(lambda *request: httpx.Response(200, html="Welcome"), LOGIN, tmp_path / "ca.pem") as gateway:
        site = site_behind(gateway, tmp_path, monkeypatch, **wrong)
        assert message in update(site)
        assert (found(site, "fox"), message in warnings(site)) == (([1], True), True)


def test_a_copy_of_the_archive_gets_an_index_of_its_own_and_so_does_one_that_lost_it(site, opensearch, tmp_path):
    site.see(post(1, "fox"))
    update(site)
    first = index_of(site)
    with Archive.write(replace(site.config, path=shutil.copytree(site.config.path, tmp_path / "copy"))) as copy:
        update_cluster(copy)
        assert progress.own_index(copy).name != first
    opensearch.web.delete(f"/{first}").raise_for_status()
    assert found(site, "fox") == ([1], True)
    assert (update(site), found(site, "fox")) == (None, ([1], False))


def test_with_no_cluster_to_reach_every_command_still_works(tmp_path):
    source = Site(tmp_path / "source", "b.example")
    source.see(post(1, "fox"), post(2, "fox"))
    site = site_on(f"http://127.0.0.1:{free_ports(1)[0]}", tmp_path / "site")
    (file := tmp_path / "posts.jsonl").write_text(source.run("export").stdout)
    imported = site.run("import", str(file))
    assert (imported.exit_code, "OpenSearch cannot be used" in imported.stderr) == (0, True)
    assert (found(site, "fox"), "2 posts behind" in warnings(site)) == (([2, 1], True), True)
    checked = site.run("verify")
    assert (checked.exit_code, "could not be checked" in checked.stdout) == (1, True)


def test_the_daemon_tries_the_cluster_by_itself_and_outlives_its_failure(tmp_path):
    site = site_on(f"http://127.0.0.1:{free_ports(1)[0]}", tmp_path)
    command = [sys.executable, "-m", "chanvault", "--config", site.file, "run", "--wait"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon, Archive.read(site.config) as archive:
        end = time.monotonic() + 120
        while not archive.state.cluster_error.get() and daemon.poll() is None and time.monotonic() < end:
            time.sleep(0.1)
        error, exit_status = archive.state.cluster_error.get(), daemon.poll()
        daemon.terminate()
    assert ("no answer" in error, exit_status) == (True, None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('opensearch = ["https://me:secret@search.example"]', "not in a URL"),
        ('opensearch = ["search.example"]', "needs a scheme"),
        ('index_prefix = "*"', "small letters"),
        ("shards = 0", "from 1 to"),
    ],
)
def test_bad_settings_are_refused(tmp_path, line, message):
    (file := tmp_path / "chanvault.toml").write_text(f"[search]\n{line}")
    with pytest.raises(ConfigError, match=message) as refusal:
        load(file)
    assert "secret" not in str(refusal.value)
