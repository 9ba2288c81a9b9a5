"""Archives that releases wrote must read as they did, and take more posts."""

import re

import pytest

from chanvault.demo.virtual import VirtualCrawl
from config import load
from crawler.http.messages import Response
from publish.alerts import Alerter
from storage import lock
from storage.database import Archive
from tests.release.sample import HOME, SAMPLES, Sample, as_far_as, posts_of
from tests.support.hook import Hook

NAMES = sorted(folder.name for folder in SAMPLES.glob("format_*"))
LOST_PICTURE = "tea/d/1#2"  # in the sample of format 2; the site never had it


@pytest.fixture(params=NAMES)
def sample(request, tmp_path):
    return Sample.copy(request.param, tmp_path / "sample")


@pytest.fixture(scope="module", params=[*NAMES, "format_1 not upgraded"])
def shared(request, tmp_path_factory):
    """A copy that the tests only read."""
    name, _, as_it_is = request.param.partition(" ")
    sample = Sample.copy(name, tmp_path_factory.mktemp("shared") / "sample")
    if as_it_is:
        with lock.crawling(sample.config.path, lock.DAEMON):
            yield sample
        assert sample.format() == 1
    else:
        Archive.write(sample.config).close()
        yield sample


@pytest.fixture
def expected(shared):
    return shared.load("expected.json")


def test_it_holds_one_of_everything(expected):
    threads, posts = expected["records"].values(), posts_of(expected["records"])
    assert {thread["state"] for thread in threads} >= {"live", "deleted", "gone", "merged", "removed"}
    for field in ("moves", "labels", "tag", "mirrored_from"):
        assert any(thread.get(field) for thread in threads), field
    for field in ("deleted", "revisions", "removed", "quotes", "stops"):
        assert any(post.get(field) for post in posts), field
    for field in ("stored", "removed"):
        assert any(file[field] for post in posts for file in post["files"]), field


def test_its_records_are_as_they_were(shared, expected):
    records = shared.records()
    assert records.keys() == expected["records"].keys()
    assert as_far_as(expected["records"], records) == expected["records"]
    assert as_far_as(expected["labels"], shared.lines("label", "list", "--json")) == expected["labels"]


def test_it_is_sound(shared):
    result = shared.run("verify")
    assert (result.exit_code, result.stdout) == (0, "")


def test_searches_find_the_same(shared, expected):
    assert {query: shared.search(query) for query in expected["searches"]} == expected["searches"]


def test_names_lead_to_the_same(shared, expected):
    assert {name: shared.resolve(name) for name in expected["names"]} == expected["names"]


def test_its_addresses_still_answer(shared, expected, tmp_path):
    assert shared.statuses(expected["statuses"]) == expected["statuses"]
    assert set(expected["site_files"]) - set(shared.site_files(tmp_path / "site")) == set()


def test_monitoring_keeps_its_names(shared, expected):
    assert set(expected["monitoring_names"]) - set(shared.monitoring_names()) == set()


def test_once_opened_it_has_the_schema_of_a_new_archive(sample, tmp_path):
    """Fails if a released script in storage/ is edited, where a migration should have been added."""

    def schema(config):
        with Archive.write(config) as archive:
            rows = archive.all("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'")
        return {name: " ".join(re.sub("--.*", "", sql).split()) for name, sql in rows}

    assert schema(sample.config) == schema(load(sample.file, tmp_path / "new"))


def test_the_crawl_goes_on(sample):
    expected, later = sample.load("expected.json"), sample.load("later.json")

    def answer(url, headers, now):
        page = later["pages"].get(url.removeprefix(HOME))
        return Response(url, 200, page.encode()) if page else Response(url, 404)

    with Archive.write(sample.config) as archive:
        problems = VirtualCrawl(archive, answer, later["now"]).scrape(full=True)
    assert [problem for problem in problems if LOST_PICTURE not in problem] == []

    def summary(records):
        return {
            (
                post["uri"],
                post["text"],
                post["deleted"],
                len(post["revisions"]),
                sum(f["stored"] for f in post["files"]),
            )
            for post in posts_of(records)
        }

    records = sample.records()
    before, after = summary(expected["records"]), summary(records)
    assert [text for _, text, *_ in before - after] == ["東京の折り紙"]
    assert {(text, deleted) for _, text, deleted, *_ in after - before} == {
        ("東京の折り紙", True),
        (">>1\nWritten after the upgrade", False),
        ("Started after the upgrade", False),
    }
    assert len(posts_of(records)) == len(posts_of(expected["records"])) + 2
    assert all(records[uri]["state"] == record["state"] for uri, record in expected["records"].items())
    assert (len(sample.search("upgrade")), sample.search("doxxed")) == (2, [])
    assert sample.run("verify").exit_code == 0


@pytest.fixture(params=NAMES[1:])
def since_format_2(request, tmp_path):
    return Sample.copy(request.param, tmp_path / "sample")


def test_it_has_rows_in_the_tables_that_format_2_added(since_format_2):
    tables = """watches dropped_threads watch_periods hidden_places hidden_hashes withheld_posts withheld_threads
        restorations takedown_log pruned_files losses alert_baselines new_posts alert_events alert_destinations
        thread_starts picked_posts media_bytes"""
    with since_format_2.connect() as database:
        assert [name for name in tables.split() if not database.execute(f"SELECT 1 FROM {name}").fetchall()] == []


def test_its_watches_takedowns_and_counts_are_as_they_were(since_format_2):
    expected = since_format_2.load("expected.json")["commands"]
    assert as_far_as(expected, {command: since_format_2.lines(*command.split()) for command in expected}) == expected


def test_what_it_hides_can_be_shown_again(since_format_2):
    sample = since_format_2
    names = [row["name"] for row in sample.lines("removals", "--json") if row["action"] == "hidden"]
    assert sample.search("private") == []
    sample.run("unhide", *names)
    assert len(sample.search("private")) == 2
    assert sample.lines("export") == sample.lines("export", "--include-hidden")


def test_its_waiting_alerts_are_sent_once(since_format_2):
    with Hook() as hook:
        config = since_format_2.with_alert(hook.url)
        assert Alerter(config).run() == Alerter(config).run() == []
        assert (hook.count("a paper lamp"), hook.count("Another lamp")) == (1, 1)
