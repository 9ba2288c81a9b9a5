"""Fixtures, and what must hold for any input. The fuzzer checks the same."""

import json
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

import orjson

from chancore import Supplier
from chancore.markup import read_comment, safe_html
from spiders.base import BadResponse
from spiders.registry import spider_for

ENGINES = ("yotsuba", "vichan", "lynxchan", "jschan", "foolfuuka", "makaba", "tinyib")  # those that serve JSON
SITE = "https://site.example"
_VOCABULARY = {
    "span": {
        "greentext",
        "pinktext",
        "spoiler",
        "heading",
        "ban",
        "sjis",
        "quote dead",
        "overline",
        "red",
        "green",
        "blue",
    },
    "a": {"quote", None},
    "table": {"exif"},
    **{tag: {None} for tag in ("pre", "code", "b", "i", "u", "s", "sub", "sup", "br", "tr", "td")},
}


def spider(engine, **settings):
    return spider_for(Supplier(id="site", name="Site", engine=engine, url=SITE, **settings))


def fixture(engine, kind):
    """The "catalog" of board a, or its "thread" 1."""
    return json.loads((Path(__file__).parent / "fixtures" / f"{engine}.json").read_bytes())[kind]


def web_page(name):
    """A page of board a on a real vichan, cut down to its posts. Thread 1 has one post of each kind."""
    return (Path(__file__).parent / "fixtures" / "tinyboard" / name).read_text(encoding="utf-8")


def slots(data):
    """Every (container, key) in a JSON value."""
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    return [slot for key in keys for slot in [(data, key), *slots(data[key])]]


def check_readers(reader, data):
    """Every reader either refuses the data or gives records that can be stored."""
    with suppress(BadResponse):
        _check_snapshot(reader.read_thread("a", 1, data))
    if reader.after_url("a", 1, 2, 1000):
        with suppress(BadResponse):
            tail = reader.read_after("a", 1, 2, 1000, data)
            assert not (tail and tail.whole)
            _check_snapshot(tail)
    if url := reader.archived_thread_url("a", 1):
        with suppress(BadResponse):
            _check_snapshot(reader.read_archived_thread("a", 1, url, data))
    reader.saved_thread(data)
    entries = []
    with suppress(BadResponse):
        entries = reader.read_catalog("a", data)
    if reader.index_url("a", 1):
        with suppress(BadResponse):
            entries = [*entries, *reader.read_index("a", 1, data).entries]
    for entry in entries:
        assert 0 < entry.number < 2**63 and 0 <= entry.reply_count < 2**63
        _check_snapshot(entry.snapshot())
    pages = [(reader.read_boards, url)] if (url := reader.boards_url()) else []
    if url := reader.archive_url("a"):
        pages.append((reader.read_archive, "a", url))
    if url := reader.log_url("a"):
        pages += [(reader.read_log, "a", url), (reader.read_log, "a", f"{SITE}/.global/logs/a/2026-01-01.json")]
    for read, *arguments in pages:
        with suppress(BadResponse):
            assert all(url.startswith(SITE) for url in read(*arguments, data).more)


def _check_snapshot(snapshot):
    posts = snapshot.posts if snapshot else ()
    assert len({(post.number, post.sub_number) for post in posts}) == len(posts)
    assert not snapshot or not snapshot.opener or snapshot.opener.number == snapshot.number
    for post in posts:
        assert 0 < post.number < 2**63 and 0 <= post.time < 2**32
        texts = (post.html, post.text, post.name, post.trip, post.capcode, post.poster_id, post.country, post.subject)
        assert all(text is None or (isinstance(text, str) and text and "\0" not in text) for text in texts)
        assert all(url.startswith(("http://", "https://")) for file in post.files for url in file.urls)
        orjson.dumps(post, default=tuple)


class _Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert attributes.pop("class", None) in _VOCABULARY[tag]
        if tag == "a":
            href, rel = attributes.pop("href"), attributes.pop("rel", None)
            assert href == "#q" or (href.lower().startswith(("http://", "https://")) and "noreferrer" in rel)
        assert not attributes
        if tag != "br":
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


def check_markup(html, engine):
    """Safe HTML is well nested and in our vocabulary, and links just the quotes that the text has."""
    comment, asked = read_comment(html, engine), []
    page = _Page()
    page.feed(safe_html(html, engine, lambda quote: asked.append(quote) or "#q"))
    assert not page.open
    assert tuple(dict.fromkeys(asked)) == comment.quotes
    assert all(0 < quote.number < 2**63 for quote in comment.quotes)
    assert b"\0" not in "".join([comment.text, *(quote.board or "" for quote in comment.quotes)]).encode()
