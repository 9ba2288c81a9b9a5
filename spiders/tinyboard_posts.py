"""One post on a page of Tinyboard, vichan or a fork. Its fields are those that vichan's JSON would give."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from chancore import Post, Supplier
from spiders.fields import MAX_FILES_PER_POST, Json, iso_time
from spiders.parsing import text_and_quotes
from spiders.tinyboard_files import read_files
from spiders.tinyboard_page import (
    Classes,
    Element,
    classes_of,
    detach,
    inner_html,
    outer_html,
    remove,
    text_of,
    without_closing_marks,
)

_NOTICES = {"public_ban": "ban_msg", "public_warning": "warning_msg"}
_STATES = {  # the class of each one's icon, and the `alt` of its picture
    "sticky": ("fa-thumb-tack", "Sticky"),
    "locked": ("fa-lock", "Locked"),
    "cyclical": ("fa-refresh", "Cyclical"),
}
_ADDED_BY_SCRIPTS = ("(OP)", "(You)")  # after quotes, in a page that a browser saved
# vichan means to write the letter Z, but PHP reads that as the zone's offset, which is always 0.
_ZERO_FOR_Z = re.compile(r"(?<=T[0-9]{2}:[0-9]{2}:[0-9]{2})0$")
_POSTER_ID = re.compile(r"\bID:\s*(\S+)")
_FLAG_CODE = re.compile(r"\bflag-([\w-]+)|([\w-]{1,64})\.\w+$")
_PLAYERS = ("iframe", "object", "embed")


class ShownPost(NamedTuple):
    post: Post
    is_shortened: bool  # an index page shows only the start of a long comment


def read_post(
    supplier: Supplier, board: str, number: int, element: Element, before: Sequence[Element] | None = None
) -> ShownPost | None:
    """None if it lacks a time or a comment's element. `before` is given for an opening post: what precedes it.

    This takes the post's element apart.
    """
    parts = Classes(element)
    if (body := parts.first("body")) is None:
        return None
    detach(body)  # staff may write any HTML there, so nothing else is looked for in it
    parts = Classes(element)
    intro = parts.first("intro")
    if (time := _time(element if intro is None else intro)) is None:
        return None
    in_body = Classes(body)
    extra = _take_notices(in_body) | _email(parts)
    html = _comment(body)
    text, quotes = text_and_quotes(html, "tinyboard")
    country = _read_flag(parts, extra)
    if before is not None:
        extra |= _states(parts)
    around = [each for top in (*(before or ()), element) for each in top.iter("*")]
    if embed := _embed(around):
        extra["embed"] = embed
    files = read_files(supplier, board, around)
    if len(files) > MAX_FILES_PER_POST:
        extra["files"] = [file.urls[0] if file.urls else None for file in files]
    post = Post(
        number,
        time,
        html=html or None,
        text=text,
        quotes=quotes,
        name=without_closing_marks(parts.text("name") or "") or None,
        trip=(parts.text("trip") or "").strip() or None,
        capcode=(parts.text("capcode") or "").strip().removeprefix("##").strip() or None,
        poster_id=_poster_id(parts, intro),
        country=country,
        subject=without_closing_marks(parts.text("subject") or "") or None,
        files=files[:MAX_FILES_PER_POST],
        extra=extra,
    )
    return ShownPost(post, "toolong" in in_body)


def _time(intro: Element) -> int | None:
    written = next((element.get("datetime", "").strip() for element in intro.iter("time")), "")
    return iso_time(_ZERO_FOR_Z.sub("Z", written))


def _take_notices(in_body: Classes) -> Json:
    """The page puts a ban message in the comment, and the JSON does not."""
    notices = {}
    for name, key in _NOTICES.items():
        for element in in_body.all(name):
            notices[key] = escape(text_of(element).strip().removeprefix("(").removesuffix(")"))
            remove(element)
    return notices


def _comment(body: Element) -> str:
    for small in list(body.iter("small")):
        if text_of(small) in _ADDED_BY_SCRIPTS:
            remove(small)
    return inner_html(body)


def _email(parts: Classes) -> Json:
    link = parts.first("email")
    address = "" if link is None else link.get("href", "").removeprefix("mailto:")
    return {"email": escape(address, quote=False)} if address else {}


def _read_flag(parts: Classes, extra: Json) -> str | None:
    """Put the flag's name in `extra`, and return its code if it is a country's."""
    if (flag := parts.first("flag")) is None:
        return None
    found = _FLAG_CODE.search(flag.get("class")) or _FLAG_CODE.search(flag.get("src", "")[-100:])
    code, name = (found[1] or found[2]) if found else "", flag.get("alt") or flag.get("title")
    is_country = bool(name and re.fullmatch("[a-z]{2}", code))
    if name or code:
        extra["country_name" if is_country else "flag_name"] = name or code
    return code.upper() if is_country else None


def _states(parts: Classes) -> Json:
    pictures = {element.get("alt") for element in parts.all("icon")}
    return {key: int(icon in parts or alt in pictures) for key, (icon, alt) in _STATES.items()}


def _poster_id(parts: Classes, intro: Element | None) -> str | None:
    """Tinyboard writes it as bare text, which a poster's name or subject never is."""
    if "poster_id" in parts or intro is None:
        return (parts.text("poster_id") or "").strip() or None
    found = _POSTER_ID.search(" ".join(child.tail or "" for child in intro))
    return found[1] if found else None


def _embed(elements: Sequence[Element]) -> str | None:
    players = (each for each in elements if each.tag in _PLAYERS or "video-container" in classes_of(each))
    return next(map(outer_html, players), None)
