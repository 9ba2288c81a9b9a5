"""Today's code against the real version 1.0, and against what that writes."""

import json
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest

from chanvault.demo import Site
from chanvault.demo.daemon import PATIENCE
from chanvault.demo.server import Server
from config import load
from tests.release.sample import Sample, as_far_as, posts_of
from tests.release.surface import PINNED, pinned
from tests.release.version_1_0 import COMMIT, NEW, OLD, Installation, linked_addresses, written_by_1_0
from tests.support.tinyboard import TinyboardApi

QUERIES = ["cranes", "crane*", '"jam first"', "東京", "sheets -rain", "is:deleted", "is:op board:tea/b"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Only 1.0 ever opens this one."""
    if not OLD[0]:
        pytest.skip("RELEASE_1_0 does not name the program of chanvault 1.0")
    with written_by_1_0(tmp_path_factory.mktemp("1.0")) as installation:
        assert installation.run(OLD, "--version").split()[-1] == "1.0.0"
        assert Sample(installation.folder).format() == 1
        yield installation


@pytest.fixture(scope="module")
def records(original):
    return original.records(OLD)


@pytest.fixture
def home(original, tmp_path):
    return original.copy(tmp_path / "home")


@pytest.fixture
def empty(original, tmp_path):
    return Installation(tmp_path / "empty", original.server, "other.example")


def texts(records):
    return {post["text"] for post in posts_of(records)}


def unstored_files(records):
    return [file for post in posts_of(records) for file in post["files"] if not (file["stored"] or file["removed"])]


def from_history(path):
    """Return a file of version 1.0."""
    try:
        command = ["git", "-C", Path(__file__).parent, "show", f"{COMMIT}:{path}"]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("the project's git history is not here")


def test_no_line_of_its_surface_has_been_unpinned():
    released = set(from_history(f"tests/release/{PINNED.name}").splitlines())
    assert released and sorted(released - pinned()) == []


@pytest.mark.parametrize("page", ["adding-a-site", "citations", "configuration", "labels", "mirrors", "scaling-out"])
def test_the_configs_in_its_manual_load(page, tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", from_history(f"docs/{page}.md"), re.DOTALL)
    assert examples
    for example in examples:
        (tmp_path / "chanvault.toml").write_text(example, encoding="utf-8")
        load(tmp_path / "chanvault.toml")


def test_its_example_config_loads_with_every_setting(empty):
    empty.file.unlink()
    empty.run(OLD, "init")
    empty.file.write_text(re.sub(r"(?m)^#(?=\S)", "", empty.file.read_text()))
    config = load(empty.file)
    assert (len(config.watches), len(config.mirrors), config.authority) == (3, 1, "archive.example,2026-12-25")
    assert config.s3 and "lain" in config.registry


def test_its_archive_holds_one_of_everything(original, records):
    for field in ("moves", "labels", "mirrored_from"):
        assert any(record.get(field) for record in records.values()), field
    for field in ("deleted", "revisions", "removed"):
        assert any(post.get(field) for post in posts_of(records)), field
    with Sample(original.folder).connect() as database:
        for table in ("removals", "blocked_hashes", "mirrored_labels", "media_jobs"):
            assert database.execute(f"SELECT 1 FROM {table}").fetchall(), table


def test_its_archive_opens_whole(home, records):
    sample = Sample(home.folder)
    found = sample.records()
    assert found.keys() == records.keys() and as_far_as(records, found) == records
    assert {row["kind"] for row in sample.lines("removals", "--json")} == {"post", "thread", "file"}
    assert (sample.run("verify").exit_code, sample.format()) == (0, 2)
    assert "newer chanvault" in home.run(OLD, "status", status=1)


def test_its_archive_is_searched(original, home):
    lines = {query: original.run(OLD, "search", "--json", query).splitlines() for query in QUERIES}
    expected = {query: sorted(json.loads(line)["uri"] for line in found) for query, found in lines.items()}
    sample = Sample(home.folder)
    assert {query: sample.search(query) for query in QUERIES} == expected
    assert sample.run("verify", "--repair").exit_code == 0  # which rebuilds the index
    assert {query: sample.search(query) for query in QUERIES} == expected
    assert sample.search("doxxed") == []


def test_its_archive_is_crawled_into(home, records):
    site = home.server.api.site
    site.reply(site.boards["a"].threads[1], time.time(), "Written after the upgrade", pictures=[6])
    home.run(NEW, "scrape")
    sample = Sample(home.folder)
    found = sample.records()
    assert texts(found) >= {*texts(records), "Written after the upgrade"}
    assert len(unstored_files(records)) == 1 and unstored_files(found) == []
    assert sample.search("doxxed") == [] and sample.run("verify").exit_code == 0


@pytest.mark.parametrize(("kind", "options"), [("jsonl", []), ("asagi", ["--supplier", "tea"])])
def test_its_exports_import_as_they_did(original, empty, tmp_path, kind, options):
    def summary(records):
        fields = ("message_id", "text", "name", "deleted")
        return {(*map(post.get, fields), *(file["md5"] for file in post["files"])) for post in posts_of(records)}

    original.run(OLD, "export", "--format", kind, "--output", tmp_path / "export")
    by_1_0 = empty.copy(tmp_path / "by 1.0")
    by_1_0.run(OLD, "import", tmp_path / "export", *options)
    empty.run(NEW, "import", tmp_path / "export", *options)
    found = Sample(empty.folder).records()
    assert summary(found) == summary(by_1_0.records(OLD)) and "Folded 612 cranes" in texts(found)


def test_its_addresses_and_tags_resolve(original, home, records):
    ours = [each for each in (*records.values(), *posts_of(records)) if original.domain in each["tag"]]
    with original.serving(OLD) as url, httpx.Client(base_url=url) as web:
        tags = (path + quote(each["tag"]) for each in ours for path in ("/r/", "/.well-known/webfinger?resource="))
        expected = linked_addresses(url) | {path: web.get(path).status_code for path in tags}
    assert len(expected) > 50 and {200, 410} <= {*expected.values()}
    with home.serving(NEW) as url, httpx.Client(base_url=url) as web:
        assert {path: web.get(path).status_code for path in expected} == expected
    sample, shown = Sample(home.folder), [each for each in ours if each.get("text")]
    assert [sample.resolve(post["tag"]) for post in shown] == [[0, post["uri"]] for post in shown]


def test_its_static_site_is_brought_up_to_date_in_place(home, tmp_path):
    site = tmp_path / "site"
    home.run(OLD, "export", "--format", "html", "--output", site)
    pages = {page.relative_to(site).as_posix() for page in site.rglob("*.html")}
    assert pages and pages <= set(Sample(home.folder).site_files(site))


@pytest.mark.parametrize(("source", "follower"), [(OLD, NEW), (NEW, OLD)], ids=["from 1.0", "to 1.0"])
def test_mirrors_work_between_the_versions(home, empty, records, source, follower):
    def held(records):
        ours = (post for post in posts_of(records) if home.domain in post["tag"])
        return {post["tag"]: (post["text"], post["deleted"], [f["sha256"] for f in post["files"]]) for post in ours}

    [later_removed] = (post["uri"] for post in posts_of(records) if post["text"] == "Buy my paper")
    with home.serving(source) as url:
        empty.mirror(follower, home, url)
        assert held(empty.records(follower)) == held(records)
        home.run(source, "remove", "--yes", later_removed)
        empty.mirror(follower, home, url)
    copies = empty.records(follower)
    assert held(copies) == held(home.records(source)) and "Buy my paper" not in texts(copies)
    assert len(unstored_files(copies)) == 1  # the one that the source has yet to fetch
    empty.run(follower, "verify")


def test_a_mirror_goes_on_after_it_is_upgraded(home, empty, records):
    [advert] = (post["uri"] for post in posts_of(records) if post["text"] == "Buy my paper")
    with home.serving(OLD) as url:
        empty.mirror(OLD, home, url)
        before = empty.records(OLD)
        home.run(OLD, "remove", "--yes", advert)
        empty.mirror(NEW, home, url)
    after = Sample(empty.folder).records()
    assert after.keys() == before.keys() and texts(before) - texts(after) == {"Buy my paper"}


def test_its_mirror_reports_a_new_engine_goes_on_and_catches_up_when_upgraded(home, empty):
    site = Site("a", keep_truth=False)
    site.start("a", time.time() - 60, "From a new engine")
    with Server(TinyboardApi(site)) as server:
        home.configure(f'[suppliers.cake]\nengine = "tinyboard"\nurl = "{server.url}"\nrequests_per_second = 200\n')
        home.run(NEW, "scrape", "cake/a", "--media", "none")
    home.file.write_text(home.file.read_text().replace('["tea/*"]', '["tea/*", "cake/*"]'))
    assert Sample(home.folder).run("label", "add", "later in the feed", "tea/b/2").exit_code == 0  # "Jam first?"
    with home.serving(NEW) as url:
        assert re.search("refused 'chan:cake/a/1.*tinyboard", empty.mirror(OLD, home, url, status=1))
        taken = texts(empty.records(OLD))
        assert "Jam first?" in taken
        empty.mirror(NEW, home, url)
    assert texts(Sample(empty.folder).records()) - taken == {"From a new engine"}


def test_its_running_daemon_is_left_alone_and_read(home):
    def wait_for(url, query):
        deadline = time.monotonic() + PATIENCE
        while not httpx.get(f"{url}/search.json", params={"q": query}).json()["total"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    site, sample = home.server.api.site, Sample(home.folder)
    with home.start(OLD, "run") as daemon:
        daemon.stderr.readline()
        with home.serving(NEW) as url:
            with home.server.lock:
                site.start("b", time.time(), "Posted beside the old daemon")
            wait_for(url, "beside")
            assert len(sample.search("beside")) == 1
            assert sample.lines("status", "--json")[0]["daemon"]["state"] == "running"
            for command in (["run"], ["scrape", "tea/a"], ["hide", "tea/a/1"]):
                assert "it is being crawled by chanvault run" in home.run(NEW, *command, status=1)
            assert (daemon.poll(), sample.format()) == (None, 1)
            daemon.terminate()
            daemon.wait(PATIENCE)
            assert (sample.run("label", "add", "upgraded", "tea/a/1").exit_code, sample.format()) == (0, 2)
            wait_for(url, "label:upgraded")


def test_it_opens_a_backup_that_is_made_before_the_upgrade(home, records, tmp_path):
    home.run(NEW, "backup", tmp_path / "backup")
    home.run(OLD, "--archive", tmp_path / "backup", "verify")
    exported = home.run(OLD, "--archive", tmp_path / "backup", "export")
    assert {record["uri"]: record for record in map(json.loads, exported.splitlines())} == records
