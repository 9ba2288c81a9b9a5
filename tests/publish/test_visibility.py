"""What may not be shown is in no outlet, whatever the reason, and everything else stays in all of them."""

import csv
import hashlib
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote, urlencode, urljoin, urlsplit

import duckdb
import pytest
from parsel import Selector
from starlette.routing import Match
from starlette.testclient import TestClient

from chancore import TagURI
from chancore.names import BoardTarget
from chanvault.operations.export import export
from chanvault.operations.hide import hide
from chanvault.operations.takedown_subjects import subjects_of
from config.exports import FOLDERS, STREAMS, ExportOptions
from publish.server.app import create_app, routes
from storage.database import Archive
from storage.federation import related_threads, withdraw
from storage.migrations import migrate
from storage.read import Reader, SelectedThreadLists, Selection, SiteContents, ThreadLists, search
from storage.rows import get_board
from storage.stats import count_by_period
from storage.takedowns import erase_files, erase_posts, erase_thread
from storage.write import label_thread
from tests.publish import exhibit
from tests.publish.exhibit import ISSUER, START, image, message_id, page, wrote
from tests.storage.building import add_thread, ban

THREAD_ID, OPENER_ID, OPENER_FILE_ID, REPLY_FILE_ID = 1, 1, 1, 2


def png(name):
    return b"\x89PNG\r\n\x1a\n" + name.encode()


def sha256(name):
    return hashlib.sha256(png(name)).hexdigest()


def tag(kind, number):
    return f"tag:{ISSUER}:{kind}/{message_id(number)}"


# Each field of each post holds a word of its own, so that any leak can be found by searching bytes.
def file_bytes(post):
    return {f"{post}fullbytes", f"{post}thumbbytes"}


def attachment(post):
    return {f"{post}filename", *file_bytes(post)}


def content(post):
    return {f"{post}text", f"{post}author", f"{post}subject", f"{post}revision", *attachment(post)}


WHOLE_THREAD = {*content("opener"), *content("reply"), "ourlabel", "theirlabel"}
ALL_WORDS = WHOLE_THREAD | content("other")


def build(folder):
    def post(number, name):
        files = (replace(image(f"{name}filename.png"), key=f"key{number}"),)
        return wrote(number, f"common {name}text", name=f"{name}author", subject=f"{name}subject", files=files)

    with exhibit.new_archive(folder) as archive, archive.transaction():
        add_thread(archive, "lain/a", post(1, "opener"), post(2, "reply"), authority=ISSUER)
        add_thread(archive, "lain/a", post(3, "other"), authority=ISSUER)
        archive.run("UPDATE threads SET mirrored_from = 'other.example'")
        for id, name in enumerate(("opener", "reply", "other"), 1):
            exhibit.store_file(archive, f"{name}filename.png", png(f"{name}fullbytes"), png(f"{name}thumbbytes"))
            archive.insert("revisions", post_id=id, replaced_at=START, text=f"{name}revision")
        label_thread(archive, THREAD_ID, ["ourlabel"])
        archive.insert("mirrored_labels", label="theirlabel", thread_id=THREAD_ID)
        return replace(archive.config, offer=(BoardTarget("lain", "a"),))


def foolfuuka_urls():
    calls = ["thread?board=a&num=1", "post?board=a&num=2", "search?text=common", "search?text=common&results=thread"]
    calls += ["index?board=a&page=1", "index?board=a&page=1&order=by_post", "gallery?board=a&page=1", "archives"]
    pages = ["", "page/1", "gallery", "gallery/1", "ghost", "ghost/1", "thread/1", "last50/1", "last/5/1", "post/2"]
    pages += ["search/text/common", f"image/{sha256('replyfullbytes')}"]
    name = f"{START + 120}000002"
    pages += [f"full_image/{name}.png", f"redirect/{name}.png", f"{name}.png", f"thumb/1700/00/{name}s.jpg"]
    on_the_board = [f"/a/{page}" for page in pages]
    return [*(f"/_/api/chan/{call}" for call in calls), *on_the_board, f"/files/a/image/1700/00/{name}.png"]


def every_url(client):
    """Follow every link from the home page, and add the addresses that only programs use."""
    names = [tag("thread", 1), tag("post", 1), tag("post", 2), tag("thread", 3), f"tag:{ISSUER}:board/lain/a"]
    names += [f"tag:{ISSUER}:file/{sha256(word)}" for word in sorted(file_bytes("reply"))]
    urls = ["/", "/metrics", "/mirror/feed", "/search?q=common", "/2023-11/14/", "/resolve?uri=chan:lain/a/1%232"]
    urls += [f"/r/{name}?format={format}" for name in names for format in ("html", "json", "jsonld")]
    urls += [f"/.well-known/webfinger?resource={tag('post', 2)}", quote(f"/{page('msg', 2)}") + "?format=json"]
    urls += [f"/mirror/files/{sha256(word)}" for word in sorted(ALL_WORDS) if word.endswith("bytes")]
    urls += ["/boards/lain/a/", f"/mirrored/{ISSUER}/label/theirlabel/", f"/mirrored/{ISSUER}/{quote(page('msg', 2))}"]
    urls += [*foolfuuka_urls(), "/robots.txt", "/sitemap.xml", "/sitemap-boards.xml", "/sitemap-1.xml"]
    urls += ["/search.csv?q=common", "/search.atom?q=common", "/boards/lain/a/2023-11/"]
    for url in urls:
        if (response := client.get(url)).headers["content-type"].startswith("text/html"):
            links = Selector(response.text).xpath("//@href | //@src").getall()
            for link in (urljoin(url, link).partition("#")[0] for link in links):
                if link.startswith("/") and link not in urls:
                    urls.append(link)
    return urls


def exported_bytes(path):
    if path.is_dir():
        return b"\0".join(child.name.encode() + exported_bytes(child) for child in path.iterdir())
    if path.suffix == ".parquet":
        return repr(duckdb.read_parquet(str(path)).fetchall()).encode()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            return b"\0".join(name.encode() + zipped.read(name) for name in zipped.namelist())
    return path.read_bytes()


def words_by_outlet(config, urls, folder):
    with TestClient(create_app(config)) as client:
        outlets = {url: client.get(url).content for url in urls}
    with Archive.read(config) as archive:
        for format, name in [*((format, format) for format in (*STREAMS, *FOLDERS)), ("html", "html.zip")]:
            export(archive, ExportOptions(format=format, output=folder / name), lambda done, total: None)
            outlets[name] = exported_bytes(folder / name)
        views = archive.column("SELECT name FROM sqlite_schema WHERE type = 'view' AND name GLOB '*_view'")
        outlets |= {view: repr(list(map(tuple, archive.all(f"SELECT * FROM {view}")))).encode() for view in views}
        found = {word for word in ALL_WORDS if search(archive, word).hits}
    return {"search": found} | {
        outlet: {word for word in ALL_WORDS if word.encode() in data} for outlet, data in outlets.items()
    }


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return build(tmp_path_factory.mktemp("original") / "archive")


@pytest.fixture(scope="module")
def original(config):
    """The archive's URLs, and the words that each outlet shows while nothing is taken down."""
    urls = every_url(TestClient(create_app(config)))
    return urls, words_by_outlet(config, urls, config.path.parent)


@pytest.fixture
def archive(config, tmp_path):
    shutil.copytree(config.path, tmp_path / "archive")
    with Archive.write(replace(config, path=tmp_path / "archive")) as archive:
        yield archive


def test_every_route_and_format_is_tried(original):
    urls, shown = original
    requests = [{"type": "http", "method": "GET", "path": unquote(urlsplit(url).path)} for url in urls]
    for route in routes():
        assert any(route.matches(request)[0] == Match.FULL for request in requests), route.path
    for outlet in (*STREAMS, *FOLDERS, "html.zip", "search", "/mirror/feed", "/search?q=common"):
        assert {"openertext", "replytext", "othertext"} <= shown[outlet], outlet
    assert set().union(*shown.values()) == ALL_WORDS


def block_without_erasing(archive):
    """Release 1.0 kept part of a blocked file in some cases."""
    archive.insert("blocked_hashes", hash=sha256("replythumbbytes"), blocked_at=START)


def hiding(name, with_files=False):
    return lambda archive: hide(archive, subjects_of(archive, name), with_files, "private reason")


TAKEDOWNS = {
    "erased thread": (lambda archive: erase_thread(archive, THREAD_ID, START), WHOLE_THREAD),
    "erased opener": (lambda archive: erase_posts(archive, [OPENER_ID], START), content("opener")),
    "erased file": (lambda archive: erase_files(archive, [REPLY_FILE_ID], START), attachment("reply")),
    "withdrawn thread": (lambda archive: withdraw(archive, tag("thread", 1)), WHOLE_THREAD),
    "withdrawn opener": (lambda archive: withdraw(archive, tag("post", 1)), content("opener")),
    "hidden thread": (hiding("lain/a/1"), WHOLE_THREAD),
    "hidden opener": (hiding(message_id(1)), content("opener")),
    "hidden file": (hiding(sha256("replyfullbytes")), attachment("reply")),
    "hidden board": (hiding("lain/a"), ALL_WORDS),
    "withdrawn attachment": (
        lambda archive: withdraw(archive, tag("post", 2), "key2"),
        attachment("reply"),
    ),
    "withdrawn file": (
        lambda archive: withdraw(archive, f"tag:{ISSUER}:file/{sha256('replyfullbytes')}"),
        attachment("reply"),
    ),
    "blocked file": (block_without_erasing, attachment("reply")),
    "banned file": (lambda archive: ban(archive, OPENER_FILE_ID), file_bytes("opener")),
}


@pytest.mark.parametrize(("take_down", "gone"), TAKEDOWNS.values(), ids=TAKEDOWNS)
def test_no_outlet_shows_what_was_taken_down(config, original, archive, tmp_path, take_down, gone):
    urls, before = original
    shutil.copytree(config.path.with_name("html"), tmp_path / "html")  # the static site is updated in place
    take_down(archive)
    after = words_by_outlet(archive.config, urls, tmp_path)
    leaks = {outlet: words & gone for outlet, words in after.items() if words & gone}
    # An error page may repeat the name that it was asked for.
    assert {outlet: words for outlet, words in leaks.items() if not all(word in outlet for word in words)} == {}
    for outlet in (*STREAMS, *FOLDERS, "html.zip", "search", "/mirror/feed", "/search?q=common"):
        assert after[outlet] & content("other") == before[outlet] & content("other") - gone, outlet
    assert set().union(*after.values()) >= ALL_WORDS - gone


@pytest.fixture(scope="module")
def cached(config, original):
    """What a reader's cache holds from before any takedown."""
    with TestClient(create_app(config)) as client:
        return {url: response for url in original[0] if "etag" in (response := client.get(url)).headers}


@pytest.mark.parametrize(("take_down", "gone"), TAKEDOWNS.values(), ids=TAKEDOWNS)
def test_no_cached_page_outlives_a_takedown(cached, archive, take_down, gone):
    take_down(archive)
    stale = {url: old for url, old in cached.items() if any(w.encode() in old.content for w in gone if w not in url)}
    assert stale
    with TestClient(create_app(archive.config)) as client:
        for url, old in stale.items():
            assert client.get(url, headers={"If-None-Match": old.headers["etag"]}).status_code != 304, url


@pytest.mark.parametrize(("kind", "number"), [("thread", 1), ("post", 2)])
def test_every_name_of_a_withdrawn_copy_answers_410(archive, kind, number):
    client, path = TestClient(create_app(archive.config)), page("thread" if kind == "thread" else "msg", number)
    urls = [f"/r/{tag(kind, number)}", quote(f"/{path}"), quote(f"/{path}") + "?format=json"]
    urls += [f"/resolve?{urlencode({'uri': message_id(number)})}", "/.well-known/webfinger?resource=lain/a/1%232"]
    urls += [f"/r/tag:{ISSUER}:file/{sha256(word)}" for word in file_bytes("reply")]
    assert {client.get(url, follow_redirects=False).status_code for url in urls} == {200, 302}
    withdraw(archive, tag(kind, number))
    assert {url: client.get(url, follow_redirects=False).status_code for url in urls} == dict.fromkeys(urls, 410)


@pytest.mark.parametrize("take_down", [TAKEDOWNS["erased thread"][0], TAKEDOWNS["withdrawn thread"][0]])
def test_a_tombstone_is_not_listed_or_counted(archive, take_down):
    label_thread(archive, 2, ["ourlabel"])
    take_down(archive)
    lists, board = ThreadLists(archive), get_board(archive, 1)
    assert (lists.count_by_state(board), lists.labels(0, 9)) == ({"live": 1}, [("ourlabel", 1)])
    for listed in (lists.catalog(board, None, 0, 9), lists.catalog(board, "live", 0, 9)):
        assert [summary.number for summary in listed] == [3]
    assert [summary.number for summary in lists.summaries(lists.labelled_threads("ourlabel"))] == [3]
    assert [post.number for post in lists.posts(0, 2 * START, 0, 9)] == [3]
    assert (lists.thumbnail(THREAD_ID), lists.summaries([THREAD_ID])[0].state) == (None, "removed")


@pytest.mark.parametrize(
    ("withdrawn", "tombstones"),
    [
        ([tag("thread", 1)], [{"tag": tag(*name)} for name in (("thread", 1), ("post", 1), ("post", 2))]),
        ([tag("post", 2)], [{"tag": tag("post", 2)}]),
        ([tag("post", 2), "key2"], [{"tag": tag("post", 2), "file": "key2"}]),
    ],
)
def test_a_withdrawal_is_passed_on_to_mirrors_once(archive, withdrawn, tombstones):
    client = TestClient(create_app(replace(archive.config, offer=())))
    cursor = client.get("/mirror/feed").json()["cursor"]
    for expected in (tombstones, []):
        withdraw(archive, *withdrawn)
        feed = client.get("/mirror/feed", params={"cursor": cursor}).json()
        assert feed["tombstones"] == expected
        cursor = feed["cursor"]


def test_a_withdrawal_erases_nothing_and_leaves_our_own_capture(archive):
    ours = add_thread(archive, "lain/a", wrote(1, "common openertext", files=(image("ours.png"),)))
    exhibit.store_file(archive, "ours.png", png("openerfullbytes"))
    before = Reader(archive).thread(THREAD_ID), Reader(archive).thread(ours.id)
    withdraw(archive, tag("thread", 1))
    withdraw(archive, f"tag:{ISSUER}:file/{sha256('openerfullbytes')}")
    assert (Reader(archive, include_withheld=True).thread(THREAD_ID), Reader(archive).thread(ours.id)) == before
    assert Reader(archive).blob(sha256("openerfullbytes"))


def test_a_withdrawn_thread_is_no_crosspost_or_other_capture(archive):
    copy = add_thread(archive, "lain/b", wrote(7, "Posted twice"), authority=ISSUER)
    ours = add_thread(archive, "lain/b", wrote(7, "Posted twice"))
    crosspost = add_thread(archive, "lain/c", wrote(8, "Posted twice"))

    def related():
        return [set(related_threads(Reader(archive), thread.id)) for thread in (copy, ours, crosspost)]

    assert related() == [{ours.id, crosspost.id}, {copy.id, crosspost.id}, {copy.id, ours.id}]
    withdraw(archive, f"tag:{ISSUER}:thread/{message_id(7, 'b')}")
    assert related() == [set(), {crosspost.id}, {ours.id}]


@pytest.mark.parametrize(
    ("name", "posts", "threads"),
    [("lain/a/1", 1, [1]), (message_id(2), 2, [1, 1]), ("lain/a", 0, [])],
)
def test_what_is_hidden_is_in_no_count(archive, name, posts, threads):
    hiding(name)(archive)
    lists, board = ThreadLists(archive), get_board(archive, 1)
    assert lists.totals(board)[0] == lists.count_posts(0, 2 * START) == posts
    assert [summary.post_count for summary in lists.catalog(board, None, 0, 9)] == threads
    assert archive.column("SELECT post_count FROM thread_view") == threads
    counted = [(row.posts, row.threads) for row in count_by_period(archive, Selection(), "month")]
    assert counted == [(posts, len(threads))] * bool(posts)
    client = TestClient(create_app(archive.config))
    assert client.get("/search.json?q=common").json()["total"] == posts
    assert client.get(f"/mirrored/{ISSUER}/boards/lain/a/").is_success == bool(posts)
    assert client.get(f"/r/tag:{ISSUER}:board/lain/a?format=json").is_success == bool(posts)


@pytest.mark.parametrize(("limit", "is_cut"), [(1, True), (2, False)])
def test_a_files_record_says_when_its_list_of_posts_is_cut(archive, monkeypatch, limit, is_cut):
    monkeypatch.setattr("storage.federation.resources.MAX_POSTS_PER_FILE", limit)
    archive.run("UPDATE files SET sha256 = ? WHERE id = ?", sha256("replyfullbytes"), OPENER_FILE_ID)
    url = f"/r/tag:{ISSUER}:file/{sha256('replyfullbytes')}?format=json"
    record = (client := TestClient(create_app(archive.config))).get(url).json()
    assert (len(record["posts"]), record["more_posts"]) == (limit, is_cut)
    assert ("dcterms:description" in client.get(f"{url}ld").json()) == is_cut


def test_the_upgrade_withholds_what_release_1_had_withdrawn(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "release/samples/format_1/archive", tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old/archive.db", isolation_level=None)) as database:
        database.execute("UPDATE boards SET authority = ? || id WHERE authority != ''", ["other.example,200"])
        database.execute("UPDATE boards SET authority = ? WHERE authority = ''", [ISSUER])
        ours = "FROM post_view v JOIN threads t ON t.id = thread_id WHERE t.mirrored_from IS NULL"
        thread_id, opener = database.execute(f"SELECT t.id, message_id {ours} AND post_id = opener_id").fetchone()
        replies = database.execute(f"SELECT message_id {ours} AND t.id != ? AND post_id != opener_id", [thread_id])
        reply = replies.fetchall()[0][0]
        tags = [str(TagURI.mint(ISSUER, *name)) for name in (("thread", opener), ("post", reply), ("file", "ab" * 32))]
        database.executemany("INSERT INTO withdrawn_tags VALUES (?)", zip(tags))
        kept = f"SELECT post_id FROM post_view WHERE thread_id != {thread_id} AND message_id != ? ORDER BY 1"
        expected = database.execute(kept, [reply]).fetchall()
        migrate(database)
        assert database.execute("SELECT post_id FROM post_view ORDER BY 1").fetchall() == expected
        assert database.execute("SELECT sum(posts - unshown) FROM activity").fetchone() == (len(expected),)
        assert database.execute("SELECT * FROM withdrawn_files").fetchall() == [("ab" * 32, ISSUER)]


def test_a_withdrawn_file_is_withheld_from_posts_that_bring_it_later(archive):
    withdraw(archive, f"tag:{ISSUER}:file/{sha256('later')}")
    add_thread(archive, "lain/a", wrote(9, files=(image("later.png"),)), authority=ISSUER)
    exhibit.store_file(archive, "later.png", png("later"))
    assert Reader(archive).blob(sha256("later")) is None


def test_a_static_site_does_not_link_to_or_count_a_tombstone(archive):
    withdraw(archive, tag("post", 2))
    lists = SelectedThreadLists(archive, SiteContents.now(archive, archive.column("SELECT id FROM threads")))
    assert [lists.includes_post(message_id(number), ISSUER) for number in (1, 2, 3)] == [True, False, True]
    assert lists.totals(get_board(archive, 1))[0] == 2


def test_formats_without_tombstones_have_no_entry_for_one(archive, tmp_path):
    withdraw(archive, tag("post", 1))
    withdraw(archive, tag("post", 2), "key2")
    for format in ("csv", "mbox", "files", "asagi"):
        export(archive, ExportOptions(format=format, output=tmp_path / format), lambda done, total: None)
    rows = csv.DictReader((tmp_path / "csv").read_text("utf-8-sig").splitlines())
    assert [(row["number"], row["file_sha256s"]) for row in rows] == [("2", ""), ("3", sha256("otherfullbytes"))]
    assert exported_bytes(tmp_path / "mbox").count(b"[file: ") == 1
    assert exported_bytes(tmp_path / "files").count(b"File: ") == 1
    with closing(sqlite3.connect(tmp_path / "asagi" / "asagi.db")) as asagi:
        assert asagi.execute("SELECT num, media_orig IS NOT NULL FROM a ORDER BY num").fetchall() == [(2, 0), (3, 1)]
        assert asagi.execute("SELECT num FROM a_deleted").fetchall() == [(1,)]


def test_nothing_cites_the_tag_of_a_tombstone_as_if_it_were_shown(archive):
    client = TestClient(create_app(archive.config))
    withdraw(archive, tag("post", 1))
    withdraw(archive, tag("post", 2), "key2")
    posts = client.get(f"/r/{tag('thread', 1)}?format=jsonld").json()["sioc:container_of"]
    assert [(post["@type"], "sioc:attachment" in post) for post in posts] == [
        ("as:Tombstone", False),
        ("sioc:Post", False),
    ]
    assert sha256("replyfullbytes") not in client.get(f"/r/{tag('post', 2)}").raise_for_status().text
    withdraw(archive, tag("thread", 1))
    assert client.get("/r/tag:archive.example,2023-01-01:label/ourlabel?format=json").json()["threads"] == []
