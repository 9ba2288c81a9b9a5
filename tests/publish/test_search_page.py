"""The search page as a reader uses it."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from parsel import Selector
from starlette.testclient import TestClient

from chancore import File
from publish.pages import search as search_page
from publish.server.app import create_app
from storage.federation import withdraw
from storage.search import sqlite
from storage.takedowns import erase_post
from tests.publish import exhibit
from tests.publish.exhibit import ATTACK, START, message_id, wrote
from tests.storage.building import DAY, add_thread, post_id

MD5, SHA256, KEY = "1" * 32, "2" * 64, "3" * 64
ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with exhibit.new_archive(tmp_path_factory.mktemp("archive")) as archive, archive.transaction():
        picture = File(MD5, "cat.png", md5=MD5, urls=(f"https://lain.example/a/src/{START + 60}123.png",))
        posts = [wrote(number, "common", files=(replace(picture, urls=()),)) for number in range(2, 121)]
        add_thread(archive, "lain/a", wrote(1, "common", files=(picture,)), *posts)
        add_thread(archive, "lain/a", wrote(1, "common"), *posts[:9], authority=exhibit.ISSUER)
        archive.run("UPDATE files SET sha256 = ? WHERE id = 1", SHA256)  # the others have no more than a thumbnail
        hostile = replace(wrote(201, time=START + DAY, name=ATTACK, subject=ATTACK), text=f"odd \x0b\ufffe {ATTACK}")
        add_thread(
            archive, "lain/b", wrote(5, "twin"), wrote(200, "the year 120", files=(File(KEY),)), hostile, wrote(202)
        )
        erase_post(archive, post_id(archive, 202), START)
    with TestClient(create_app(archive.config)) as client:
        yield client


def ask(client, q="", status=200, **params):
    response = client.get("/search", params={"q": q, **params})
    assert response.status_code == status
    return Selector(response.text)


def follow(client, html, text):
    return Selector(client.get(html.xpath("//a[contains(., $text)]/@href", text=text).get()).text)


def numbers(html):
    return [int(re.search(r"(\d+)\.", id)[1]) for id in html.css("article::attr(data-message-id)").getall()]


def tally(html):
    return html.css(".tally::text").get()


def notices(html):
    return " ".join(html.css(".notice ::text").getall())


def test_each_page_gives_the_total_and_the_place_and_counts_copies_once(client):
    first = ask(client, "common")
    last = follow(client, first, "Last page")
    middle = follow(client, last, "Newer")
    assert [tally(page).partition(",")[0] for page in (first, middle, last)] == [
        "1–50 of 120 posts", "51–100 of 120 posts", "101–120 of 120 posts",
    ]  # fmt: skip
    assert numbers(first) + numbers(middle) + numbers(last) == list(range(120, 0, -1))
    assert not last.css(".badge.mirrored")
    assert tally(ask(client, "twin")) == "1 post, newest first"


def test_json_has_the_total_and_says_when_it_is_a_lower_bound(client, monkeypatch):
    def total(query):
        answer = client.get("/search.json", params={"q": query}).json()
        return answer["total"], answer["total_is_exact"]

    assert [total("common"), total("twin"), total("absent")] == [(120, True), (1, True), (0, True)]
    monkeypatch.setattr(search_page, "COUNT_SECONDS", 0)
    monkeypatch.setattr(sqlite, "STEPS_BETWEEN_CLOCK_READS", 1)
    assert total("common") == (50, False)
    assert tally(ask(client, "common")).startswith("1–50 of at least 50 posts")


def test_the_form_keeps_its_values_and_includes_its_last_day(client):
    html = ask(client, board="lain/b", since="2023-11-15", through="2023-11-15", order="oldest", position="-is:op")
    assert numbers(html) == [200, 201]
    assert html.css("form.filters [checked], form.filters [selected]").xpath("@value").getall() == [
        "lain/b", "-is:op", "oldest",
    ]  # fmt: skip
    assert numbers(ask(client, html.css("[type=search]::attr(value)").get())) == [201, 200]
    assert numbers(ask(client, board="lain/b", through="2023-11-14")) == [5]
    assert numbers(ask(client, "OR twin", board="lain/b")) == []
    assert "not a day" in notices(ask(client, "twin", through="soon"))
    later = follow(client, ask(client, "common", order="oldest", files="has:file"), "Newer")
    assert numbers(later) == list(range(51, 101))


def test_a_withheld_post_is_not_counted(tmp_path):
    with exhibit.new_archive(tmp_path) as archive:
        add_thread(archive, "lain/a", *(wrote(n, "common") for n in range(1, 61)), authority=exhibit.ISSUER)
        withdraw(archive, f"tag:{exhibit.ISSUER}:post/{message_id(2)}")
    assert TestClient(create_app(archive.config)).get("/search.json?q=common").json()["total"] == 59


def test_a_word_that_is_no_filter_gets_a_hint(client):
    assert "Did you mean subject:?" in notices(ask(client, "subjct:twin"))


@pytest.mark.parametrize(
    "name", [">>7", "No. 7", ">>>/a/7", "lain/a/7", "https://desu.example/a/post/7/", "http://testserver/a/post/7"]
)
def test_a_pasted_name_goes_to_the_post_in_its_thread(client, name):
    response = client.get("/search", params={"q": name})
    assert Selector(response.text).css(f'[id="{response.url.fragment}"]').attrib["data-message-id"] == message_id(7)


def test_a_number_on_several_boards_gives_a_choice(client):
    for name in ("5", ">>5"):
        assert sorted(ask(client, name).css(".lineage > bdi::text").getall()) == ["lain/a", "lain/b"]


def test_a_bare_number_is_also_searched_for_as_text(client):
    html = ask(client, "120")
    assert numbers(html) == [120, 200]
    assert numbers(follow(client, html, "as text")) == [200]


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("chan:lain/a/1x", 400, "bad chan URI"),
        ("lain/a/1/2/3", 200, "is not a target"),
        (">>>/a/999", 200, "does not hold post 999 on /a/"),
        ("lain/a/999", 404, "does not hold"),
        (">>202", 410, "removed"),
        ("https://unknown.example/a/post/7/", 200, "Look for post 7 on /a/ here"),
    ],
)
def test_a_name_that_leads_nowhere_stays_in_the_box(client, name, status, message):
    html = ask(client, name, status)
    assert (html.css("[type=search]::attr(value)").get(), message in notices(html)) == (name, True)


@pytest.mark.parametrize(
    "name",
    [
        MD5,
        SHA256,
        f"{START + 60}123.png",
        f"/media/22/22/{SHA256}.png",
        f"tag:archive.example,2023-01-01:file/{SHA256}",
    ],
)
def test_every_name_of_a_file_lists_all_its_posts(client, name):
    html = ask(client, name)
    assert tally(html).startswith("1–50 of 120 posts")
    assert len(numbers(follow(client, html, "Last page"))) == 20


def test_a_file_that_is_known_only_by_its_key_is_found(client):
    assert numbers(ask(client, KEY)) == [200]


def test_any_search_has_a_feed_in_which_posts_stay_text(client):
    address = ask(client, "odd OR twin", board="lain/b").css("link[type='application/atom+xml']").attrib["href"]
    response = client.get(address)
    assert response.headers["content-type"].startswith("application/atom+xml")
    odd, twin = ElementTree.fromstring(response.content).findall("entry", ATOM)
    assert odd.findtext("content", namespaces=ATOM) == f"odd \ufffd\ufffd {ATTACK}"
    assert odd.findtext("author/name", namespaces=ATOM) == ATTACK
    assert twin.findtext("updated", namespaces=ATOM) == "2023-11-14T22:18:20+00:00"
    link = twin.find("link", ATOM).get("href")
    assert (link.startswith("http://testserver/"), "twin" in client.get(link).text) == (True, True)
    assert client.get("/search.atom", params={"q": "since:soon"}).status_code == 400
    assert ElementTree.fromstring(client.get("/search.atom", params={"q": "odd\x01"}).content).find("entry", ATOM)
