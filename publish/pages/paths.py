"""Where each page lies below the root of a site. These names are published, so they can never change."""

from __future__ import annotations

import hashlib
import re
from functools import lru_cache
from typing import Literal

from chancore import MessageId, encode_message_id
from storage.rows import Board

Kind = Literal["msg", "thread", "tree", "gallery"]

HOME = "index.html"
LABELS = "labels/index.html"
LONGEST_NAME = 255 - len(".html")  # what common file systems allow

_NOT_PLAIN = re.compile(r"[^a-z0-9./]")


def digest(name: str) -> str:
    """Return a short hash to use in place of a name that is too long for a file."""
    return "~" + hashlib.sha256(name.encode()).hexdigest()[:32]


def message_name(message_id: str) -> str:
    """The encoded id. Where that is too long, a digest replaces the supplier and the board."""
    if len(name := encode_message_id(message_id)) <= LONGEST_NAME:
        return name
    place, _, post = message_id.rpartition("/")
    return encode_message_id(f"{digest(place)}/{post}")


@lru_cache(maxsize=1024)
def folder_name(name: str) -> str:
    """Any text as one harmless part of a path."""
    encoded = re.sub(r"^[.~]", lambda first: f"{{{ord(first[0]):02x}}}", encode_message_id(name))
    encoded = encoded.replace("\\", "{5c}")
    return encoded if len(encoded) <= LONGEST_NAME else digest(name)


def mirrored(authority: str) -> str:
    """Return the folder for another authority's pages, which keeps them apart from ours."""
    return f"mirrored/{folder_name(authority)}/" if authority else ""


def message(kind: Kind, message_id: str) -> str:
    return f"{MessageId.parse(message_id).month}/{kind}/{message_name(message_id)}.html"


def board(board: Board) -> str:
    return f"{mirrored(board.authority)}boards/{folder_name(board.supplier)}/{folder_name(board.name)}/index.html"


def board_month(of: Board, month: str) -> str:
    return f"{board(of).removesuffix('index.html')}{month}/index.html"


def label(name: str, authority: str = "") -> str:
    return f"{mirrored(authority)}label/{folder_name(name)}/index.html"


def month(month: str) -> str:
    return f"{month}/index.html"


def day(day: str) -> str:
    return f"{day[:7]}/{day[8:]}/index.html"


def paged(index: str, number: int) -> str:
    """A later page of the list that starts at `index`."""
    return index if number == 1 else f"{index.removesuffix('.html')}-{number}.html"


def anchor(message_id: str, authority: str = "") -> str:
    """The id of a post's element, which needs no escaping in a URL. `authority` keeps copies of a post apart."""
    place, _, post = message_id.rpartition("/")
    return f"p-{_plain(place + authority)}-{post.replace('.', '-')}"


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return _NOT_PLAIN.sub(lambda match: f"_{match[0].encode().hex()}_", name).replace("/", "-")
