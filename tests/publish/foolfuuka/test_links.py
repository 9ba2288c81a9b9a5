"""Each of FoolFuuka's page addresses leads to our page of the same thing."""

import base64
import hashlib
from urllib.parse import quote

import pytest
from parsel import Selector

from chanvault.demo.pictures import THUMB_SIZE, picture
from tests.storage.building import NEW_YEAR

NAME = f"{NEW_YEAR}123456"  # of the picture in post 1
NAME_OF_THUMBNAIL_ONLY, NAME_OF_BANNED = f"{NEW_YEAR + 1}123456", f"{NEW_YEAR + 4}123456"
MD5 = hashlib.md5(picture(1)).digest()


def thread_page(board, number):
    return quote(f"/2026-01/thread/4chan{{2f}}{board}{{2f}}{number}.{NEW_YEAR + number}.html")


def found_texts(client, url):
    """Follow a link to our search page, and return the text of each post that its query finds."""
    location = client.get(url).headers["location"]
    assert location.startswith("/search?")
    assert client.get(location).status_code == 200
    return [post["text"] for post in client.get(location.replace("/search?", "/search.json?")).json()["posts"]]


@pytest.mark.parametrize("slash", ["", "/"])
@pytest.mark.parametrize(
    ("url", "location"),
    [
        ("/g/thread/1", thread_page("g", 1)),
        ("/g/thread/S1", thread_page("g", 1)),
        ("/g/last/50/1", thread_page("g", 1)),
        ("/g/last50/1", thread_page("g", 1)),
        ("/g/post/2", f"{thread_page('g', 1)}#p-4chan-g-2-{NEW_YEAR + 2}"),
        ("/g/thread/2", f"{thread_page('g', 1)}#p-4chan-g-2-{NEW_YEAR + 2}"),
        ("/po/thread/50", thread_page("po", 50)),
        ("/r/thread/70", thread_page("po", 50)),
        ("/r/post/71", f"{thread_page('po', 50)}#p-4chan-po-51-{NEW_YEAR + 51}"),
        ("/po/thread/60", thread_page("po", 60)),
        ("/po/post/60", f"{thread_page('po', 60)}#p-4chan-po-60-{NEW_YEAR + 60}"),
        ("/g", "/boards/4chan/g/index.html"),
        ("/r", "/boards/4chan/r/index.html"),
        ("/g/page/2", "/boards/4chan/g/index.html"),
        ("/g/page/900", "/boards/4chan/g/index.html"),
        ("/g/gallery", "/boards/4chan/g/index.html"),
        ("/g/gallery/2", "/boards/4chan/g/index.html"),
    ],
)
def test_an_address_leads_to_our_page(client, url, location, slash):
    assert client.get(url + slash).headers["location"] == location
    assert client.get(location).status_code == 200


@pytest.mark.parametrize("number", ["3_1", "3,1"])
def test_a_ghost_post_is_not_taken_for_the_post_before_it(client, number):
    address, _, anchor = client.get(f"/g/post/{number}/").headers["location"].partition("#")
    assert "late to this" in Selector(client.get(address).text).css(f"[id='{anchor}']").get()


@pytest.mark.parametrize(
    ("url", "status"),
    [("/g/thread/999/", 404), ("/x/thread/1/", 404), ("/nonsense", 404), ("/g/post/4/", 410), ("/g/thread/200/", 410)],
)
def test_what_is_not_shown_has_its_status(client, url, status):
    assert client.get(url, follow_redirects=True).status_code == status


def test_a_boards_name_never_hides_a_route_of_ours(client):
    assert "<form" in client.get("/search").text
    assert client.get("/search/thread/80/").status_code == 404
    assert client.get("/labels").headers["location"].endswith("/labels/")
    assert client.get("/2026-01").headers["location"].endswith("/2026-01/")
    assert client.get("/r/not-a-tag").status_code == 400


@pytest.mark.parametrize(
    ("url", "texts"),
    [
        ("/g/search/text/oak/", ["pine or oak", ">>1\noak and c++"]),
        ("/_/search/text/oak/order/asc/", [">>1\noak and c++", "pine or oak"]),
        ("/_/search/boards/po.x/text/reset%20-after/", ["before the reset"]),
        ("/_/search/text/pine%20%7C%20wrong/", ["wrong board", "pine or oak"]),
        ("/g/search/text/pine%20OR%20desks/", []),
        ("/g/search/text/board%3Apo/", []),
        ("/g/search/text/c%2B%2B/", [">>1\noak and c++"]),
        ("/g/search/text/oak/deleted/not-deleted/unknown/1/", [">>1\noak and c++"]),
        ("/g/search/text/oak/filter/image/", ["pine or oak"]),
        ("/g/search/username/Ada/tripcode/%21x/subject/desks/", ["Show your <desks>"]),
        ("/g/search/uid/k3Jx/country/SE/filename/picture/", [">>1\noak and c++"]),
        ("/g/search/capcode/mod/", ["against the rules"]),
        ("/g/search/capcode/user/filter/text/type/posts/", [">>1\noak and c++"]),
        ("/g/search/tnum/1/type/op/", ["Show your <desks>"]),
        ("/g/search/start/2026-01-02/end/2026-01-02/", ["late to this"]),
        ("/g/ghost/1/", ["late to this"]),
        (f"/g/search/image/{base64.urlsafe_b64encode(MD5).decode().rstrip('=')}/", ["Show your <desks>"]),
        (f"/g/image/{quote(base64.b64encode(MD5), safe='')}", ["Show your <desks>"]),
        (f"/g/full_image/{NAME_OF_THUMBNAIL_ONLY}.png", [">>1\noak and c++"]),
    ],
)
def test_a_search_finds_what_foolfuuka_would(client, url, texts):
    assert found_texts(client, url) == texts


@pytest.mark.parametrize(
    ("url", "data"),
    [
        (f"/g/full_image/{NAME}.png", picture(1)),
        (f"/g/full_image/{NAME[:13]}.png", picture(1)),
        (f"/g/{NAME}.png", picture(1)),
        (f"/g/image/1767/22/{NAME}.png", picture(1)),
        (f"/foolfuuka/boards/g/image/1767/22/{NAME[:13]}.png", picture(1)),
        (f"/files/g/thumb/1767/22/{NAME}s.jpg", picture(1, THUMB_SIZE)),
        (f"/g/thumb/1767/22/{NAME_OF_THUMBNAIL_ONLY}s.jpg", picture(2, THUMB_SIZE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_found_by_the_sites_name_for_it(client, url, data):
    assert client.get(url, follow_redirects=True).content == data


@pytest.mark.parametrize(
    ("url", "status"),
    [
        (f"/g/image/1767/22/{NAME_OF_THUMBNAIL_ONLY}.png", 404),
        (f"/g/image/1767/22/{NAME[:13]}999.png", 404),
        (f"/po/image/1767/22/{NAME}.png", 404),
        (f"/g/image/1767/22/{NAME_OF_BANNED}.png", 410),
    ],
)
def test_no_other_file_is_given_in_its_place(client, url, status):
    assert client.get(url).status_code == status


def test_the_redirect_page_leads_to_our_copy_or_else_to_the_source(client):
    def target(name):
        return client.get(f"/g/redirect/{name}.png").text.partition('http-equiv="Refresh" content="0; url=')[2]

    assert client.get(target(NAME).partition('"')[0]).content == picture(1)
    assert client.get(target(NAME_OF_BANNED).partition('"')[0]).status_code == 410
    assert target(NAME_OF_THUMBNAIL_ONLY).startswith(f'https://files.example/g/{NAME_OF_THUMBNAIL_ONLY}.png"')


def test_the_settings_choose_the_site_and_the_base_path(client_with):
    location = client_with(short_urls="lain", base_path="/old").get("/old/g/thread/1/").headers["location"]
    assert location == f"/old{thread_page('g', 1).replace('4chan', 'lain')}"
