"""Addresses, as one page has to write them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from chancore import Registry, TagURI
from publish.pages import paths
from storage.federation import tags
from storage.media.store import blob_path
from storage.read.lists import Card, Shelf
from storage.write.boards import Board

_quote_shared = lru_cache(maxsize=256)(quote)


class Link(NamedTuple):
    text: str
    href: str | None  # None for what has no page


def site_link(supplier: str, registry: Registry) -> Link:
    return Link(site.name, site.url) if (site := registry.get(supplier)) else Link(supplier, None)


class Tagged(NamedTuple):
    tag: TagURI
    canonical_url: str

    def __str__(self) -> str:
        return str(self.tag)


@dataclass(frozen=True, slots=True)
class Links:
    """A served page links from the root, so that it can be shown at any URL. A static one links relatively."""

    shelf: Shelf
    served: bool = True
    root: str = "/"

    def seen_from(self, path: str) -> Links:
        return self if self.served else replace(self, root="../" * path.count("/"))

    def to(self, path: str) -> str:
        shared, brace, own = path.rpartition("}")  # a thread's posts differ only after their last escape
        return self.root + _quote_shared(shared + brace) + quote(own)

    def path(self, kind: paths.Kind, message_id: str, authority: str = "") -> str:
        """The message id's own path shows our copy, so a second copy lies in its issuer's folder."""
        second = self.shelf.is_second_copy(message_id, authority)
        return paths.mirrored(authority if second else "") + paths.message(kind, message_id)

    def message(self, kind: paths.Kind, message_id: str, authority: str = "") -> str:
        return self.to(self.path(kind, message_id, authority))

    def post(self, message_id: str, authority: str = "") -> str | None:
        return self.message("msg", message_id, authority) if self.shelf.shows_post(message_id, authority) else None

    def thread(self, card: Card, kind: paths.Kind = "thread", at: str | None = None) -> str:
        """`at` is the message id of the post to scroll to."""
        return self.message(kind, card.message_id, card.board.authority) + (f"#{paths.anchor(at)}" if at else "")

    def board(self, board: Board) -> str:
        return self.to(paths.board(board))

    def label(self, name: str) -> str:
        return self.to(paths.label(name))

    def tagged(self, tag: str | TagURI | None) -> Tagged | None:
        """A tag with its canonical URL, which its issuer may have said is not the usual one."""
        parsed = TagURI.parse(tag) if isinstance(tag, str) else tag
        return Tagged(parsed, tags.canonical_url(self.shelf.archive, parsed)) if parsed else None

    def blob(self, sha256: str | None, type: str | None) -> str | None:
        if not (sha256 and type and self.shelf.shows_blob(path := blob_path(sha256, type))):
            return None
        return f"{self.root}media/{path}"
