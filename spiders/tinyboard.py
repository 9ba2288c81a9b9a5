"""The web pages of Tinyboard, vichan and their forks, for sites that serve no JSON."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from chancore import Snapshot
from chancore.markup_limits import scrub
from spiders.base import BadResponse, EngineSpider, Entries, Entry, IndexPage, Settings, Traits
from spiders.parsing import MAX_LIST_PAGES, MAX_THREADS_PER_CATALOG, expect_thread, segment, signature
from spiders.tinyboard_catalog import read_cards
from spiders.tinyboard_page import NOT_THE_BOARD, Element, linked_thread, parse_page
from spiders.tinyboard_threads import ShownThread, read_thread, split_threads
from spiders.vichan import thread_folders

_OWN_MARKUP = re.compile(rb"""postcontrols|\b(?:id|class)=["']?(?:thread|Grid|mix)""")
_SLUG = re.compile(r"[0-9]+-[\w%-]{1,200}(?=(?:\+50)?\.html)")
_CATALOG_LINK = re.compile(r"(?:^|/)(?P<board>[^/]+)/(?P<page>catalog(?:\.\w{1,5}|/)?)$")
# What an empty board's form holds: its hidden fields, and the controls for deleting and reporting.
_EMPTY_BOARD = """//form[@name = 'postcontrols'][input[@name = 'board']]
    [not(*[not(self::input or self::hr or self::br or .//input[@name = 'password' or @name = 'reason'])])]"""


class TinyboardSpider(EngineSpider):
    name = "tinyboard"
    traits = Traits(previews=True, moves_replies=True, alters_uploads=True, may_need_slugs=True)
    reads_json = False

    def decode(self, body: bytes) -> str:
        return scrub(body.decode("utf-8-sig", "replace"))

    def is_own_page(self, body: bytes) -> bool:
        return bool(_OWN_MARKUP.search(body))

    def catalog_url(self, board: str) -> str:
        return f"{self._folder(board)}/catalog.html"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        cards, unreadable = read_cards(parse_page(data), board)
        if len(cards) > MAX_THREADS_PER_CATALOG:
            raise BadResponse(f"the catalog has more than {MAX_THREADS_PER_CATALOG:,} threads")
        return _each_once(
            [
                Entry(
                    card.number, card.signature, card.reply_count, lambda: None, card.subject, card.text, card.cyclic,
                    self._url_with_slug(board, card.page),
                )
                for card in cards
            ],
            unreadable,
        )  # fmt: skip

    def index_url(self, board: str, page: int) -> str:
        return f"{self._folder(board)}/{'index' if page == 1 else page}.html"

    def read_index(self, board: str, page: int, data: Any) -> IndexPage:
        root = parse_page(data)
        found = split_threads(root)
        own = [each for each in found if each.container.get("data-board", board).lower() == board.lower()]
        threads = [read_thread(self.supplier, board, each) for each in reversed(own)][::-1]
        if not any(thread.opener for thread in threads) and (own or not (found or _is_empty(root, board))):
            raise BadResponse(f"the page is no index page: {NOT_THE_BOARD}")
        # A theme may leave replies out without saying so. Then the longest previews may be cut, and a sticky's.
        says_omitted = any(thread.omitted for thread in threads)
        longest = None if says_omitted else max((len(thread.replies) for thread in threads), default=0)
        paths = [unquote(link.get("href", "")) for link in root.iter("a")]
        has_next = any(f"/{path}".endswith(f"/{board}/{page + 1}.html") or path == f"{page + 1}.html" for path in paths)
        if has_next and page >= MAX_LIST_PAGES:
            raise BadResponse(f"the board has more than {MAX_LIST_PAGES:,} index pages, the limit")
        catalogs = (link["page"] for path in paths if (link := _CATALOG_LINK.search(path)) and link["board"] == board)
        return IndexPage(
            _each_once([self._entry(thread, longest) for thread in threads], 0),
            has_next,
            next((f"{self._folder(board)}/{name}" for name in catalogs), None),
        )

    def thread_url(self, board: str, number: int) -> str:
        return f"{self._folder(board)}/{self.supplier.thread_dir}/{number}.html"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        threads = split_threads(parse_page(data))
        if len(threads) != 1:
            raise BadResponse("the page is an index page" if threads else f"the page shows no thread: {NOT_THE_BOARD}")
        expect_thread(number, threads[0].number)
        thread = read_thread(self.supplier, board, threads[0], data)
        shortened = sum(shown.is_shortened for shown in (thread.opener, *thread.replies) if shown)
        snapshot = thread.snapshot(
            (shown.post for shown in thread.replies if not shown.is_shortened),
            thread.omitted and thread.omitted + len(thread.replies),
            thread.unreadable + shortened,
        )
        if not snapshot.posts:
            raise BadResponse(f"none of the thread's posts can be read: {NOT_THE_BOARD}")
        return snapshot

    def thread_settings(self, board: str, links: Sequence[str]) -> list[Settings]:
        return thread_folders(self.supplier, board, links)

    def _folder(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}"

    def _url_with_slug(self, board: str, page: str | None) -> str | None:
        """A site that puts slugs in its addresses has no page under the bare number."""
        slug = _SLUG.match(page or "")
        return slug and f"{self._folder(board)}/{self.supplier.thread_dir}/{segment(unquote(slug[0]))}.html"

    def _entry(self, thread: ShownThread, longest: int | None) -> Entry:
        """`longest` is the most replies that a preview on the page has, if the page never says that it omits any."""
        count = len(thread.replies) + (thread.omitted or 0)
        newest = [*takewhile(lambda shown: not shown.is_shortened, reversed(thread.replies))][::-1]
        preview = thread.snapshot((shown.post for shown in newest), count)
        may_be_cut = longest is not None and (count == longest or preview.sticky)
        is_usable = preview.opener and not thread.unreadable and not may_be_cut
        posts = [shown.post for shown in (thread.opener, *thread.replies) if shown]
        opener = thread.opener.post if thread.opener else None
        return Entry(
            thread.number,
            signature(count, thread.unreadable, posts),
            count,
            lambda: preview if is_usable else None,
            opener.subject if opener else None,
            opener.text if opener else None,
            bool(opener and opener.extra["cyclical"]),
            self._url_with_slug(thread.board, thread.page),
        )


def _is_empty(root: Element, board: str) -> bool:
    forms = root.xpath(_EMPTY_BOARD)
    return bool(forms) and not any(linked_thread(link, board) for link in forms[0].xpath(".//a | following::a"))


def _each_once(entries: list[Entry], unreadable: int) -> Entries:
    found = Entries({entry.number: entry for entry in entries}.values())
    found.unreadable = unreadable
    return found
