"""Typed values out of JSON objects that may hold anything."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from html import unescape
from typing import Any

from chancore.limits import MAX_TIME as MAX_TIME
from chancore.uri import MAX_NUMBER

MAX_FILES_PER_POST = 100

Json = dict[str, Any]

_HEX_MD5 = re.compile(r"[0-9a-fA-F]{32}")
_BASE64_MD5 = re.compile(r"[A-Za-z0-9+/]{22}==")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,31}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")


def as_integer(value: Any, most: int = MAX_NUMBER) -> int | None:
    """A whole number from 0 to `most`, sent as a number or as digits."""
    if type(value) is str:
        value = int(value) if len(value) < 20 and value.isascii() and value.isdigit() else None
    elif type(value) is float:
        value = int(value) if value.is_integer() and value < 2**53 else None
    return value if type(value) is int and 0 <= value <= most else None


def as_number(value: Any) -> int | None:
    """A post's number."""
    return as_integer(value) or None


def as_flag(value: Any) -> bool:
    return value is True or bool(as_integer(value))


def as_text(value: Any) -> str | None:
    return value if type(value) is str and value else None


def as_object(value: Any) -> Json:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def iso_time(value: Any) -> int | None:
    """Unix seconds from an ISO 8601 time, which is UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(value)
        return as_integer(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), MAX_TIME)
    except (TypeError, ValueError, OverflowError):
        return None


def unescaped(text: str | None) -> str | None:
    """Undo HTML escaping. Only whole entities count, so that `R&copy` survives a source that left it bare."""
    return text and _ENTITY.sub(lambda entity: unescape(entity[0]), text)


class Fields:
    """A post's or a file's fields. Reading one takes it out; one of the wrong type stays, so `rest` loses nothing."""

    __slots__ = ("rest",)

    def __init__(self, raw: Any) -> None:
        self.rest: Json = as_object(raw).copy()

    def text(self, key: str) -> str | None:
        value = self.rest.get(key)
        if value is None or type(value) in (str, int):  # PHP sends a subject such as 404 as a number
            self.rest.pop(key, None)
            return None if value in (None, "") else str(value)
        return None

    def integer(self, key: str, most: int = MAX_NUMBER) -> int | None:
        value = self.rest.get(key)
        number = as_integer(value, most)
        if number is not None or value is None:
            self.rest.pop(key, None)
        return number

    def time(self, key: str) -> int | None:
        return self.integer(key, MAX_TIME)

    def flag(self, key: str) -> bool:
        return self.rest.pop(key) if type(self.rest.get(key)) is bool else bool(self.integer(key))

    def md5(self, key: str) -> str | None:
        """In hex, whether it was sent so or in base64."""
        value = as_text(self.rest.get(key)) or ""
        if _BASE64_MD5.fullmatch(value):
            return base64.b64decode(self.rest.pop(key)).hex()
        return str(self.rest.pop(key)).lower() if _HEX_MD5.fullmatch(value) else None

    def files(self, key: str) -> list[Fields]:
        """The objects in a list of attachments. A list with anything else in it, or too long, also stays in `rest`."""
        value = self.rest.get(key)
        files = [Fields(item) for item in as_list(value)[:MAX_FILES_PER_POST] if type(item) is dict]
        if value is None or (type(value) is list and len(files) == len(value)):
            self.rest.pop(key, None)
        return files

    def split(self, keys: Iterable[str]) -> Fields:
        """Move these keys to a new `Fields`."""
        return Fields({key: self.rest.pop(key) for key in keys if key in self.rest})

    def drop(self, *keys: str) -> None:
        for key in keys:
            self.rest.pop(key, None)
