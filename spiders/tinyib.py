"""TinyIB. Each board is an installation of its own, so there is no list of boards, and no thread ever moves."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from chancore import File, Post, Snapshot
from spiders.base import BadResponse, EngineSpider, Entry, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_list, as_number, as_object, as_text, unescaped
from spiders.parsing import (
    expect_list,
    expect_thread,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
    values,
)

_SIGNS = ("timestamp", "bumped", "replies", "images", "stickied", "locked", "subject", "message", "file", "thumb")
_FILE_KEYS = (
    *("file", "file_hex", "file_original", "file_size", "file_size_formated", "image_width", "image_height"),
    *("thumb", "thumb_width", "thumb_height"),
)
_BAN_MESSAGE = re.compile(r'<br>\s?<span class="banmessage">\(([^<>]*)\)</span><br>')
_DURATION = re.compile(r"(?P<duration>[0-9]{1,4}:[0-9]{2})(?:, (?P<name>.*))?", re.S)
_TIMED = (".webm", ".mp4")


class TinyibSpider(EngineSpider):
    name = "tinyib"
    traits = Traits(keeps_ended_threads=True, alters_uploads=True)

    def catalog_url(self, board: str) -> str:
        return f"{self._folder(self.supplier.api_url, board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        return read_entries(board, expect_list(as_object(data).get("threads"), "a catalog"), "id", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self._folder(self.supplier.api_url, board)}/res/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        if not (posts := expect_list(as_object(data).get("posts"), "a thread")):
            raise BadResponse("the thread has no posts")
        opener, replies = as_object(posts[0]), posts[1:]
        # Where the opener is too broken to say which thread this is, its replies still do.
        expect_thread(number, as_number(opener.get("id")) or next(filter(None, values(replies, "parent")), None))
        return self._snapshot(board, number, opener, replies, None)

    @classmethod
    def saved_thread(cls, data: Any) -> tuple[int, str | None] | None:
        first = as_object(next(iter(as_list(as_object(data).get("posts"))), None))
        number = as_number(first.get("parent")) or as_number(first.get("id"))
        return (number, None) if number and "timestamp" in first else None

    def _folder(self, site: str, board: str) -> str:
        return site if board == self.supplier.root_board else f"{site}/{segment(board)}"

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        count = as_integer(raw.get("replies"))

        def snapshot() -> Snapshot | None:
            preview = self._snapshot(board, number, raw, [], count)
            return preview if preview.opener and count is not None else None

        signs = signature(*(str(raw.get(key)) for key in _SIGNS))  # a number may come as a string at any time
        return Entry(number, signs, count or 0, snapshot, unescaped(as_text(raw.get("subject"))))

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
            sticky=as_flag(opener.get("stickied")),
        )

    def _post(self, board: str, raw: Any) -> Post | None:
        fields = Fields(raw)
        number, time = fields.integer("id"), fields.time("timestamp")
        if not number or time is None:
            return None
        fields.drop("parent")
        for key in ("bumped", "stickied", "locked", "replies", "images"):
            if (value := as_integer(fields.rest.get(key))) is not None:
                fields.rest[key] = value
        html = fields.text("message") or ""
        if bans := _BAN_MESSAGE.findall(html):  # staff append it to the comment, which is no edit by the poster
            html, fields.rest["ban_msg"] = _BAN_MESSAGE.sub("", html), " ".join(bans)
        text, quotes = text_and_quotes(html, self.name)
        trip = fields.text("tripcode")
        return Post(
            number,
            time,
            html=html or None,
            text=text,
            quotes=quotes,
            name=unescaped(fields.text("name")),
            trip=trip and f"!{trip}",
            subject=unescaped(fields.text("subject")),
            files=self._take_file(board, fields),
            extra=fields.rest,
        )

    def _take_file(self, board: str, post: Fields) -> tuple[File, ...]:
        stored = post.rest.get("file")
        if type(stored) is str and "<" in stored:  # an embed: `file_hex` is its service, and `file_original` its title
            post.rest["embed"] = post.rest.pop("file")
            return ()
        if not as_text(stored):
            post.drop(*(key for key in _FILE_KEYS if post.rest.get(key) in (None, "", 0, "0")))
            return ()
        fields, folder = post.split(_FILE_KEYS), self._folder(self.supplier.media_url, board)
        stored, thumb, md5 = fields.text("file") or "", fields.text("thumb"), fields.md5("file_hex")
        name = unescaped(fields.text("file_original"))
        if stored.endswith(_TIMED) and (timed := _DURATION.fullmatch(name or "")):
            name, fields.rest["duration"] = timed["name"], timed["duration"]
        for key in ("thumb_width", "thumb_height"):
            if value := fields.integer(key):
                fields.rest[key] = value
        fields.drop("file_size_formated")
        file = File(
            key=md5,
            name=name or stored,
            size=fields.integer("file_size") or None,
            md5=md5,
            width=fields.integer("image_width") or None,
            height=fields.integer("image_height") or None,
            urls=(f"{folder}/src/{segment(stored)}",) if stored.strip(".") else (),
            thumb_urls=(f"{folder}/thumb/{segment(thumb)}",) if thumb and thumb.strip(".") else (),
            extra=fields.rest,
        )
        return (file,)
