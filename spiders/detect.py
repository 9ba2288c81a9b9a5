"""Which engine serves a URL of a site that is not in the registry. The caller does the fetching."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from scrapy import Selector

from chancore import Engine, Sign
from chancore.hosts import base_url, split_url, supplier_id_for
from chancore.pages import ARCHIVED_THREADS
from chancore.plugins import all_engines, find_engine
from spiders.base import BadResponse
from spiders.decode import decode_json
from spiders.fields import as_number
from spiders.parsing import segment

log = logging.getLogger(__name__)


class Probe(NamedTuple):
    """If `url_to_fetch` shows this sign of `engine`, the site is at `site_url`. Probes share URLs: fetch each once."""

    engine: str
    site_url: str
    url_to_fetch: str
    sign: Sign

    @property
    def is_one_board(self) -> bool:
        """Whether the sign is a board's catalog at the site's own address, as TinyIB's may be."""
        return self.sign.path == "catalog.json"


class _Address(NamedTuple):
    """What the URL of a page says."""

    prefix: str = ""  # the site's path on its host
    board: str | None = None
    number: int | None = None


_BOARD_PAGE = re.compile(
    r"(?P<prefix>.*?)/(?P<board>[^/]+)"
    r"(?P<page>/(?:res|thread|post|last)/[0-9].*|/page/[0-9]+|/(?:index|catalog|archive|[0-9]+)(?:\.html|\.json)?)?/?"
)
# vichan's folder of threads may have any name. A short number is more likely a page of a board below a path.
_THREAD_PAGE = re.compile(r"(?P<prefix>.*?)/(?P<board>[^/]+)(?P<page>/\w+/[0-9]{3,}[^/]*\.html)")
_SITE_PAGE = re.compile(r"/[^/]*\.(?:html|php|js|json)$")
_MAX_PATH = 2000
ROOT_BOARD = "b"  # a board at the site's own address has no name in its URLs, and this is TinyIB's default


def probes(url: str) -> list[Probe]:
    """Likeliest first; none if this is no web address."""
    try:
        parts = split_url(url)
        origin = base_url(f"{parts.scheme}://{parts.netloc}")
    except ValueError:
        return []
    ranked = []
    for engine in all_engines():
        own = _thread_address(url, engine)
        prefix, board, _ = own or _address(url)
        site = origin + quote(prefix, safe="/%", errors="replace").rstrip("/")
        for sign in engine.signs:
            names_board = "{board}" in sign.path
            if board or not names_board:
                probe = Probe(engine.name, site, f"{site}/{sign.path.replace('{board}', segment(board))}", sign)
                # JSON comes first, because a site that serves it may have another engine's HTML too.
                ranked.append(((not sign.is_json, not names_board, own is None), probe))
    return [probe for _, probe in sorted(ranked, key=lambda each: each[0])]


def recognises(probe: Probe, body: bytes) -> bool:
    """Whether the answer to this probe is what its engine serves, and no other."""
    try:
        return bool(probe.sign.matches(decode_json(body) if probe.sign.is_json else body.decode("utf-8", "replace")))
    except BadResponse:
        return False
    except Exception:  # a plug-in's sign is shown the answers of every other engine, and must not hide them
        log.debug("a sign of %s failed on %s", probe.engine, probe.url_to_fetch, exc_info=True)
        return False


def place_in(url: str, engine: str) -> tuple[str | None, int | None]:
    """The board and the thread that the URL of one of this engine's pages names, as far as it does."""
    declared = find_engine(engine)
    _, board, number = (declared and _thread_address(url, declared)) or _address(url)
    return board, number


def place_at_root(url: str) -> tuple[str, int | None]:
    """Like `place_in`, for a site that is one board."""
    found = re.search(r"/res/([0-9]+)[^/]*$", split_url(url).path)
    return ROOT_BOARD, as_number(found[1]) if found else None


def _thread_address(url: str, engine: Engine) -> _Address | None:
    """The address, if it has the shape of this engine's thread pages below any prefix."""
    parts = split_url(url)
    path = re.sub(f"/{ARCHIVED_THREADS}/", "/res/", parts.path[:_MAX_PATH])
    for slash in re.finditer("/", path):
        if place := engine.pages.thread_in(f"{path[slash.start() :]}?{parts.query}"):
            return _Address(path[: slash.start()], place.board, as_number(place.number))
    return None


def _address(url: str) -> _Address:
    """The address, read by the shapes that most engines share."""
    if not (page := _board_page(split_url(url).path)):
        return _Address()
    number = re.match(r"/(?!post/|page/)\w+/([0-9]+)", page["page"] or "")
    return _Address(page["prefix"], unquote(page["board"]), as_number(number[1]) if number else None)


def _board_page(path: str) -> re.Match[str] | None:
    path = path[:_MAX_PATH]
    page = _THREAD_PAGE.fullmatch(path) or _BOARD_PAGE.fullmatch(path)
    if page and not page["page"] and _SITE_PAGE.search(path):
        return _BOARD_PAGE.fullmatch(_SITE_PAGE.sub("", path))
    return page


def links_in(url: str, body: bytes) -> list[str]:
    """The addresses that a web page links to or shows pictures from, in order."""
    page = Selector(text=body.decode("utf-8", "replace"), type="html")
    found = []
    for link in page.xpath("//a/@href | //img/@src").getall():
        with suppress(ValueError):
            found.append(urljoin(url, link))
    return found


def id_for(site_url: str) -> str:
    """The id that other archives would give the site too."""
    try:
        return supplier_id_for(site_url)
    except ValueError:
        return "site"


def table_name(supplier_id: str) -> str:
    return f"suppliers.{supplier_id}" if supplier_id.isalnum() else f'suppliers."{supplier_id}"'


def toml_lines(settings: Mapping[str, Any]) -> list[str]:
    """For printable text and lists of it, JSON's form is also TOML's."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]


def config_entry(probe: Probe, more: Mapping[str, Any] | None = None) -> str:
    """The TOML that adds the site."""
    root = {"root_board": ROOT_BOARD} if probe.is_one_board else {}
    settings = {"engine": probe.engine, "url": probe.site_url, **root, **(more or {})}
    return "\n".join([f"[{table_name(id_for(probe.site_url))}]", *toml_lines(settings), ""])
