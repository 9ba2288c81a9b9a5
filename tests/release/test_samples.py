"""Archives that releases wrote must read as they did, and take more posts."""

import re

import pytest

from chanvault.demo.virtual import VirtualCrawl
from config import load
from crawler.http.messages import Response
from storage import lock
from storage.database import Archive
from tests.release.sample import HOME, SAMPLES, Sample, as_far_as, posts_of

NAMES = sorted(folder.name for folder in SAMPLES.glob("format_*"))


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
        assert VirtualCrawl(archive, answer, later["now"]).scrape(full=True) == []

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
