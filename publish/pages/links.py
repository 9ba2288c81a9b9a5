"""Builds the URLs that pages link to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, quote_plus, urlencode

from chancore import Registry, TagURI, encode_message_id
from publish.pages import paths, periods
from storage.federation import canonical_url
from storage.media import blob_path
from storage.read import DAY, ThreadLists, ThreadSummary
from storage.rows import Board
from storage.search import quote_filter

LONGEST_NUMBERS = 59  # characters after the board in a message id


@lru_cache(maxsize=256)
def _before_number(kind: paths.Kind, place: str, day: int) -> str | None:
    """Return None where a name may be too long for a file, and is then shortened."""
    if len(name := encode_message_id(f"{place}/")) + LONGEST_NUMBERS > paths.LONGEST_NAME:
        return None
    return quote(f"{periods.month_of(day * DAY).name}/{kind}/{name}")


@lru_cache(maxsize=1024)
def _filter_in_url(key: str, value: str) -> str:
    return quote_plus(quote_filter(key, value))


class Link(NamedTuple):
    text: str
    href: str | None  # None for what has no page


def site_link(supplier: str, registry: Registry) -> Link:
    return Link(site.name, site.url) if (site := registry.get(supplier)) else Link(supplier, None)


class TagLink(NamedTuple):
    tag: TagURI
    canonical_url: str

    def __str__(self) -> str:
        return str(self.tag)


@dataclass(frozen=True, slots=True)
class Links:
    """A served page links from the root, so that it can be shown at any URL. A static one links relatively.

    Every address starts with `root`, which ends in a slash.
    """

    lists: ThreadLists
    served: bool = True
    root: str = "/"
    has_blob: Callable[[str], bool] | None = None  # whether a static site has a stored file; by default it has all

    @classmethod
    def on_server(cls, lists: ThreadLists) -> Links:
        return cls(lists, root=f"{lists.archive.config.serve.base_path}/")

    @classmethod
    def public(cls, lists: ThreadLists) -> Links | None:
        """Return absolute links, for text that is read outside the site. None unless `public_url` is set."""
        url = lists.archive.config.serve.public_url
        return cls(lists, root=f"{url}/") if url else None

    def route(self, path: str, **query: object) -> str:
        """Return the address of a route of the server, as in `route("search", q="tea")`. None values are left out."""
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return f"{self.root}{path}?{given}" if given else self.root + path

    def search(self, *filters: tuple[str, str]) -> str:
        """Return the address of a search for filters such as ("trip", "!abc")."""
        return f"{self.root}search?q={'+'.join([_filter_in_url(*each) for each in filters])}"

    @property
    def contact(self) -> str | None:
        return self.lists.archive.config.serve.contact

    def report(self, uri: str) -> str:
        """Return the address at which to report a post to the `contact`."""
        address, hash, fragment = (self.contact or "").partition("#")
        field = "subject=Report%20" if address.startswith("mailto:") else "post="
        return f"{address}{'&' if '?' in address else '?'}{field}{quote(uri, safe='')}{hash}{fragment}"

    def relative_to(self, path: str) -> Links:
        return self if self.served else replace(self, root="../" * path.count("/"))

    def to(self, path: str) -> str:
        return self.root + quote(path)

    def path(self, kind: paths.Kind, message_id: str, authority: str = "") -> str:
        """Return a page's path. Where several copies of a post are held, all but the first are under mirrored/."""
        second = self.lists.is_second_copy(message_id, authority)
        return paths.mirrored(authority if second else "") + paths.message(kind, message_id)

    def message(self, kind: paths.Kind, message_id: str, authority: str = "") -> str:
        place, _, rest = message_id.rpartition("/")
        start = self.before_number(kind, place, int(rest.rpartition(".")[2]) // DAY)
        if not start or (authority and self.lists.is_second_copy(message_id, authority)):
            return self.to(self.path(kind, message_id, authority))
        return f"{start}{rest}.html"

    def before_number(self, kind: paths.Kind, place: str, day: int) -> str | None:
        """Return the start of the address that a board's posts of one day share, which spares encoding each id."""
        return (path := _before_number(kind, place, day)) and self.root + path

    def post(self, message_id: str, authority: str = "") -> str | None:
        """Return the address of a post in its thread, or None if the site does not have it."""
        if not (place := self.lists.locate(message_id, authority)):
            return None
        return f"{self.message('thread', place.opener, authority)}#{paths.anchor(place.message_id)}"

    def thread(self, summary: ThreadSummary, kind: paths.Kind = "thread", at: str | None = None) -> str:
        """`at` is the message id of the post to scroll to."""
        return self.message(kind, summary.message_id, summary.board.authority) + (f"#{paths.anchor(at)}" if at else "")

    def board(self, board: Board) -> str:
        return self.to(paths.board(board))

    def board_month(self, board: Board, month: str) -> str:
        return self.to(paths.board_month(board, month))

    def label(self, name: str, authority: str = "") -> str:
        return self.to(paths.label(name, authority))

    def tag_link(self, tag: str | TagURI | None) -> TagLink | None:
        """Pair a tag with its canonical URL."""
        parsed = TagURI.parse(tag) if isinstance(tag, str) else tag
        return TagLink(parsed, canonical_url(self.lists.archive, parsed)) if parsed else None

    def blob(self, sha256: str, type: str) -> str | None:
        path = blob_path(sha256, type)
        return f"{self.root}media/{path}" if not self.has_blob or self.has_blob(path) else None
