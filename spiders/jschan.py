"""jschan."""

from __future__ import annotations

from typing import Any

from chancore import File, Post, Snapshot
from spiders.base import Board, EngineSpider, Entry, LoggedMove, Page, Traits
from spiders.fields import MAX_TIME, Fields, Json, as_flag, as_integer, as_list, as_number, as_object, as_text, iso_time
from spiders.parsing import (
    expect_list,
    expect_thread,
    next_page,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
    values,
)

_COUNTS = ("_id", "replyposts", "replyfiles", "bumped", "sticky", "locked", "bumplocked", "cyclic")
_CONTENT = ("subject", "nomarkup", "edited", "banmessage", "spoiler")


class JschanSpider(EngineSpider):
    name = "jschan"
    traits = Traits(prunes_quiet_threads=True)

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        return read_entries(board, expect_list(data, "a catalog"), "postId", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/thread/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        replies = expect_list(as_object(data).get("replies"), "a thread")
        expect_thread(number, data.get("postId"))
        return self._snapshot(board, number, data, replies, None)

    def boards_url(self) -> str:
        return f"{self.supplier.api_url}/boards.json"

    def read_boards(self, url: str, data: Any) -> Page:
        boards = [
            Board(name, as_text(as_object(board.get("settings")).get("name")), has_archive=False)
            for board in map(as_object, expect_list(as_object(data).get("boards"), "a list of boards"))
            if (name := as_text(board.get("_id"))) and not board.get("webring")  # those are other sites' boards
        ]
        return Page(boards, next_page(url, data.get("maxPage")))

    def log_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/logs.json"

    def read_log(self, board: str, url: str, data: Any) -> Page:
        items = [as_object(item) for item in expect_list(data, "a staff log")]
        if url.endswith("/logs.json"):
            dates = map(as_object, values(items, "date"))
            days = {tuple(as_integer(date.get(part)) or 0 for part in ("year", "month", "day")) for date in dates}
            newest = sorted(filter(all, days), reverse=True)[:2]
            folder = f"{self.supplier.api_url}/{segment(board)}/logs"
            return Page([], tuple(f"{folder}/{month:02}-{day:02}-{year}.json" for year, month, day in newest))
        events = [item for item in items if "Move" in as_list(item.get("actions"))]
        links = [as_object(link) for event in events for link in as_list(event.get("postLinks"))]
        return Page(list(dict.fromkeys(move for link in links if (move := _logged_move(board, link)))))

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        count, files = as_integer(raw.get("replyposts")), as_list(raw.get("files"))

        def snapshot() -> Snapshot | None:
            preview = self._snapshot(board, number, raw, [], count)
            return preview if preview.opener and count is not None else None

        signs = signature(*map(raw.get, _COUNTS + _CONTENT), values(files, "hash"), values(files, "spoiler"))
        return Entry(number, signs, count or 0, snapshot, cyclic=as_flag(raw.get("cyclic")))

    def _snapshot(self, board: str, number: int, opener: Json, replies: list[Any], count: int | None) -> Snapshot:
        posts = read_posts(opener, replies, self._post)
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            reply_count=count,
            unreadable=posts.unreadable,
            locked=as_flag(opener.get("locked")),
            sticky=as_flag(opener.get("sticky")),
            cyclic=as_flag(opener.get("cyclic")),
        )

    def _post(self, raw: Any) -> Post | None:
        fields = Fields(raw)
        number, time = fields.integer("postId"), _time(fields)
        if not number or time is None:
            return None
        fields.drop("replies", "board", "thread")
        html = fields.text("message")
        text, quotes = text_and_quotes(html, self.name)
        return Post(
            number,
            time,
            html=html,
            text=text,
            typed=fields.text("nomarkup"),
            quotes=quotes,
            name=fields.text("name"),
            trip=fields.text("tripcode"),
            capcode=(fields.text("capcode") or "").removeprefix("##").strip() or None,
            poster_id=fields.text("userId"),
            country=fields.text("country") or as_text(as_object(raw.get("country")).get("code")),
            subject=fields.text("subject"),
            stable_id=fields.text("_id"),
            files=tuple(self._file(file, as_flag(raw.get("spoiler"))) for file in fields.files("files")),
            extra=fields.rest,
        )

    def _file(self, fields: Fields, post_is_spoilered: bool) -> File:
        raw, folder = fields.rest, f"{self.supplier.media_url}/file"
        digest, stored_as, geometry = fields.text("hash"), as_text(raw.get("filename")), as_object(raw.get("geometry"))
        urls = (f"{folder}/{segment(stored_as)}",) if stored_as else ()
        thumb_urls: tuple[str, ...] = ()
        if digest and as_flag(raw.get("hasThumb")) and (ext := as_text(raw.get("thumbextension"))):
            thumb_urls = (f"{folder}/thumb/{segment(digest + ext)}",)
        elif geometry and not raw.get("attachment") and (as_text(raw.get("mimetype")) or "").startswith("image/"):
            thumb_urls = urls  # a small image is its own thumbnail
        return File(
            key=digest,
            name=fields.text("originalFilename"),
            size=fields.integer("size"),
            width=as_integer(geometry.get("width")),
            height=as_integer(geometry.get("height")),
            urls=urls,
            thumb_urls=thumb_urls,
            spoiler=fields.flag("spoiler") or post_is_spoilered,
            extra=fields.rest,
        )


def _time(fields: Fields) -> int | None:
    """`u` is `date` in milliseconds. Whichever is read stays in `extra`, since it is finer than the post's time."""
    milliseconds = as_integer(fields.rest.get("u"), MAX_TIME * 1000)
    if milliseconds is None:
        return iso_time(fields.rest.get("date"))
    fields.drop("date")
    return milliseconds // 1000


def _logged_move(board: str, link: Json) -> LoggedMove | None:
    """Read a log link, which has the post's old number and its new board and thread. None if it did not move."""
    number, thread = as_number(link.get("postId")), as_number(link.get("thread"))
    destination = as_text(link.get("board"))
    if not number or not destination or (destination == board and thread in (number, None)):
        return None
    return LoggedMove(number, destination, thread)
