"""How the cluster's index follows the archive. What it finds is tested beside SQLite, in the other tests of search."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from config import ConfigError, load
from storage.database import Archive
from storage.read import post_search
from storage.search import update_cluster
from storage.search.opensearch import progress
from tests.crawler.mirrors.support import Site, post
from tests.seaweed import free_ports


def site_on(url, folder):
    site = Site(folder, "a.example")
    site.file.write_text(f'{site.file.read_text()}\n[search]\nopensearch = ["{url}"]\n')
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


def warnings(site):
    return " ".join(warning["message"] for warning in status(site)["warnings"])


def test_capture_goes_on_through_an_outage_and_the_cluster_catches_up(site, opensearch):
    site.see(post(1, "fox"), post(2, "fox"))
    assert (update(site), found(site, "fox")) == (None, ([2, 1], False))
    opensearch.stop()
    try:
        site.see(post(1, "fox"), post(2, "wolf"), post(3, "fox"))
        assert "cannot be used" in update(site)
        assert found(site, "fox") == ([3, 1], True)
        assert (status(site)["search_cluster"]["behind"], "OpenSearch" in warnings(site)) == (2, True)
    finally:
        opensearch.start()
    assert update(site) is None
    assert (found(site, "fox"), found(site, "wolf")) == (([3, 1], False), ([2], False))
    cluster = status(site)["search_cluster"]
    assert (cluster["behind"], cluster["in_use"], "OpenSearch" in warnings(site)) == (0, True, False)
    assert opensearch.web.get(f"/{cluster['index']}/_count").json()["count"] == 3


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
        update(site)
    assert ("OpenSearch" in warnings(site), opensearch.holds("qxjkvwpyf")) == (False, False)


def test_verify_finds_a_lost_post_and_repair_builds_another_index(site, opensearch):
    site.see(post(1, "fox"), post(2, "fox"))
    update(site)
    first = status(site)["search_cluster"]["index"]
    assert site.run("verify").exit_code == 0
    opensearch.web.delete(f"/{first}/_doc/2?refresh=true").raise_for_status()
    assert "posts that the OpenSearch index lacks: 1" in site.run("verify").stdout
    assert (site.run("verify", "--repair").exit_code, site.run("verify").exit_code) == (0, 0)
    assert (found(site, "fox"), opensearch.web.head(f"/{first}").status_code) == (([2, 1], False), 404)


def test_a_copy_of_the_archive_gets_an_index_of_its_own_and_so_does_one_that_lost_it(site, opensearch, tmp_path):
    site.see(post(1, "fox"))
    update(site)
    first = status(site)["search_cluster"]["index"]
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
    assert ("ConnectionError" in error, exit_status) == (True, None)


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
