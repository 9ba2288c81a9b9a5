"""A post as FoolFuuka's API writes it. Clients cast strictly, so numbers and flags are strings and nulls are kept."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from html import escape
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from chancore import FileRecord, MessageId, PostRecord, Quote, TagURI
from publish.exports.asagi_columns import content_columns, file_columns, shown_file
from publish.pages import Links
from publish.pages.comments import comment, engine_of
from storage.federation import mirror_warning
from storage.read import NumberedPost, NumberedPosts, find_message, shown_blobs
from storage.rows import Board, get_board

Json = dict[str, Any]

_PROCESSED = ("title", "name", "email", "trip", "poster_hash")
_QUOTE = re.compile(r"(?<!>)>>([0-9]{1,18})(?![0-9])")


class PostWriter:
    """`links` must be absolute, because clients use the addresses on pages of other sites."""

    def __init__(self, links: Links) -> None:
        self._links, self._archive, self._reader = links, links.lists.archive, links.lists.reader
        self._registry, self._posts = self._archive.registry, NumberedPosts(self._reader)
        self._board = cache(partial(get_board, self._archive))

    def thread(self, places: Sequence[NumberedPost]) -> list[Json]:
        """Write the posts of one thread, reading its record only once."""
        thread = self._reader.thread(places[0].thread_id) if places else None
        ids = self._posts.ids_by_message_id(places[0].thread_id) if places else {}
        records = {ids[record["message_id"]]: record for record in thread["posts"]} if thread else {}
        return [self.post(place, records.get(place.id)) for place in places]

    def post(self, place: NumberedPost, record: PostRecord | None = None) -> Json:
        record = record or self._reader.post(place.id)
        assert record and place.shown
        board, engine = self._board(place.board_id), engine_of(record["suppliers"], self._registry)
        state = self._links.lists.summaries([place.thread_id])[0].state if place.is_opener else None
        columns = content_columns(record, engine, state)
        text = self._renumbered(columns["comment"], record, board) if "stops" in record else columns["comment"]
        country = name if isinstance(name := record["extra"].get("country_name"), str) else None
        file, address = shown_file(record), partial(self._address, record, board)
        warning = {"warning": mirror_warning(TagURI.parse(record["tag"]))} if board.authority else {}
        return {
            "doc_id": str(place.id),
            "num": str(place.number),
            "subnum": str(place.sub_number),
            "thread_num": str(place.thread_number),
            "op": _number(place.is_opener),
            "timestamp": place.time,
            "timestamp_expired": record["deleted_at"] or "0",
            **columns,
            **{key: _number(columns[key]) for key in ("deleted", "sticky", "locked")},
            **{f"{key}_processed": columns[key] and escape(columns[key]) for key in _PROCESSED},
            "comment": text,
            "comment_sanitized": text or "",
            "comment_processed": str(comment(record["html"], record["text"], engine, address)),
            "nreplies": None,
            "nimages": None,
            "fourchan_date": _new_york_time(place.time),
            "formatted": False,
            "poster_country_name": country or False,
            "poster_country_name_processed": escape(country or ""),
            "extra_data": [],
            "media": self._media(place, board, record, file) | {"exif": columns["exif"]} if file else None,
            "board": {"name": board.title or board.name, "shortname": board.name},
            **warning,
        }

    def _media(self, place: NumberedPost, board: Board, record: PostRecord, file: FileRecord) -> Json:
        columns = file_columns(self._archive, record, file)
        name, thumbnail_name, hash = columns["media_orig"], columns["preview_orig"], columns["media_hash"]
        full, thumbnail = (blob and self._links.blob(*blob) for blob in shown_blobs(file))
        return {
            **{key: _number(value) if isinstance(value, int) else value for key, value in columns.items()},
            "media_id": str(place.id),
            "media": name,
            "media_filename": columns["media_filename"] or name,
            "media_filename_processed": escape(file["name"] or name),
            "preview_op": thumbnail_name if place.is_opener else None,
            "preview_reply": None if place.is_opener else thumbnail_name,
            "total": "1",
            "banned": _number(file["banned"]),
            "media_status": "banned" if file["banned"] else "normal" if full or thumbnail else "not-available",
            "safe_media_hash": hash and hash.rstrip("=").replace("+", "-").replace("/", "_"),
            "media_link": full,
            "remote_media_link": full or self._links.route(f"{quote(board.name)}/redirect/{name}"),
            "thumb_link": thumbnail,
        }

    def _address(self, record: PostRecord, board: Board, quoted: Quote) -> str:
        number = f"{quoted.number}_{quoted.sub_number}" if quoted.sub_number else quoted.number
        written_on = record["stops"][0]["board"] if "stops" in record else board.name
        return self._links.route(f"{quote(quoted.board or written_on)}/post/{number}/")

    def _renumbered(self, text: str | None, record: PostRecord, board: Board) -> str | None:
        """A moved post's text quotes numbers of its first board. Write those that the posts have on this one."""
        numbers = {}
        for reference in record["references"]:
            if reference["board"] != board.name and (id := reference["message_id"]):
                found = find_message(self._archive, MessageId.parse(id), board.authority)
                if found and found.post_id:
                    numbers[reference["number"]] = self._posts.on_board(found.post_id, board.id).number
        return text and _QUOTE.sub(lambda quoted: f">>{numbers.get(int(quoted[1]), quoted[1])}", text)


def _number(value: int) -> str:
    return str(int(value))


def _new_york_time(time: int) -> str:
    moment = datetime.fromtimestamp(time, ZoneInfo("America/New_York"))
    return f"{moment.month}/{moment.day}/{moment:%y(%a)}{moment.hour}:{moment:%M}"
