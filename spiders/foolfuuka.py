"""FoolFuuka, the engine of most third-party archives."""

from __future__ import annotations

from typing import Any

from chancore import File, Post, Snapshot
from chancore.asagi_markup import asagi_to_html
from spiders.base import BadResponse, Board, EngineSpider, Entry, Page, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_list, as_object, as_text, unescaped
from spiders.notices import yotsuba_notice
from spiders.parsing import (
    absolute_urls,
    expect_list,
    expect_object,
    expect_thread,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
    values,
)

_CAPCODES = {"N": None, "M": "mod", "A": "admin", "D": "developer", "F": "founder", "V": "verified", "G": "manager"}
_PRIVATE = ("poster_ip", "delpass")
_DERIVED_ENDINGS = ("_processed", "_sanitized")


class FoolfuukaSpider(EngineSpider):
    name = "foolfuuka"
    traits = Traits(reveals_cycling=True, lists_every_thread=False)

    def catalog_url(self, board: str) -> str:
        """`by_post` is bump order. Otherwise the index has the newest threads, and hides replies to older ones."""
        return f"{self.supplier.api_url}/_/api/chan/index/?board={segment(board)}&page=1&order=by_post"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        index = {} if data == [] else expect_object(data, "an index")
        if "error" in index:
            raise BadResponse(f"the archive answered with an error: {index['error']!r:.100}")
        threads = [as_object(thread) | {"num": number} for number, thread in index.items()]
        return read_entries(board, threads, "num", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/_/api/chan/thread/?board={segment(board)}&num={number}"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot | None:
        if "error" in expect_object(data, "a thread"):
            return None
        thread = expect_object(data.get(str(number)), f"thread {number}")
        head = as_object(thread.get("op"))
        expect_thread(number, head.get("num", number))
        posts = read_posts(head if thread.get("op") else None, _members(thread.get("posts") or []), self._post)
        if not posts.opener and not posts.replies:
            raise BadResponse("the thread has no posts")
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            unreadable=posts.unreadable,
            locked=as_flag(head.get("locked")),
            sticky=as_flag(head.get("sticky")),
            notice=yotsuba_notice([post for post in posts.replies if not post.sub_number]),
        )

    def boards_url(self) -> str:
        return f"{self.supplier.api_url}/_/api/chan/archives/"

    def read_boards(self, url: str, data: Any) -> Page:
        return Page(
            [
                Board(name, as_text(board.get("name")), has_archive=False)
                for board in map(as_object, _members(as_object(data).get("archives"), "a list of boards"))
                if (name := as_text(board.get("shortname")))
            ]
        )

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        """The entry has no snapshot, because the index's counts include ghost posts and deleted ones."""
        opener, replies = as_object(raw.get("op")), raw.get("posts")
        shown = list(replies.values()) if type(replies) is dict else as_list(replies)
        signs = [values([opener, *shown], key) for key in ("num", "subnum", "timestamp", "deleted", "locked")]
        return Entry(
            number,
            signature(raw.get("omitted"), raw.get("images_omitted"), opener.get("comment"), signs),
            (as_integer(raw.get("omitted"), 2**32) or 0) + len(shown),
            lambda: None,
            subject=as_text(opener.get("title")),
            text=as_text(opener.get("comment")),
        )

    def _post(self, raw: Any) -> Post | None:
        fields = _source_fields(raw)
        number, time = fields.integer("num"), fields.time("timestamp")
        sub_number = fields.integer("subnum") or 0
        # A subnum that is left over was unreadable, and the ghost post would look like the real one.
        if not number or time is None or fields.rest.get("subnum"):
            return None
        fields.drop("thread_num", "op", "board", "formatted")
        html = asagi_to_html(fields.text("comment") or "", is_ghost=bool(sub_number)) or None
        text, quotes = text_and_quotes(html, self.name)
        capcode, deleted = fields.text("capcode"), fields.flag("deleted")
        media = fields.rest.pop("media") if type(raw.get("media")) is dict else None
        return Post(
            number,
            time,
            html=html,
            text=text,
            quotes=quotes,
            name=fields.text("name"),
            trip=fields.text("trip"),
            capcode=capcode and _CAPCODES.get(capcode, capcode),
            poster_id=fields.text("poster_hash"),
            country=fields.text("poster_country"),
            subject=fields.text("title"),
            sub_number=sub_number,
            deleted=deleted,
            deleted_at=(fields.time("timestamp_expired") or None) if deleted else None,
            files=(self._file(_source_fields(media)),) if media else (),
            extra=fields.rest,
        )

    def _file(self, fields: Fields) -> File:
        banned = fields.flag("banned") or fields.rest.get("media_status") == "banned"
        link, remote, thumb = (fields.text(key) for key in ("media_link", "remote_media_link", "thumb_link"))
        if banned:  # the links may be filled in all the same
            link = remote = thumb = None
        md5 = fields.md5("media_hash")
        return File(
            key=md5,
            name=unescaped(fields.text("media_filename")),
            size=fields.integer("media_size"),
            md5=md5,
            width=fields.integer("media_w"),
            height=fields.integer("media_h"),
            urls=absolute_urls(self.supplier.url, link, remote),
            thumb_urls=absolute_urls(self.supplier.url, thumb),
            spoiler=fields.flag("spoiler"),
            banned=banned,
            extra=fields.rest,
        )


def _members(collection: Any, what: str = "a thread") -> list[Any]:
    """PHP writes one and the same array as an object or as a list, depending on its keys."""
    return list(collection.values()) if type(collection) is dict else expect_list(collection, what)


def _source_fields(raw: Any) -> Fields:
    """A post's fields, without the archive's own renderings and without private ones, such as IP addresses."""
    fields = Fields(raw)
    fields.drop(*_PRIVATE, *(key for key in fields.rest if key.endswith(_DERIVED_ENDINGS)))
    return fields
