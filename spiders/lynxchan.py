"""LynxChan."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from chancore import File, Post, Snapshot
from spiders.base import BadResponse, Board, EngineSpider, Entry, LoggedMove, Page, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_number, as_object, as_text, iso_time, unescaped
from spiders.parsing import (
    absolute_urls,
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

_SIGNS = ("postCount", "fileCount", "lastBump", "locked", "pinned", "cyclic", "autoSage", "subject", "message", "thumb")
_ESCAPED = re.compile(r"&(?:lt|gt|quot|apos|#39);")  # `&` itself is sent bare, so any other entity was typed
_COUNTRY = re.compile(r"-?([a-zA-Z]{2})")
_CONTENT_HASH = re.compile(r"/\.media/([0-9a-f]{64}|[0-9a-f]{32})\b")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# The log's sentences are translated, so these go by the order of the numbers and boards in them.
_TRANSFER = re.compile(r"\b(?P<number>[0-9]+)\b[^/0-9]*/(?P<source>[^/\s]+)/[^/]*/(?P<board>[^/\s]+)/(?P<thread>)")
_MERGE = re.compile(r"(?<![^/\s])(?P<source>[^/\s]+)/(?P<number>[0-9]+)[^/]*[/\s](?P<board>[^/\s]+)/(?P<thread>[0-9]+)")
_LOGGED_MOVES = {"threadTransfer": _TRANSFER, "threadMerge": _MERGE}
_MAX_LOG_LINE = 500


class LynxchanSpider(EngineSpider):
    name = "lynxchan"
    traits = Traits(prunes_quiet_threads=True, moves_replies=True)

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        return read_entries(board, expect_list(_payload(data), "a catalog"), "threadId", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/res/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        thread = as_object(_payload(data))
        replies = expect_list(thread.get("posts"), "a thread")
        expect_thread(number, thread.get("threadId"))
        posts = read_posts(thread, replies, partial(self._post, thread))
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            unreadable=posts.unreadable,
            locked=as_flag(thread.get("locked")),
            archived=as_flag(thread.get("archived")),
            sticky=as_flag(thread.get("pinned")),
            cyclic=as_flag(thread.get("cyclic")),
        )

    def boards_url(self) -> str:
        return f"{self.supplier.api_url}/boards.js?json=1&page=1"

    def read_boards(self, url: str, data: Any) -> Page:
        listing = as_object(_payload(data))
        boards = [
            Board(name, _plain(as_text(board.get("boardName"))))
            for board in map(as_object, expect_list(listing.get("boards"), "a list of boards"))
            if (name := as_text(board.get("boardUri")))
        ]
        return Page(boards, next_page(url, listing.get("pageCount")))

    def archive_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/archives.js?json=1&boards={segment(board)}&page=1"

    def read_archive(self, board: str, url: str, data: Any) -> Page:
        listing = as_object(_payload(data))
        threads = map(as_object, expect_list(listing.get("threads"), "a list of archived threads"))
        numbers = values((thread for thread in threads if thread.get("boardUri", board) == board), "threadId")
        return Page(list(filter(None, map(as_number, numbers))), next_page(url, listing.get("pages")))

    def log_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/logs.js?json=1&boardUri={segment(board)}"

    def read_log(self, board: str, url: str, data: Any) -> Page:
        items = expect_list(_payload(data), "a staff log")
        if "/.global/logs/" not in url:
            days = sorted({day[0] for item in items if (day := _DAY.match(as_text(item) or ""))}, reverse=True)
            folder = f"{self.supplier.api_url}/.global/logs/{segment(board)}"
            return Page([], tuple(f"{folder}/{day}.json" for day in days[:2]))
        events = sorted(map(as_object, items), key=lambda event: as_text(event.get("time")) or "", reverse=True)
        return Page([move for event in events if (move := _logged_move(board, event))])

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        return Entry(
            number,
            signature(*map(raw.get, _SIGNS)),
            as_integer(raw.get("postCount")) or 0,
            lambda: None,  # the catalog has no time of posting, name or files
            subject=_plain(as_text(raw.get("subject"))),
            text=as_text(raw.get("message")) or text_and_quotes(as_text(raw.get("markdown")), self.name)[0],
            cyclic=as_flag(raw.get("cyclic")),
        )

    def _post(self, thread: Json, raw: Any) -> Post | None:
        fields = Fields(raw)
        number = fields.integer("threadId" if raw is thread else "postId")
        time = iso_time(fields.rest.get("creation"))  # which stays in `extra`, for its milliseconds
        if not number or time is None:
            return None
        fields.drop("posts", "boardUri")
        html = fields.text("markdown")
        text, quotes = text_and_quotes(html, self.name)
        name, mark, trip = (_plain(fields.text("name")) or "").partition("#")
        country = _COUNTRY.fullmatch(as_text(raw.get("flagCode")) or "")
        return Post(
            number,
            time,
            html=html,
            text=text,
            typed=fields.text("message"),
            quotes=quotes,
            name=(name if trip else name + mark) or None,
            trip=mark + trip if trip else None,
            capcode=fields.text("signedRole"),
            poster_id=fields.text("id"),
            country=country[1].upper() if country else None,
            subject=_plain(fields.text("subject")),
            files=tuple(map(self._file, fields.files("files"))),
            extra=fields.rest,
        )

    def _file(self, fields: Fields) -> File:
        path, thumb = fields.text("path") or "", fields.text("thumb") or ""
        digest = found[1] if (found := _CONTENT_HASH.search(path)) else None
        has_thumb = "/.media/" in thumb or thumb == path  # anything else is a spoiler's or a file type's icon
        if thumb and not has_thumb:
            fields.rest["thumb"] = thumb
        return File(
            key=digest or path or None,
            name=_plain(fields.text("originalName")),
            size=fields.integer("size"),
            md5=digest if digest and len(digest) == 32 else None,  # before version 2.4
            width=fields.integer("width"),
            height=fields.integer("height"),
            urls=self._media_urls(path),
            thumb_urls=self._media_urls(thumb) if has_thumb else (),
            spoiler=not has_thumb and "spoiler" in thumb,
            extra=fields.rest,
        )

    def _media_urls(self, path: str) -> tuple[str, ...]:
        return absolute_urls(self.supplier.media_url, path[1:] if path.startswith("/.media/") else path)


def _payload(data: Any) -> Any:
    """Dynamic routes wrap their answer, and report errors and maintenance in the wrapper, with status 200."""
    if type(data) is not dict or "status" not in data:
        return data
    if data["status"] != "ok":
        raise BadResponse(f"the site answered with status {data['status']!r:.40} ({data.get('data')!r:.100})")
    return data.get("data")


def _plain(text: str | None) -> str | None:
    return text and _ESCAPED.sub(lambda entity: unescaped(entity[0]) or "", text)


def _logged_move(board: str, event: Json) -> LoggedMove | None:
    pattern = _LOGGED_MOVES.get(as_text(event.get("type")) or "")
    found = pattern.search((as_text(event.get("description")) or "")[:_MAX_LOG_LINE]) if pattern else None
    if not found or found["source"] != board or not (number := as_number(found["number"])):
        return None
    return LoggedMove(number, found["board"], as_number(found["thread"]))
