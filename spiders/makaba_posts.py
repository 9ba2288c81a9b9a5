"""One post of Makaba, with its author and its files."""

from __future__ import annotations

import re
from typing import Any

from chancore import File, Post
from spiders.fields import Fields, as_flag, as_integer, as_text, unescaped
from spiders.parsing import absolute_urls, text_and_quotes

_KILOBYTE = 1024
_MAX_LABEL = 2000  # characters read of a name or an icon
_TAG = re.compile(r"<[^<>]*>")
_BEFORE_ID = re.compile(r"(?:^|&nbsp;)ID:(?:&nbsp;| )| ID:(?:&nbsp;| (?=<span))")
_ID_TAG = re.compile(r"""\bid=["']?id_tag_(\w+)""")
_STAFF_TRIP = re.compile(r"!!%(\w+)%!!")
_COUNTRY = re.compile(r"/flags/([A-Z]{2})\.")
_ICON_TITLE = re.compile(r'\btitle="([^"]+)"')


def read_post(raw: Any, media_url: str, folder: str) -> Post | None:
    """`folder` is the URL below which the thread's `src` and `thumb` lie: the board's, or its board archive's."""
    fields = Fields(raw)
    number, time = fields.integer("num"), fields.time("timestamp")
    if not number or time is None:
        return None
    html, trip = fields.text("comment"), fields.text("trip")
    text, quotes = text_and_quotes(html, "makaba")
    name, poster_id = _author(fields)
    staff = _STAFF_TRIP.fullmatch(trip or "")
    icon = (as_text(fields.rest.get("icon")) or "")[:_MAX_LABEL]
    if title := _ICON_TITLE.search(icon):
        fields.rest.setdefault("flag_name", title[1])
    return Post(
        number,
        time,
        html=html,
        text=text,
        quotes=quotes,
        name=name,
        trip=None if staff else trip,
        capcode=("admin" if staff[1] == "adm" else staff[1].lower()) if staff else None,
        poster_id=poster_id,
        country=country[1] if (country := _COUNTRY.search(icon)) else None,
        subject=unescaped(fields.text("subject")),
        files=tuple(_file(file, media_url, folder) for file in fields.files("files")),
        extra=fields.rest,
    )


def _author(fields: Fields) -> tuple[str | None, str | None]:
    """The name and the poster id, which share one field of HTML. The field is kept if it says more than they do."""
    html = fields.text("name") or ""
    name, *rest = _BEFORE_ID.split(html[:_MAX_LABEL], maxsplit=1)
    if "<" in html or len(html) > _MAX_LABEL:
        fields.rest.setdefault("name", html)
    if not rest:
        return _plain(name), None
    # The words that the page shows are generated from the hash, and two posters can get the same ones.
    tag = _ID_TAG.search(rest[0])
    return _plain(name), tag[1] if tag else _plain(rest[0])


def _plain(html: str) -> str | None:
    return (unescaped(_TAG.sub("", html)) or "").replace("\xa0", " ").strip() or None


def _file(fields: Fields, media_url: str, folder: str) -> File:
    md5, rest = fields.md5("md5"), fields.rest
    kilobytes = as_integer(rest.get("size"), 2**40)
    path, sticker = as_text(rest.get("path")), as_text(rest.get("sticker"))
    return File(
        key=md5 or (path if sticker else None),  # a sticker has no hash, but it has one path in every post
        name=unescaped(fields.text("fullname")) or as_text(rest.get("name")),
        size=kilobytes * _KILOBYTE if kilobytes else None,
        md5=md5,
        width=fields.integer("width") or None,
        height=fields.integer("height") or None,
        urls=_urls(path, media_url, folder),
        thumb_urls=_urls(as_text(rest.get("thumbnail")), media_url, folder),
        spoiler=as_flag(rest.get("nsfw")),
        extra=rest,
    )


def _urls(path: str | None, media_url: str, folder: str) -> tuple[str, ...]:
    """Paths start at the site's root. In threads of 2016 and earlier, they start in the thread's folder."""
    if not path:
        return ()
    if path.startswith(("src/", "thumb/")):
        return absolute_urls(folder, path)
    stated = absolute_urls(media_url, path if path.startswith("//") else path.removeprefix("/"))
    # An archived thread's files move with it, and its JSON may still give their old paths.
    below_board = re.fullmatch(r"/[^/]+/((?:src|thumb)/.+)", path)
    moved = absolute_urls(folder, below_board[1]) if below_board else ()
    return tuple(dict.fromkeys((*stated, *moved)))
