"""yotsuba, the engine of 4chan."""

from __future__ import annotations

from functools import partial
from typing import Any

from chancore import File, Post, Snapshot
from spiders.base import BadResponse, Board, EngineSpider, Entry, Page, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_list, as_number, as_object, as_text, unescaped
from spiders.notices import yotsuba_notice
from spiders.parsing import (
    expect_list,
    opener_and_replies,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
    values,
)

REPLIES_FOR_A_TAIL = 100
MAX_PREVIEWS = 100  # replies read from one catalog entry
FLASH_BOARD = "f"
_SIGNS = ("time", "last_modified", "replies", "images", "sticky", "closed", "sticky_cap", "filedeleted", "spoiler")
_FILE_KEYS = ("tim", "filename", "ext", "fsize", "md5", "w", "h", "tn_w", "tn_h", "m_img", "spoiler", "filedeleted")


class YotsubaSpider(EngineSpider):
    name = "yotsuba"
    traits = Traits(
        previews=True, reveals_edits=True, reveals_cycling=True, throttles_videos=True, has_recompressing_cdn=True
    )

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        pages = values(expect_list(data, "a catalog"), "threads")
        threads = [thread for page in pages for thread in expect_list(page, "a catalog")]
        return read_entries(board, threads, "no", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/thread/{number}.json"

    def tail_url(self, board: str, number: int, reply_count: int) -> str | None:
        if reply_count < REPLIES_FOR_A_TAIL:
            return None
        return f"{self.supplier.api_url}/{segment(board)}/thread/{number}-tail.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        head, replies = opener_and_replies(number, data)
        is_tail = "tail_id" in head or ("tail_size" in head and "time" not in head)
        if not is_tail:
            return self._snapshot(board, number, head, head, replies, None)
        if (count := as_integer(head.get("replies"))) is None:
            raise BadResponse("the thread's tail has no reply count")
        return self._snapshot(board, number, head, None, replies, count)

    def boards_url(self) -> str:
        return f"{self.supplier.api_url}/boards.json"

    def read_boards(self, url: str, data: Any) -> Page:
        boards = map(as_object, expect_list(as_object(data).get("boards"), "a list of boards"))
        return Page(
            [
                Board(name, as_text(board.get("title")), as_flag(board.get("is_archived")))
                for board in boards
                if (name := as_text(board.get("board")))
            ]
        )

    def archive_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/archive.json"

    def read_archive(self, board: str, url: str, data: Any) -> Page:
        return Page(sorted(set(filter(None, map(as_number, expect_list(data, "a list of archived threads"))))))

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        count, shown = as_integer(raw.get("replies")), as_list(raw.get("last_replies"))[-MAX_PREVIEWS:]

        def snapshot() -> Snapshot | None:
            preview = self._snapshot(board, number, raw, raw, shown, count)
            return preview if preview.opener and count is not None else None

        signs = signature(*map(raw.get, _SIGNS), values(shown, "no"))
        return Entry(number, signs, count or 0, snapshot, cyclic=as_flag(raw.get("sticky_cap")))

    def _snapshot(
        self, board: str, number: int, head: Json, opener: Json | None, replies: list[Any], count: int | None
    ) -> Snapshot:
        posts = read_posts(opener, replies, partial(self._post, board))
        archived = as_flag(head.get("archived"))
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            reply_count=count,
            unreadable=posts.unreadable,
            locked=as_flag(head.get("closed")) and not archived,  # archiving closes every thread
            archived=archived,
            sticky=as_flag(head.get("sticky")),
            cyclic=as_flag(head.get("sticky_cap")),
            notice=yotsuba_notice(posts.replies),
        )

    def _post(self, board: str, raw: Any) -> Post | None:
        fields = Fields(raw)
        number, time = fields.integer("no"), fields.time("time")
        if not number or time is None:
            return None
        fields.drop("resto", "last_replies")
        html = fields.text("com")
        text, quotes = text_and_quotes(html, self.name)
        has_file = raw.get("tim") or raw.get("ext") or raw.get("md5") or as_flag(raw.get("filedeleted"))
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
            files=(self._file(board, fields.split(_FILE_KEYS)),) if has_file else (),
            extra=fields.rest,
        )

    def _file(self, board: str, fields: Fields) -> File:
        folder = f"{self.supplier.media_url}/{segment(board)}"
        tim, ext = as_integer(fields.rest.get("tim")), as_text(fields.rest.get("ext")) or ""
        stem, md5, deleted = fields.text("filename"), fields.md5("md5"), fields.flag("filedeleted")
        # Flash files go by the uploader's name, and clients disagree on whether its entities are part of it.
        stems = (unescaped(stem), stem) if board == FLASH_BOARD else (tim,)
        urls = [f"{folder}/{segment(f'{name}{ext}')}" for name in dict.fromkeys(stems) if name and ext]
        return File(
            key=md5,
            name=stem and f"{unescaped(stem)}{ext}",
            size=fields.integer("fsize"),
            md5=md5,
            width=fields.integer("w"),
            height=fields.integer("h"),
            urls=() if deleted else tuple(urls),
            thumb_urls=(f"{folder}/{tim}s.jpg",) if tim and board != FLASH_BOARD and not deleted else (),
            spoiler=fields.flag("spoiler"),
            deleted=deleted,
            extra=fields.rest,
        )
