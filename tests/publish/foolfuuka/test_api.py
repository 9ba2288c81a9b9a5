"""The API answers with the shapes, types, errors and paging that FoolFuuka's clients rely on."""

import shutil
from dataclasses import replace

import pytest
from starlette.testclient import TestClient

from chancore import ChanURI, Registry, Supplier
from chanvault.demo.pictures import THUMB_SIZE, picture
from chanvault.demo.virtual import VirtualCrawl
from config import Config
from crawler.http.messages import Response
from publish.foolfuuka import api
from publish.server.app import create_app
from spiders.registry import spider_for
from storage.database import Archive
from storage.read import Reader, find_uri
from storage.takedowns import erase_post
from tests.storage.building import NEW_YEAR, post_id

API = "/_/api/chan"


def call(client, name, **parameters):
    response = client.get(f"{API}/{name}/", params=parameters)
    assert response.status_code == 200
    return response.json()


def test_a_post_has_foolfuukas_fields_and_types(client):
    post = call(client, "post", board="g", num=1)
    media = post.pop("media")
    assert post == {
        "doc_id": "1", "num": "1", "subnum": "0", "thread_num": "1", "op": "1", "timestamp": NEW_YEAR + 1,
        "timestamp_expired": "0", "capcode": "N", "email": None, "name": "Ada", "trip": "!x",
        "title": "Desks & chairs", "comment": "Show your <desks>", "poster_hash": None, "poster_country": None,
        "sticky": "0", "locked": "0", "deleted": "0", "nreplies": None, "nimages": None,
        "fourchan_date": "12/31/25(Wed)19:00", "comment_sanitized": "Show your <desks>",
        "comment_processed": "Show your &lt;desks&gt;", "formatted": False, "title_processed": "Desks &amp; chairs",
        "name_processed": "Ada", "email_processed": None, "trip_processed": "!x", "poster_hash_processed": None,
        "poster_country_name": False, "poster_country_name_processed": "", "extra_data": [], "exif": None,
        "board": {"name": "g", "shortname": "g"},
    }  # fmt: skip
    assert (media["media"], media["media_orig"]) == (f"{NEW_YEAR}123456.png",) * 2
    assert [media[key] for key in ("media_w", "spoiler", "banned", "media_status")] == ["480", "0", "0", "normal"]
    assert client.get(media["media_link"]).content == picture(1)
    assert client.get(media["thumb_link"]).content == picture(1, THUMB_SIZE)


def test_a_thread_holds_each_post_that_may_be_shown(client):
    thread = call(client, "thread", board="g", num=1)["1"]
    posts = thread["posts"]
    assert list(posts) == ["2", "3", "3_1", "5", *map(str, range(10, 40))]
    assert thread["op"] == call(client, "post", board="g", num=1)
    assert posts["3_1"] == call(client, "post", board="g", num="3,1")
    assert posts["2"]["comment"] == ">>1\n[spoiler]oak[/spoiler] and c++"
    assert 'href="http://testserver/g/post/1/"' in posts["2"]["comment_processed"]
    assert posts["2"]["media"]["media_link"] is None
    assert posts["2"]["media"]["remote_media_link"] == f"http://testserver/g/redirect/{NEW_YEAR + 1}123456.png"
    assert (posts["3"]["deleted"], posts["3"]["timestamp_expired"]) == ("1", NEW_YEAR + 50)
    banned = posts["5"]["media"]
    assert [banned[key] for key in ("banned", "media_link", "thumb_link")] == ["1", None, None]
    assert call(client, "thread", board="g", num=100)["100"]["posts"] == {}


def test_a_moved_thread_is_on_each_board_under_its_numbers_there(client):
    assert call(client, "thread", board="po", num=50)["50"]["posts"]["51"]["comment"] == ">>50"
    reply = call(client, "thread", board="r", num=70)["70"]["posts"]["71"]
    assert (reply["thread_num"], reply["comment"], reply["board"]["shortname"]) == ("70", ">>70", "r")


def test_a_reused_number_means_its_first_holder(client):
    assert call(client, "thread", board="po", num=60)["60"]["op"]["comment"] == "before the reset"
    assert call(client, "post", board="po", num=60)["comment"] == "before the reset"


def test_latest_doc_id_gives_only_what_arrived_later(client):
    def after(number):
        return {"board": "g", "num": 1, "latest_doc_id": call(client, "post", board="g", num=number)["doc_id"]}

    assert list(call(client, "thread", **after(38))["1"]["posts"]) == ["3_1", "39"]
    assert client.get(f"{API}/thread", params=after("3_1")).status_code == 204


@pytest.mark.parametrize(
    ("url", "status", "error"),
    [
        ("thread/?board=g&num=999", 200, "Thread not found."),
        ("thread/?board=g&num=200", 200, "Thread not found."),
        ("post?board=g&num=4", 200, "Post not found."),
        ("search/?text=secret", 200, "No results found."),
        ("search/?text=oak&page=201", 200, "No results found."),
        ("search/?end=soon", 200, "is not a date"),
        ("thread/?num=1", 422, '"board"'),
        ("thread/?board=x&num=1", 422, "no such board"),
        ("post/?board=g&num=1x", 422, '"num"'),
        ("index/?board=g", 422, '"page"'),
        ("gallery/?board=g&page=0", 422, "start at 1"),
        ("user_actions/", 404, "does not exist"),
    ],
)
def test_errors_are_json_that_any_site_may_read(client, url, status, error):
    response = client.get(f"{API}/{url}")
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, "*")
    assert error in response.json()["error"]


def test_only_get_is_answered(client):
    assert [client.request(method, f"{API}/archives/").status_code for method in ("POST", "OPTIONS")] == [404, 404]


def test_the_index_and_the_gallery_are_paged_until_an_empty_list(client):
    pages = [call(client, "index", board="g", page=page) for page in (1, 2, 3)]
    assert [list(page) for page in pages] == [list(map(str, range(111, 101, -1))), ["101", "100", "1"], []]
    first = pages[1]["1"]
    assert (first["omitted"], first["images_omitted"]) == (29, 2)
    assert [post["num"] for post in first["posts"]] == ["35", "36", "37", "38", "39"]
    assert "posts" not in pages[1]["100"]
    assert pages[2] == call(client, "gallery", board="g", page=2) == []
    assert [post["num"] for post in call(client, "gallery", board="g", page=1)] == [*pages[0], *pages[1]]
    assert next(iter(call(client, "index", board="g", page=1, order="by_post"))) == "1"
    assert list(call(client, "index", board="g", page=1, order="ghost")) == ["1"]


def test_a_search_is_paged_and_counted_and_decoded_twice(client):
    pages = [call(client, "search", boards="g", text="filler%20-39", order="asc", page=page) for page in (1, 2, 3)]
    assert [int(post["num"]) for page in pages[:2] for post in page["0"]["posts"]] == list(range(10, 39))
    assert (pages[0]["meta"]["total_found"], pages[0]["meta"]["max_results"]) == (29, "5000")
    assert pages[2] == {"error": "No results found."}
    assert [post["num"] for post in call(client, "search", text="filler", results="thread")["0"]["posts"]] == ["1"]


def test_the_boards_are_those_of_one_site(client):
    boards = call(client, "archives")["archives"].values()
    assert [board["shortname"] for board in boards] == ["g", "po", "r", "search"]


def test_a_takedown_ends_the_304s(config, tmp_path, monkeypatch):
    config = replace(config, path=shutil.copytree(config.path, tmp_path / "copy"))
    client, url = TestClient(create_app(config)), f"{API}/thread/?board=g&num=1"
    with Archive.write(config) as archive:
        archive.run("UPDATE feed SET position = position - 60000000")
        known = {"If-Modified-Since": client.get(url).headers["last-modified"]}
        assert client.get(url, headers=known).status_code == 304
        with archive.transaction():
            erase_post(archive, post_id(archive, 2), NEW_YEAR)
    monkeypatch.setattr(api.time, "time", lambda: 4e9)
    assert "2" not in client.get(url, headers=known).json()["1"]["posts"]


def test_our_own_spider_reads_every_post_back(client, config):
    spider = spider_for(Supplier("served", "Served", "foolfuuka", "http://testserver", archives={"4chan": ("g",)}))

    snapshot = spider.read_thread("g", 1, client.get(spider.thread_url("g", 1)).json())
    read = {
        (p.number, p.sub_number, p.time, p.text, p.name, p.subject, p.deleted, tuple(f.md5 for f in p.files))
        for p in (snapshot.opener, *snapshot.replies)
    }
    with Archive.read(config) as archive:
        held = [post for post in Reader(archive).thread(1)["posts"] if not post.get("removed")]
    fields = "time", "text", "name", "subject", "deleted"
    assert read == {
        (p["number"], p.get("sub_number", 0), *(p[key] for key in fields), tuple(f["md5"] for f in p["files"]))
        for p in held
    }
    assert (len(read), snapshot.unreadable) == (35, 0)


def test_one_chanvault_is_anothers_fail_over(client, tmp_path):
    origin = Supplier("4chan", "Origin", "yotsuba", "http://127.0.0.1:1")
    served = Supplier("served", "Served", "foolfuuka", "http://testserver", archives={"4chan": ("g",)})

    def answer(url, headers, now):
        if not url.startswith(served.url):
            return Response(url, 404)
        sent = client.get(url, headers=headers)
        return Response(url, sent.status_code, sent.content, dict(sent.headers))

    uri = ChanURI.parse("chan:4chan/g/1")
    with Archive.write(Config(tmp_path, Registry([origin, served]), min_free_space=0)) as archive:
        VirtualCrawl(archive, answer, NEW_YEAR + 10**6).scrape([uri])
        posts = Reader(archive).thread(find_uri(archive, uri).thread_id)["posts"]
    assert len(posts) == 35
    assert [file["stored"] for post in posts for file in post["files"]] == [True, False, False]
