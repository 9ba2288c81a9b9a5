"""What engines show beside a post's comment, read from the fields that they keep it in, which are a post's `extra`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from chancore.markup_pieces import read_pieces

_PLAIN_NOTICES = ("banmessage",)  # jschan
_ESCAPED_NOTICES = ("banMessage", "ban_msg", "ban_message", "warning_msg")  # LynxChan, and vichan's forks
_PUNISHMENTS = {1: "The author was banned for this post.", 2: "The author was warned for this post."}  # Makaba
# The name of any kind of flag comes before its code.
_FLAGS = (
    "flag_name", "flagName", "troll_country_name", "country_name", "poster_country_name",
    "board_flag", "troll_country", "troll_country_code", "flagCode",
)  # fmt: skip
_STATES = {
    "sticky": ("sticky", "pinned"),
    "locked": ("locked", "closed"),
    "cyclic": ("cyclic", "cyclical", "sticky_cap", "endless"),
}
_UNSET = (None, 0, "0", "")
_KEYS = frozenset(
    [*_PLAIN_NOTICES, *_ESCAPED_NOTICES, *_FLAGS, "country", "exif", "embed", "banned"]
    + [key for keys in _STATES.values() for key in keys]
)


class Marks(NamedTuple):
    """All of it is plain text."""

    notices: tuple[str, ...] = ()  # public ban messages and warnings
    embed: str | None = None  # the web address of an embedded player
    flag: str | None = None  # the name of a country's, a board's or a poster's own flag
    states: tuple[str, ...] = ()  # of the thread that the post opens: sticky, locked, cyclic


NO_MARKS = Marks()


def marks_of(extra: Mapping[str, Any]) -> Marks:
    if _KEYS.isdisjoint(extra):
        return NO_MARKS
    notices = _texts(extra, _PLAIN_NOTICES) + [unescape(text) for text in _texts(extra, _ESCAPED_NOTICES)]
    if type(banned := extra.get("banned")) is int and banned in _PUNISHMENTS:
        notices.append(_PUNISHMENTS[banned])
    states = [state for state, keys in _STATES.items() if any(extra.get(key) not in _UNSET for key in keys)]
    if "lasthit" in extra and extra.get("parent") not in _UNSET:
        states = []  # Makaba repeats a thread's marks on its replies
    if "locked" in states and extra.get("archived") not in _UNSET and "closed" in extra:
        states.remove("locked")  # 4chan closes every thread that it archives
    return Marks(tuple(notices), _embed(extra.get("embed")), _flag(extra), tuple(states))


def _texts(fields: Mapping[str, Any], keys: tuple[str, ...]) -> list[str]:
    return [text for key in keys if isinstance(text := fields.get(key), str) and text.strip()]


def _embed(html: object) -> str | None:
    """vichan sends a player's HTML, and some forks only its address."""
    if not isinstance(html, str):
        return None
    links = (piece.detail for piece in read_pieces(html, "vichan") if piece.kind == "link")
    is_address = html.startswith(("http://", "https://")) and len(html.split()) == 1
    return html.strip() if is_address else next(links, None)


def _flag(extra: Mapping[str, Any]) -> str | None:
    names = _texts(extra, _FLAGS)
    if isinstance(country := extra.get("country"), dict):  # jschan
        names += _texts(country, ("name",))
    exif = extra.get("exif")  # Asagi keeps there whatever it has no column for
    if isinstance(exif, str) and ("troll" in exif or "flag" in exif):
        with suppress(ValueError, RecursionError):
            exif = json.loads(exif)
    if isinstance(exif, dict):
        names += _texts(exif, (*_FLAGS, "trollCountry"))
    return unescape(names[0]).lstrip("-") if names else None
