"""The one parser of names: whatever people type or paste to mean a board, a thread or a post.

To add a spelling, add a row to `_SPELLINGS` or, if only an archive can complete it, a reader to `partial_names.py`.
Every command and every route then takes it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote

from chancore.hosts import domain_of, split_url
from chancore.message_ids import MessageId, decode_message_id
from chancore.partial_names import Number, PartialName, read_file, read_number, read_our_page, read_short_path
from chancore.registry import Registry, UnknownSite
from chancore.suppliers import Supplier, check_board, check_id
from chancore.tags import TagURI
from chancore.uri import ChanURI
from chancore.values import composed


@dataclass(frozen=True, slots=True)
class BoardTarget:
    supplier: str
    board: str | None  # None for the whole site

    def __str__(self) -> str:
        return f"{self.supplier}/{self.board or '*'}"


Target = BoardTarget | ChanURI  # the names that say where to fetch from
Name = Target | MessageId | TagURI

LONGEST_PARTIAL_NAME = 2048

_FORMS = "a board (4chan/g), a site (4chan/*), a thread (4chan/g/123), a chan URI, or a board's or thread's URL"
_SHORT_PATH = re.compile(r"(?P<board>[^/?#]+)(?:/(?P<thread>[0-9]{1,30})/?(?:#[pq]?(?P<post>[0-9]{1,30}))?)?")
_IN_A_THREAD = re.compile(r"[^/]+/+(?:thread|res|last|chunk|post)/+[^/]")
_CITATION = re.compile(r".*<(chan:[^<>\s]+)>.*", re.DOTALL | re.IGNORECASE)  # the last, since a title comes first
_WAYBACK_MACHINE = re.compile(
    r"(?:https?://)?(?:(?:web|wayback)\.)?archive\.org/web/(?:[0-9*]+(?:[a-z]{2}_)?/)?(?:(https?):/+)?(.+)",
    re.IGNORECASE,
)
# What a sentence, or a browser's link to highlighted text, adds to the anchor of a post.
_AFTER_ANCHOR = re.compile(r"(#[^#\s]*?[0-9])(?:[.,;:!?)\]]+|:~:\S*)$")
_DAMAGED_ANCHOR = re.compile(
    r"(?!chan:|tag:)[^#]*/[^#]*#(?:(?:pc?|q|postform-)?[0-9]++(?:[_,][0-9]++)?+.|p-.*[^\w.%-])", re.I | re.DOTALL
)
_OUR_BOARD_PAGE = re.compile(r".*?(?:/mirrored/([^/]+))?/boards/([^/]+)/([^/]+)(?:/(?:index(?:-[0-9]+)?\.html)?)?")


class UnknownId(ValueError):
    """A name can't be read without the registry's entry for its supplier, and there is none."""

    def __init__(self, supplier_id: str) -> None:
        super().__init__(f"{supplier_id!r} is not a known supplier")
        self.supplier_id = supplier_id


def parse_name(text: str, registry: Registry, fallback: Registry | None = None) -> Name:
    """Read a name in any spelling. Its supplier need not be known, unless it is a URL.

    `fallback` is asked only about sites that `registry` lacks, so that its entries can't claim their hosts.
    """
    if fallback is not None:
        with suppress(ValueError):
            if supplier_of(name := parse_name(text, registry)) in registry:
                return name
        return parse_name(text, fallback)
    text = _with_sound_anchor(unwrapped(text))
    read = next(read for pattern, read in _SPELLINGS if re.match(pattern, text, re.DOTALL))
    return read(text, registry)


def parse_pasted(
    text: str, registry: Registry, fallback: Registry | None = None, our_hosts: Collection[str] = ()
) -> Name | PartialName:
    """As `parse_name`, and also read the names that only an archive can complete. It is served at `our_hosts`."""
    text, sites = _with_sound_anchor(unwrapped(text)), (registry, fallback or registry)
    if re.match(r"(?i)chan:|tag:|https?://.*/tag(:|%3A)", text):
        return parse_name(text, registry, fallback)
    if len(text) > LONGEST_PARTIAL_NAME:
        raise ValueError(f"a name may have {LONGEST_PARTIAL_NAME:,} characters, and this has {len(text):,}")
    name: Name | PartialName | None
    if name := read_number(text) or read_our_page(text) or read_file(re.split("[?#]", text)[0]):
        return name
    site = text.partition("/")[0].lower()
    if not looks_like_host(site):
        is_short = all(site not in known for known in sites)
        name = _from_our_path(text, registry) if is_short and "/" in text else None
        return name or parse_name(text, registry, fallback)
    with suppress(ValueError):
        url = split_url(text)
        path = url._replace(scheme="", netloc="").geturl()
        supplier = next(filter(None, (_supplier_at(text, known) for known in sites)), None)
        if supplier and (page := re.search(r"/[^/]+/post/[^/]+/?$", url.path)) and (post := read_short_path(page[0])):
            return replace(post, supplier=supplier.chain_for(post.board or "")[0])
        if not supplier and domain_of(text) in our_hosts and (name := _from_our_path(path, registry)):
            return name
    return parse_name(text, registry, fallback)


def number_of_post(name: Name | PartialName, text: str) -> Number | None:
    """What `4chan/g/123` means if no thread has that number. Only a chan URI insists on a thread."""
    if isinstance(name, ChanURI) and name.post is None and not unwrapped(text).lower().startswith("chan:"):
        return Number(name.threads[0], name.boards[0], name.suppliers[0])
    return None


def _supplier_at(url: str, registry: Registry) -> Supplier | None:
    try:
        return registry.supplier_for(url)
    except UnknownSite:
        return None


def _from_our_path(address: str, registry: Registry) -> Name | PartialName | None:
    """Read the addresses of `serve` that don't tell by their shape that they are ours. A base path may come first."""
    path, _, query = address.partition("#")[0].partition("?")
    asked = dict(parse_qsl(query))
    if path.endswith("/resolve") and "uri" in asked:
        return parse_pasted(asked["uri"], registry)
    if path.endswith("/search") and asked.get("q", "").startswith("hash:"):
        return read_file(asked["q"].removeprefix("hash:"))
    if board := _OUR_BOARD_PAGE.fullmatch(unquote(path)):
        authority, supplier, name = (decode_message_id(part).decode() for part in board.groups(""))
        return TagURI.mint(authority, "board", f"{supplier}/{name}") if authority else BoardTarget(supplier, name)
    page = re.search(r"/[^/]+/(?:post|thread|res|last50|last/[0-9]+)/.*", address) if address[:1] == "/" else None
    return read_short_path(page[0] if page else address)


def unwrapped(text: str) -> str:
    """A name without what surrounds it: space, angle brackets, the rest of a citation, or the Wayback Machine's URL."""
    text = composed(text.strip())
    if cited := _CITATION.fullmatch(text):
        return cited[1]
    text = re.sub(r"^<|>[.,]?$", "", text).strip()
    if len(text) <= LONGEST_PARTIAL_NAME:
        text = _AFTER_ANCHOR.sub(r"\1", text)
    saved = _WAYBACK_MACHINE.fullmatch(text)
    return f"{saved[1] or 'https'}://{saved[2]}" if saved else text


def _with_sound_anchor(text: str) -> str:
    """An anchor that can't be read is otherwise ignored, and a takedown of one post would then take its thread."""
    if len(text) <= LONGEST_PARTIAL_NAME and _DAMAGED_ANCHOR.match(text):
        raise ValueError(f"{text!r} has something after the post's number: give the address alone")
    return text


def supplier_of(name: Name) -> str | None:
    """The id of the site that a name begins with. A tag has none."""
    if isinstance(name, TagURI):
        return None
    return name.suppliers[0] if isinstance(name, ChanURI) else name.supplier


def names_post(name: Name) -> bool:
    """Whether a name means one post, and not its whole thread."""
    if isinstance(name, ChanURI):
        return name.post is not None
    return isinstance(name, MessageId) or (isinstance(name, TagURI) and name.kind == "post")


def board_named(name: Name) -> BoardTarget | None:
    """The board or the site that a name means, if it means one."""
    if isinstance(name, TagURI) and name.kind == "board":
        supplier, _, board = name.name.partition("/")
        return BoardTarget(supplier, board) if board else None
    return name if isinstance(name, BoardTarget) else None


def message_named(name: Name) -> MessageId | None:
    """The message id that a name is, or that the tag of a post or a thread holds."""
    if isinstance(name, TagURI) and name.kind in ("post", "thread"):
        with suppress(ValueError):
            return MessageId.parse(name.name)
    return name if isinstance(name, MessageId) else None


def looks_like_host(site: str) -> bool:
    return "." in site or ":" in site or site == "localhost"


def _from_url(url: str, registry: Registry) -> Target:
    supplier = registry.supplier_for(url)
    path = split_url(url).path.removeprefix(f"{split_url(supplier.url).path}/").strip("/")
    if path == "*":
        return BoardTarget(supplier.id, None)
    try:
        return registry.uri_for(url)
    except ValueError:
        if _IN_A_THREAD.match(path):
            raise
    try:
        return BoardTarget(*registry.board_for(url))
    except ValueError:
        raise ValueError(
            f"{url!r} is no board's or thread's page; for the whole site, write \"{supplier.id}/*\""
        ) from None


def _refuse_bare_board(text: str, registry: Registry) -> Target:
    raise ValueError(f'{text!r} names no site: did you mean "4chan/{text.lstrip(">").strip("/")}"?')


def _from_site_and_path(text: str, registry: Registry) -> Target:
    """`4chan/g/123`, or a URL without its scheme. Many supplier ids are domains, so the two can look alike."""
    site, _, path = text.strip("/").partition("/")
    site = site.lower()
    if site not in registry and looks_like_host(site):
        try:
            return _from_url(text, registry)
        except UnknownSite:
            with suppress(ValueError):
                return _from_short_form(check_id(site), path, registry)
            raise
    if not path:
        hint = f'name a board, as in "{site}/g", or write "{site}/*"' if site in registry else f"give {_FORMS}"
        raise ValueError(f"{text!r} is not a target: {hint}")
    return _from_short_form(check_id(site), path, registry)


def _from_short_form(site: str, path: str, registry: Registry) -> Target:
    supplier = registry.get(site)
    if path == "*":
        return BoardTarget(site, None)
    if not (match := _SHORT_PATH.fullmatch(path)):
        if not supplier:
            raise UnknownId(site)
        if re.match(r"[^/]+/[0-9]++(?!\.html)", path):  # as a URL, this would pass for a page of the whole board
            raise ValueError(f"'{site}/{path}' is not a target: give {_FORMS}")
        return _from_url(f"{supplier.url}/{path}", registry)
    if "," in (board := check_board(unquote(match["board"]))):
        raise ValueError(f"'{site}/{path}' names several boards: give each as a target of its own")
    if not match["thread"]:
        return BoardTarget(site, board)
    chain = supplier.chain_for(board) if supplier else (site,)
    return ChanURI(chain, (board,), (int(match["thread"]),), post=int(match["post"]) if match["post"] else None)


# The first pattern that matches the start of the text chooses the reader, whose error is then the one reported.
_SPELLINGS: tuple[tuple[str, Callable[[str, Registry], Name]], ...] = (
    (r"(?i)chan:", lambda text, _: ChanURI.parse(text)),  # chan:4chan/g/123#456
    (r"(?i)tag:", lambda text, _: TagURI.parse(text)),  # tag:archive.example,2026:post/4chan/g/456.1700000000
    (r"(?i)https?://.*/tag(:|%3A)", lambda text, _: TagURI.from_url(text)),  # https://archive.example/r/tag:…
    (r"[a-z0-9.]+/[^/]+/[0-9_]+\.[0-9]+$", lambda text, _: MessageId.parse(text)),  # 4chan/g/456.1700000000
    (r"//|.*://", _from_url),  # https://boards.4chan.org/g/thread/123#p456
    (r"(>>>)?/[^/.]+(/[0-9]+)?/?$", _refuse_bare_board),  # /g/123
    (r"", _from_site_and_path),  # 4chan/g/123, boards.4chan.org/g/
)
