"""vichan, and its forks lainchan, leftypol and infinity, which are told apart by the fields that they send."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from chancore import File, Post, Snapshot
from spiders.base import Board, EngineSpider, Entry, Page, Traits
from spiders.fields import Fields, Json, as_flag, as_integer, as_object, as_text, unescaped
from spiders.notices import vichan_notice
from spiders.parsing import (
    absolute_urls,
    expect_list,
    opener_and_replies,
    read_entries,
    read_posts,
    segment,
    signature,
    text_and_quotes,
)

SPOILER_SIZE = (128, 128)  # of the stock placeholder, which is the only sign of a spoiler
_COUNTS = ("time", "last_modified", "replies", "images", "omitted_images", "sticky", "locked", "cyclical")
_CONTENT = ("sub", "com", "tim", "tn_w", "tn_h", "extra_files", "files", "ban_msg", "warning_msg")
_FILE_KEYS = ("tim", "filename", "ext", "fsize", "md5", "w", "h", "tn_w", "tn_h", "spoiler", "fpath")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif", ".jxl")
_VIDEOS = (".webm", ".mp4")
_SHA256 = re.compile(r"[0-9a-f]{64}")


class VichanSpider(EngineSpider):
    name = "vichan"
    traits = Traits(moves_replies=True)

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        threads = []
        for page in map(as_object, expect_list(data, "a catalog")):
            if page.keys() != {"page"}:  # an empty board's only page has no `threads`
                threads += expect_list(page.get("threads"), "a catalog")
        return read_entries(board, threads, "no", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/res/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot:
        return self._snapshot(board, number, *opener_and_replies(number, data), None)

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
        inline = [fields.split(_FILE_KEYS)] if raw.get("tim") or raw.get("ext") or raw.get("md5") else []
        files = [self._file(board, file) for file in inline + fields.files("extra_files")]
        files += [self._leftypol_file(file) for file in fields.files("files")]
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
            files=tuple(files),
            extra=fields.rest,
        )

    def _file(self, board: str, fields: Fields) -> File:
        raw = fields.rest
        tim, ext = as_text(raw.get("tim")) or as_integer(raw.get("tim")), as_text(raw.get("ext")) or ""
        stem, md5, width, height = fields.text("filename"), fields.md5("md5"), fields.integer("w"), fields.integer("h")
        deleted = ext == "deleted"
        placeholder = bool(width) and (raw.get("tn_w"), raw.get("tn_h")) == SPOILER_SIZE != (width, height)
        could_be_own_thumb = width == height and (width or 0) > SPOILER_SIZE[0]
        marked = fields.flag("spoiler")
        folders = self._folders(board, str(tim), raw) if tim and ext and not deleted else []
        thumb_exts = [] if marked or (placeholder and not could_be_own_thumb) else self._thumb_exts(ext)
        return File(
            key=md5,
            name=stem and stem + ("" if deleted else ext),
            size=fields.integer("fsize"),
            md5=md5,
            width=width,
            height=height,
            urls=tuple(f"{full}/{segment(f'{tim}{ext}')}" for full, _ in folders),
            thumb_urls=tuple(f"{small}/{segment(f'{tim}{end}')}" for _, small in folders for end in thumb_exts),
            spoiler=marked or placeholder,
            deleted=deleted,
            extra=fields.rest,
        )

    def _folders(self, board: str, tim: str, raw: Json) -> list[tuple[str, str]]:
        """Where a file and its thumbnail may be. Later versions of infinity keep all boards' files together."""
        site = self.supplier.media_url
        own = (f"{site}/{segment(board)}/src", f"{site}/{segment(board)}/thumb")
        shared = (f"{site}/file_store", f"{site}/file_store/thumb")
        return [shared, own] if as_flag(raw.get("fpath")) or _SHA256.match(tim) else [own]

    def _thumb_exts(self, ext: str) -> list[str]:
        """The JSON never says which extension a thumbnail has: it is a setting, or the upload's own."""
        setting = self.supplier.thumb_ext
        if ext.lower() in _VIDEOS:  # another program makes a video's thumbnail, whatever the setting
            return list(dict.fromkeys([".jpg", f".{setting or 'png'}"]))
        if ext.lower() not in _IMAGES:
            return []
        return [f".{setting}"] if setting else list(dict.fromkeys([".png", ext, ".jpg", ".webp"]))

    def _leftypol_file(self, fields: Fields) -> File:
        name, md5, ext = fields.text("filename"), fields.md5("md5"), as_text(fields.rest.get("ext"))
        path, thumb = fields.text("file_path"), fields.text("thumb_path")
        deleted = "deleted" in (ext, (path or "").rpartition("/")[2])
        if name and ext and not deleted and not name.lower().endswith(f".{ext.lower()}"):
            name = f"{name}.{ext}"
        return File(
            key=md5,
            name=name,
            size=fields.integer("fsize"),
            md5=md5,
            width=fields.integer("w"),
            height=fields.integer("h"),
            urls=() if deleted else absolute_urls(self.supplier.media_url, path),
            thumb_urls=absolute_urls(self.supplier.media_url, thumb)
            if "/thumb/" in (thumb or "") and not deleted
            else (),
            spoiler=fields.flag("spoiler"),
            deleted=deleted,
            extra=fields.rest,
        )
