"""What a post links to, and its own page."""

import random
from dataclasses import replace
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from parsel import Selector
from starlette.testclient import TestClient

from config import ServeSettings
from publish.pages import Links, Pages
from publish.pages.plain_thread import plain_thread_page
from publish.server.app import create_app
from storage.federation import withdraw
from storage.read import ThreadLists, surroundings
from tests.publish import exhibit
from tests.publish.exhibit import ATTACK, ISSUER, START, message_id, page, wrote
from tests.storage.building import add_posts, add_thread, post_id


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with exhibit.build(tmp_path_factory.mktemp("archive")) as archive:
        yield archive


def read(archive, path, **settings):
    client = TestClient(create_app(replace(archive.config, serve=ServeSettings(**settings))))
    return Selector(client.get(path if path.startswith("/") else quote(f"/{path}")).text)


@pytest.mark.parametrize("long_thread", [0, 1000])
def test_a_page_made_from_a_posts_surroundings_is_that_made_from_its_thread(archive, monkeypatch, long_thread):
    monkeypatch.setattr(surroundings, "LONG_THREAD", long_thread)
    pages = Pages(Links.on_server(ThreadLists(archive)))
    for thread_id, id in archive.all("SELECT thread_id, id FROM posts"):
        whole = pages.of_thread(thread_id).post(pages.reader.post_names(id).message_id)
        assert pages.post(thread_id, id) == whole


def test_a_posts_page_does_no_more_work_in_a_longer_thread(tmp_path, monkeypatch):
    monkeypatch.setattr(surroundings, "LONG_THREAD", 10)
    steps = {}
    for size in (50, 500):
        with exhibit.new_archive(tmp_path / str(size)) as archive:
            thread = add_thread(archive, "lain/a", *(wrote(n, f"&gt;&gt;{n - 1}") for n in range(2, size)))
            id, ticks = post_id(archive, 5), []
            archive.connection.set_progress_handler(lambda ticks=ticks: ticks.append(1), 10)
            assert b"&gt;&gt;6<" in Pages(Links.on_server(ThreadLists(archive))).post(thread.id, id).content
            steps[size] = len(ticks)
    assert steps[500] < 1.2 * steps[50]


@pytest.mark.parametrize(
    ("contact", "field", "value"),
    [
        ("mailto:a@tea.example", "subject", "Report chan:lain/a/1#2"),
        ("https://t.example/?a=b", "post", "chan:lain/a/1#2"),
    ],
)
def test_each_post_can_be_reported(archive, contact, field, value):
    links = read(archive, page("thread", 1), contact=contact).css(".post .report::attr(href)").getall()
    assert len(links) == 8 and links[1].startswith(contact) and parse_qs(urlsplit(links[1]).query)[field] == [value]
    assert not read(archive, page("thread", 1)).css(".report")


@pytest.mark.parametrize(("link", "number"), [("a:has(.trip)", 2), ("a:has(.poster-id)", 4), (".same", 1)])
def test_a_tripcode_a_poster_id_and_a_file_lead_to_their_posts(archive, link, number):
    found = read(archive, read(archive, page("thread", 1)).css(link).attrib["href"])
    assert found.css(".post::attr(data-message-id)").getall() == [message_id(number)]


def test_a_tombstone_says_who_left_it(archive):
    withdraw(archive, f"tag:{ISSUER}:post/{message_id(52, 'm')}")
    assert "by other.example, the archive that it was mirrored from" in read(archive, page("msg", 52, "m")).get()
    for path in (page("msg", 61, "r"), page("thread", 60, "r"), page("thread", 58, "r")):
        assert "by this archive’s operator" in read(archive, path).get()


def test_the_quick_thread_page_is_that_made_from_records(archive):
    comments = [
        "",
        "&gt;&gt;301",
        "&gt;&gt;303 &gt;&gt;301 &gt;&gt;303",
        "&gt;&gt;2 &gt;&gt;302",
        "&gt;&gt;&gt;/q/320",
        "<b>&gt;&gt;330",
    ]
    extras = [{}, {"country_name": ATTACK}, {"sticky": 1}, {"ban_msg": ATTACK}, {"now": "x"}]
    fields = [
        {},
        {"name": ATTACK, "trip": ATTACK},
        {"poster_id": ATTACK, "country": "SE"},
        {"subject": "S"},
        {"deleted": True},
        {"deleted": True, "deleted_at": START + 99_000},
    ]
    chance = random.Random(0)
    posts = [
        wrote(number, chance.choice(comments), extra=chance.choice(extras), **chance.choice(fields))
        for number in range(300, 400)
    ]
    thread = add_thread(archive, "lain/q", *posts, wrote(400, "&gt;&gt;300", files=(exhibit.image(ATTACK + "2"),)))
    add_posts(archive, thread, wrote(301, "&gt;&gt;302", START + 90_000, sub_number=1), archives="desu")
    archive.config = replace(archive.config, serve=ServeSettings(contact="mailto:a@tea.example"))
    pages, quick = Pages(Links.on_server(ThreadLists(archive))), 0
    for summary in pages.lists.summaries(archive.column("SELECT id FROM threads")):
        if page := plain_thread_page(summary, pages.links, pages.registry):
            quick += 1
            assert page.content.splitlines() == pages.of_thread(summary.id).in_time_order().content.splitlines()
    assert quick >= 7
