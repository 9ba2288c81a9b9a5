"""Which site and board a source is from, as far as the options and the names of its files say."""

from __future__ import annotations

import re
from pathlib import Path

from chancore import Registry, Supplier, supplier_id_for
from crawler.importers.base import Options

DEFAULT_ORIGIN = "4chan"


def with_named_supplier(registry: Registry, name: str) -> tuple[Registry, str]:
    """The id that `--supplier` means, and a registry that has it if it is a domain.

    An unknown domain is taken for a third-party archive of 4chan that is offline, as the operator's own would be.
    """
    if (name := name.lower()) in registry or "." not in name:
        return registry, name
    url = name if "://" in name else f"https://{name}"
    if known := next((site for site in registry if site.owns(url)), None):
        return registry, known.id
    holdings = {DEFAULT_ORIGIN: tuple(sorted(_known_boards(registry[DEFAULT_ORIGIN], registry)))}
    site = Supplier(supplier_id_for(url), "", "foolfuuka", url, online=False, archives=holdings)
    return (registry if site.id in registry else registry.with_suppliers([site])), site.id


def site_of_dump(options: Options) -> Supplier:
    return options.require_supplier(options.supplier or DEFAULT_ORIGIN)


def site_named(folder: str, registry: Registry) -> Supplier | None:
    """BASC-Archiver names a folder after the site, and wget after the host."""
    name = folder.lower().replace("+", ":")
    if not (supplier := registry.get(name)) and re.search(r"\.|:", name):
        supplier = next((entry for entry in registry if entry.owns(f"http://{name}/")), None)
    return supplier


def _known_boards(site: Supplier, registry: Registry) -> set[str]:
    origins = site.archives or [site.id]
    archived = (board for other in registry for origin in origins for board in other.archives.get(origin, ()))
    return {*site.boards, *archived}


def board_named(name: str, site: Supplier, registry: Registry) -> str | None:
    """The board that the name of a file or a folder means, if the site can have one of that name.

    4chan's boards are all known. On other sites anyone may open one, so any word without a date in it will do.
    """
    known = _known_boards(site, registry)
    if match := next((form for form in (name, name.lower()) if form in known), None):
        return match
    if DEFAULT_ORIGIN in (site.id, *site.archives) and known:
        return None
    return name if re.fullmatch(r"\w{1,30}", name) and not re.search(r"_[0-9]|[0-9]{4}", name) else None


def stem(path: Path) -> str:
    """`g` for g.csv.tar.gz."""
    return path.name.partition(".")[0]


def board_of_file(path: Path, pack: Path | None, site: Supplier, options: Options) -> str:
    """The board of a dump that does not state one. Raises ValueError."""
    names = (stem(each) for each in (path, pack) if each and not each.match("dev/stdin") and not each.match("fd/*"))
    boards = (board_named(name, site, options.registry) for name in names)
    if board := options.board or next(filter(None, boards), None):
        return board
    raise ValueError(f"its name is not that of a known board of {site.id}: say which it is with --board NAME")


def is_plain_name(name: str) -> bool:
    """Whether a name from a post can only mean something inside the folder that it is joined to."""
    return name.strip(".") != "" and name.isprintable() and "/" not in name and "\\" not in name
