"""A row of an Asagi table as a post."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import orjson

from chancore import File, Post, Quote
from chancore.asagi_markup import asagi_to_html
from chancore.limits import MAX_TIME
from chancore.markup import read_comment
from chancore.markup_limits import MAX_TAG_CHARS
from chancore.markup_pieces import QUOTE
from chancore.uri import MAX_NUMBER
from chancore.values import md5_from_base64
from crawler.importers.base import Clock
from spiders.fields import unescaped
from storage.asagi import CAPCODES, AsagiRow

UPLOAD_SLACK = 600  # seconds between a post's time and that in its file's name
MAX_EXIF_NESTING = 8


_GROUPED_DIGITS = re.compile(r"[0-9]{1,3}(?:([,' \xa0\u202f])[0-9]{3})(?:\1[0-9]{3})*|[0-9]{1,3}(?:\.[0-9]{3}){2,}")
_WHOLE = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"[0-9](\.[0-9]{1,17})?e\+[0-9]{2}")
_NEEDS_READING = re.compile(r"[\[\r\0\ufeff]|,[0-9]")  # BBCode, what the parser drops, or a quote of a ghost post
_FLAGS = {"true": 1, "yes": 1, "t": 1, "y": 1, "false": 0, "no": 0, "f": 0, "n": 0, "": 0}


def integer(row: AsagiRow, column: str, most: int = MAX_NUMBER) -> int:
    """0 where the cell is empty."""
    if not (value := row[column]):
        return 0
    number = value if type(value) is int else spelled_number(str(value))
    if number is None or not 0 <= number <= most:
        raise ValueError(f"{column} is {value!r:.40}, not {'Unix seconds' if most != MAX_NUMBER else 'a whole number'}")
    return number


def spelled_number(text: str) -> int | None:
    """A number as a spreadsheet writes it. 1.7E+09 has lost digits, and 1.234 could be either of two."""
    if text.isdecimal() and len(text) < 19:
        return int(text)
    if _GROUPED_DIGITS.fullmatch(text := text.strip().lower()) and len(text) < 24:
        return int(re.sub(r"\D", "", text))
    if _EXPONENT.fullmatch(text):
        number = Decimal(text)
        return int(number) if number == int(number) and int(number.as_tuple().exponent) <= 0 else None
    return int(whole[1]) if (whole := _WHOLE.fullmatch(text)) else _FLAGS.get(text)


def _text(row: AsagiRow, column: str) -> str | None:
    if (value := row[column]) is None:
        return None
    if type(value) is not str:
        value = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return value.replace("\0", "\ufffd") or None


def _trimmed(row: AsagiRow, column: str) -> str | None:
    return None if row[column] is None else (_text(row, column) or "").strip() or None


def from_new_york(wall_clock: int) -> tuple[int, int]:
    """The two Unix times that a New York time may stand for. They differ only in the hour when summer time ends."""
    first, second = _hour_from_new_york(wall_clock - (seconds := wall_clock % 3600))
    return first + seconds, second + seconds


@lru_cache(maxsize=4096)
def _hour_from_new_york(wall_clock: int) -> tuple[int, int]:
    moment = datetime.fromtimestamp(wall_clock, UTC).replace(tzinfo=ZoneInfo("America/New_York"))
    return int(moment.timestamp()), int(moment.replace(fold=1).timestamp())


def text_and_quotes(comment: str, html: str) -> tuple[str, tuple[Quote, ...]]:
    """Most comments have no markup, and reading their HTML back would only give what was typed."""
    if len(comment) > MAX_TAG_CHARS or _NEEDS_READING.search(comment):
        return read_comment(html, "foolfuuka")
    quotes = (Quote(board or None, int(number)) for board, number in QUOTE.findall(comment))
    return comment.rstrip().lstrip("\n"), tuple({quote: None for quote in quotes if 0 < quote.number <= MAX_NUMBER})


def _time(row: AsagiRow, clock: Clock, previous: int) -> int:
    if exact := integer(row, "unix_timestamp", MAX_TIME):
        return exact
    if not (stated := integer(row, "timestamp", MAX_TIME - 86400)):
        raise ValueError("timestamp is empty")
    if clock == "utc":
        return stated
    first, second = from_new_york(stated)
    if second <= first:
        return first
    uploaded = (_trimmed(row, "media_orig") or "")[:10]
    if uploaded.isdecimal():
        return second if abs(int(uploaded) - second) < UPLOAD_SLACK else first
    return second if first < previous - UPLOAD_SLACK else first


def post_of(row: AsagiRow, clock: Clock, previous: int) -> Post:
    """`previous` is the time of the post before it in its thread."""
    if not (number := integer(row, "num")):
        raise ValueError("num is empty")
    time, sub_number = _time(row, clock, previous), integer(row, "subnum")
    if row["taken_down"]:
        return Post(number, time, sub_number=sub_number)
    html = asagi_to_html(comment, is_ghost=bool(sub_number)) if (comment := _text(row, "comment")) else None
    text, quotes = text_and_quotes(comment, html) if comment and html else (None, ())
    deleted, expired = bool(integer(row, "deleted")), integer(row, "timestamp_expired", MAX_TIME - 86400)
    capcode, country = _trimmed(row, "capcode"), _trimmed(row, "poster_country")
    is_code = len(country or "") == 2  # Ritual writes the country's name
    extra = {"email": _text(row, "email"), "country_name": None if is_code else country, "exif": _exif(row)}
    is_archived_by_ritual = clock == "utc" and expired  # which marks every such thread as locked
    extra |= {"sticky": integer(row, "sticky"), "locked": not is_archived_by_ritual and integer(row, "locked")}
    return Post(
        number,
        time,
        html=html or None,
        text=text or None,
        quotes=quotes,
        name=_text(row, "name"),
        trip=_trimmed(row, "trip"),
        capcode=None if capcode in (None, "N", "n") else CAPCODES.get(str(capcode).upper(), capcode),
        poster_id=_trimmed(row, "poster_hash"),
        country=country if is_code else None,
        subject=_text(row, "title"),
        sub_number=sub_number,
        deleted=deleted,
        # Archivers that keep UTC put the time of the thread's archiving here, not that of the deletion.
        deleted_at=from_new_york(expired)[0] if deleted and expired and clock == "new-york" else None,
        files=(_file(row),) if _trimmed(row, "media_hash") or _trimmed(row, "media_orig") else (),
        extra={key: value for key, value in extra.items() if value},
    )


def _exif(row: AsagiRow) -> Any:
    if not (text := _trimmed(row, "exif")) or text.count("[") + text.count("{") > MAX_EXIF_NESTING:
        return text
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _file(row: AsagiRow) -> File:
    md5 = md5_from_base64(_trimmed(row, "media_hash") or "")
    extra = {
        "media_orig": _trimmed(row, "media_orig"),
        "preview_orig": _trimmed(row, "preview_orig"),
        "tn_w": integer(row, "preview_w"),
        "tn_h": integer(row, "preview_h"),
    }
    return File(
        key=md5,
        name=unescaped(_text(row, "media_filename")),
        size=integer(row, "media_size") or None,
        md5=md5,
        width=integer(row, "media_w") or None,
        height=integer(row, "media_h") or None,
        spoiler=bool(integer(row, "spoiler")),
        banned=bool(integer(row, "banned")),
        extra={key: value for key, value in extra.items() if value},
    )
