"""Helpers for reading catalogs and threads, shared by every engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from chancore import Post, Quote
from chancore.markup import read_comment
from spiders.base import BadResponse, Entries, Entry
from spiders.fields import Json, as_integer, as_number, as_object

MAX_POSTS_PER_THREAD = 50_000
MAX_THREADS_PER_CATALOG = 20_000
MAX_LIST_PAGES = 1_000  # of a board list or an archive list


class Posts(NamedTuple):
    opener: Post | None
    replies: tuple[Post, ...]
    unreadable: int


def segment(name: object) -> str:
    """A board's or a file's name as one part of a URL."""
    return quote(str(name), safe="", errors="replace")


def absolute_urls(base: str, *links: str | None) -> tuple[str, ...]:
    """The links that are, or against `base` become, web addresses; each once."""
    urls = []
    for link in filter(None, links):
        try:
            urls.append(urljoin(f"{base}/", link))
        except ValueError:
            continue
    return tuple(dict.fromkeys(url for url in urls if url.startswith(("http://", "https://"))))


def signature(*values: Any) -> str:
    return blake2b(ascii(values).encode(), digest_size=8).hexdigest()


def text_and_quotes(html: str | None, engine: str) -> tuple[str | None, tuple[Quote, ...]]:
    text, quotes = read_comment(html, engine) if html else (None, ())
    return text or None, quotes


def expect_list(value: Any, what: str) -> list[Any]:
    if type(value) is not list:
        raise BadResponse(f"the JSON is not {what}")
    return value


def expect_object(value: Any, what: str) -> Json:
    if type(value) is not dict:
        raise BadResponse(f"the JSON is not {what}")
    return value


def expect_thread(asked: int, found: Any) -> None:
    if as_number(found) != asked:
        raise BadResponse(f"asked for thread {asked}, but got {as_number(found) or 'no thread number'}")


def read_posts(opener: Json | None, replies: list[Any], read: Callable[[Any], Post | None]) -> Posts:
    """Read each post by itself, so that a malformed one costs no other. A post that is sent twice counts once."""
    if len(replies) >= MAX_POSTS_PER_THREAD:
        raise BadResponse(f"the thread has more than {MAX_POSTS_PER_THREAD:,} posts")
    first = None if opener is None else read(opener)
    unreadable = int(opener is not None and first is None)
    posts = {(first.number, 0): first} if first else {}
    for raw in replies:
        if post := read(raw):
            posts.setdefault((post.number, post.sub_number), post)
        else:
            unreadable += 1
    return Posts(first, tuple(post for post in posts.values() if post is not first), unreadable)


def read_entries(board: str, threads: list[Any], key: str, read: Callable[[str, int, Json], Entry]) -> Entries:
    """An entry for each of the board's own threads that has a number under `key`, however malformed the rest is."""
    if len(threads) > MAX_THREADS_PER_CATALOG:
        raise BadResponse(f"the catalog has more than {MAX_THREADS_PER_CATALOG:,} threads")
    numbered = [(number, raw) for raw in threads if (number := as_number(as_object(raw).get(key)))]
    if threads and not numbered:
        raise BadResponse("no thread in the catalog has a number")
    entries: dict[int, Entry] = {}
    for number, raw in numbered:
        home = raw.get("board") or raw.get("boardUri")  # an overboard mixes in the threads of other boards
        if number not in entries and (type(home) is not str or home.lower() == board.lower()):
            entries[number] = read(board, number, raw)
    found = Entries(entries.values())
    found.unreadable = len(threads) - len(numbered)
    return found


def opener_and_replies(number: int, data: Any) -> tuple[Json, list[Any]]:
    """Split the `{"posts": […]}` of yotsuba and its imitators, having checked that it is the thread asked for."""
    posts = expect_list(as_object(data).get("posts"), "a thread")
    if not posts:
        raise BadResponse("the thread has no posts")
    opener, replies = as_object(posts[0]), posts[1:]
    # Where the opener is too broken to say which thread this is, its replies still do.
    expect_thread(number, as_number(opener.get("no")) or next(filter(None, values(replies, "resto")), None))
    return opener, replies


def values(objects: Iterable[Any], key: str) -> list[Any]:
    return [as_object(item).get(key) for item in objects]


def next_page(url: str, page_count: Any) -> tuple[str, ...]:
    """The page after this one, if there is one, in a list whose URLs end in `page=N` or, on the first, in nothing."""
    stem, marker, digits = url.rpartition("page=")
    page = as_integer(digits) or 1
    if page > MAX_LIST_PAGES:
        raise BadResponse(f"the list has more than {MAX_LIST_PAGES:,} pages, the limit")
    if page >= (as_integer(page_count) or 1):
        return ()
    return (f"{stem}page={page + 1}" if marker else f"{url}{'&' if '?' in url else '?'}page=2",)
