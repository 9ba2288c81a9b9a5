"""Which engine serves a URL of a site that is not in the registry. The caller does the fetching."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from scrapy import Selector

from chancore.hosts import base_url, split_url, supplier_id_for
from spiders.fields import Json, as_list, as_number, as_object
from spiders.parsing import segment


class Probe(NamedTuple):
    """If `url_to_fetch` answers as `engine` would, the site is at `site_url`. Probes share URLs: fetch each once."""

    engine: str
    site_url: str
    url_to_fetch: str


_BOARD_PAGE = re.compile(
    r"(?P<prefix>.*?)/(?P<board>[^/]+)"
    r"(?P<page>/(?:res|thread|post|last)/[0-9].*|/page/[0-9]+|/(?:index|catalog|archive|[0-9]+)(?:\.html|\.json)?)?/?"
)
# vichan's folder of threads may have any name. A short number is more likely a page of a board below a path.
_THREAD_PAGE = re.compile(r"(?P<prefix>.*?)/(?P<board>[^/]+)(?P<page>/\w+/[0-9]{3,}[^/]*\.html)")
_SITE_PAGE = re.compile(r"/[^/]*\.(?:html|php|js|json)$")
_BOARD_LISTS = {
    "jschan": "/boards.json",
    "yotsuba": "/boards.json",
    "vichan": "/boards.json",
    "lynxchan": "/boards.js?json=1&page=1",
    "foolfuuka": "/_/api/chan/archives/",
}
_LIKELIEST = (
    (re.compile(r"/res/"), ("vichan", "lynxchan")),
    (re.compile(r"/thread/[0-9]+\.html"), ("jschan",)),
    (re.compile(r"/(?:thread|post|page)/[0-9]+/$"), ("foolfuuka",)),
    (re.compile(r"/thread/"), ("yotsuba",)),
)
_MAX_PATH = 2000


def probes(url: str) -> list[Probe]:
    """Likeliest first, with at most four URLs between them; none if this is no web address."""
    try:
        parts = split_url(url)
        origin, path = base_url(f"{parts.scheme}://{parts.netloc}"), parts.path[:_MAX_PATH]
    except ValueError:
        return []
    page = _board_page(path)
    site = origin + (quote(page["prefix"], safe="/%", errors="replace").rstrip("/") if page else "")
    found = [Probe(engine, site, site + listing) for engine, listing in _BOARD_LISTS.items()]
    if not page:
        return found
    # The catalog outlives the pasted thread, and four engines keep it at the same address.
    catalog = f"{site}/{segment(unquote(page['board']))}/catalog.json"
    found = [Probe(engine, site, catalog) for engine in ("vichan", "lynxchan", "jschan", "yotsuba")] + found
    likeliest = next((engines for shape, engines in _LIKELIEST if shape.search(path)), ())
    return sorted(found, key=lambda probe: (probe.engine not in likeliest) + (probe.url_to_fetch != catalog) / 2)


def recognises(probe: Probe, data: Any) -> bool:
    """Whether the decoded answer to this probe is what its engine serves, and no other."""
    signs = _CATALOG_SIGNS if probe.url_to_fetch.endswith("/catalog.json") else _BOARD_LIST_SIGNS
    return probe.engine in signs and signs[probe.engine](data)


def place_in(url: str) -> tuple[str | None, int | None]:
    """The board and the thread that a page's URL names, as far as it does."""
    page = _board_page(split_url(url).path)
    number = re.match(r"/(?!post/|page/)\w+/([0-9]+)", page["page"] or "") if page else None
    return unquote(page["board"]) if page else None, as_number(number[1]) if number else None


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
    settings = {"engine": probe.engine, "url": probe.site_url, **(more or {})}
    return "\n".join([f"[{table_name(id_for(probe.site_url))}]", *toml_lines(settings), ""])


def _first(items: Any) -> Json:
    return as_object(next(iter(as_list(items)), None))


def _is_vichan_catalog(data: Any) -> bool:
    page = _first(data)
    return (page.get("page") == 0 and page.keys() <= {"page", "threads"}) or "locked" in _first(page.get("threads"))


_CATALOG_SIGNS: dict[str, Callable[[Any], bool]] = {
    "vichan": _is_vichan_catalog,
    "yotsuba": lambda data: "no" in _first(_first(data).get("threads")) and not _is_vichan_catalog(data),
    "lynxchan": lambda data: "threadId" in _first(data),
    "jschan": lambda data: {"_id", "postId"} <= _first(data).keys(),
}
_BOARD_LIST_SIGNS: dict[str, Callable[[Any], bool]] = {
    "vichan": lambda data: "uri" in _first(data),
    "yotsuba": lambda data: "board" in _first(as_object(data).get("boards")),
    "lynxchan": lambda data: "pageCount" in as_object(as_object(data).get("data") or data),
    "jschan": lambda data: {"boards", "maxPage"} <= as_object(data).keys(),
    "foolfuuka": lambda data: "archives" in as_object(data),
}
