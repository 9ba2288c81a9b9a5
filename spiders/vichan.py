"""vichan, and its forks lainchan, leftypol and infinity, which are told apart by the fields that they send."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

from chancore import Post, Snapshot, Supplier
from spiders.base import Board, EngineSpider, Entry, Page, Settings, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_object, as_text, unescaped
from spiders.notices import vichan_notice
from spiders.parsing import (
    expect_list,
    opener_and_replies,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
)
from spiders.vichan_files import read_files, settings_from_links

_COUNTS = ("time", "last_modified", "replies", "images", "omitted_images", "sticky", "locked", "cyclical")
_CONTENT = ("sub", "com", "tim", "tn_w", "tn_h", "extra_files", "files", "ban_msg", "warning_msg")


class VichanSpider(EngineSpider):
    name = "vichan"
    traits = Traits(moves_replies=True, alters_uploads=True)

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        threads = []
        for page in map(as_object, expect_list(data, "a catalog")):
            if page.keys() != {"page"}:  # an empty board's only page has no `threads`
                threads += expect_list(page.get("threads"), "a catalog")
        return read_entries(board, threads, "no", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/{self.supplier.thread_dir}/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        return self._snapshot(board, number, *opener_and_replies(number, data), None)

    def thread_settings(self, board: str, links: Sequence[str]) -> list[Settings]:
        return thread_folders(self.supplier, board, links)

    def file_settings(self, board: str, tried: str, is_thumb: bool, links: Sequence[str]) -> list[Settings]:
        return settings_from_links(self.supplier, board, tried, is_thumb, links) or super().file_settings(
            board, tried, is_thumb, links
        )

    def boards_url(self) -> str:
        """Only some forks have a list of boards; vichan itself answers 404."""
        return f"{self.supplier.api_url}/boards.json"

    def read_boards(self, url: str, data: Any) -> Page:
        boards = expect_list(data.get("boards") if type(data) is dict else data, "a list of boards")
        return Page(
            [
                Board(name, as_text(board.get("title") or board.get("name")), has_archive=False)
                for board in map(as_object, boards)
                if (name := as_text(board.get("uri") or board.get("code") or board.get("board")))
            ]
        )

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        count = as_integer(raw.get("replies"))

        def snapshot() -> Snapshot | None:
            preview = self._snapshot(board, number, raw, [], count)
            return preview if preview.opener and count is not None else None

        signs = signature(*map(raw.get, _COUNTS + _CONTENT))
        return Entry(number, signs, count or 0, snapshot, cyclic=as_flag(raw.get("cyclical")))

    def _snapshot(self, board: str, number: int, opener: Json, replies: list[Any], count: int | None) -> Snapshot:
        posts = read_posts(opener, replies, partial(self._post, board))
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            reply_count=count,
            unreadable=posts.unreadable,
            locked=as_flag(opener.get("locked")),
            sticky=as_flag(opener.get("sticky")),
            cyclic=as_flag(opener.get("cyclical")),
            notice=vichan_notice(board, posts.replies),
        )

    def _post(self, board: str, raw: Any) -> Post | None:
        fields = Fields(raw)
        number, time = fields.integer("no"), fields.time("time")
        if not number or time is None:
            return None
        fields.drop("resto", "board", "last_replies")
        # A thread's own page always says 0 here, which would contradict the catalog.
        fields.drop(*(key for key in ("omitted_posts", "omitted_images") if raw.get(key) == 0))
        html = fields.text("com")
        text, quotes = text_and_quotes(html, self.name)
        return Post(
            number,
            time,
            html=html,
            text=text,
            quotes=quotes,
            name=unescaped(fields.text("name")),
            trip=fields.text("trip"),
            capcode=fields.text("capcode"),
            poster_id=fields.text("id"),
            country=fields.text("country"),
            subject=unescaped(fields.text("sub")),
            files=read_files(self.supplier, board, fields),
            extra=fields.rest,
        )


def thread_folders(supplier: Supplier, board: str, links: Sequence[str]) -> list[Settings]:
    """The folder of threads that a board's page links to most, and then the usual ones."""
    page = re.compile(rf"/{re.escape(board)}/([^?#]+)/[0-9]+[^/]*\.html")
    linked = Counter(found[1] for link in links if supplier.owns(link) and (found := page.search(unquote(link))))
    return [{"thread_dir": folder} for folder in dict.fromkeys([*dict(linked.most_common(1)), "thread", "res"])]
