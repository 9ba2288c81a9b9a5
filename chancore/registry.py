"""The supplier registry: which sites there are, and how their page URLs map to chan URIs."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from chancore.hosts import site_of, split_url
from chancore.pages import ARCHIVED_THREADS
from chancore.posts import Place
from chancore.suppliers import Supplier, UnknownBoard, check_board
from chancore.uri import ChanURI

# These patterns are tried on every site after its engine's own, since sites change engines and old links live on.
_THREAD_PAGE = re.compile(
    rf"/(?P<board>[^/]+)/(?:thread|res|last50|last(?:/[0-9]+)?|chunk|deleted|{ARCHIVED_THREADS})"
    r"/S?(?P<number>[0-9]{1,30})(?:[-+./].*)?"
)
_POST_PAGE = re.compile(r"/[^/]+/post/.+")
_BOARD_PAGE = re.compile(
    r"/(?P<board>[^/]+)(?:/(?:index|catalog(?:_num)?|threads|archive|arch(?:/index|/[0-9]+)?"
    r"|(?:gallery|ghost|page)(?:/[0-9]+)?|page_mode/\w+|[0-9]{1,3})(?:\.(?:html|json))?)?/?"
)
_PAGE_AT_ROOT = re.compile(r"/?|/(?:res/)?[^/]+\.(?:html|json)")
_API_CALL = re.compile(r"(?P<prefix>.*)/_/api/chan/(?P<name>[a-z]+)/?")
_SITE_FILE = re.compile(r".*\.(?:html|json|php|js|txt)")
_ANCHOR = r"(?:{}|pc?|q|postform-)?(?P<post>[0-9]{{1,30}})(?:[_,](?P<ghost>[0-9]{{1,30}}))?"


class UnknownSite(ValueError):
    """No entry of the registry has this URL's host."""

    def __init__(self, url: str) -> None:
        super().__init__(f"{site_of(url)} is not a known site")
        self.url = url


class Registry:
    """An unchanging set of suppliers, by id."""

    def __init__(self, suppliers: Iterable[Supplier] = ()) -> None:
        self._suppliers = {supplier.id: supplier for supplier in suppliers}

    @staticmethod
    @cache
    def builtin() -> Registry:
        """The suppliers that ship with the package."""
        entries = tomllib.loads(Path(__file__).with_name("suppliers.toml").read_text(encoding="utf-8"))
        return Registry(Supplier.from_dict({"id": key, **entry}) for key, entry in entries.items())

    def with_suppliers(self, suppliers: Iterable[Supplier]) -> Registry:
        """A registry with these added, each in place of any entry with its id."""
        return Registry([*self, *suppliers])

    def __contains__(self, supplier_id: object) -> bool:
        return supplier_id in self._suppliers

    def __getitem__(self, supplier_id: str) -> Supplier:
        return self._suppliers[supplier_id]

    def __iter__(self) -> Iterator[Supplier]:
        return iter(self._suppliers.values())

    def __len__(self) -> int:
        return len(self._suppliers)

    def get(self, supplier_id: str) -> Supplier | None:
        return self._suppliers.get(supplier_id)

    def archives_for(self, origin: str, board: str) -> list[Supplier]:
        """The archives that a lost thread may be fetched from, in the order to try them."""
        return [archive for archive in self._archives_of(origin, board) if archive.readable]

    def check_owner(self, supplier: Supplier, board: str) -> None:
        """Raise a ValueError unless the registry says whose board this is, where `Supplier.chain_for` would guess.

        An archive's list of boards may be stale, so any other entry that knows the origin's board will do.
        """
        origin = supplier.chain_for(board)[0]
        if origin == supplier.id or not supplier.archives[origin]:
            return
        known = (entry.boards if entry.id == origin else entry.archives.get(origin, ()) for entry in self)
        if not any(board in boards for boards in known):
            raise UnknownBoard(supplier.id, board)

    def urls_for(self, uri: ChanURI) -> list[str]:
        """The pages that may show a URI: the live one, then those of the archives it names, then other archives'."""
        origin, *chain = uri.suppliers
        board, number = uri.hops[-1]
        named = [self[key] for key in chain if key in self and self[key].archives]
        sites = dict.fromkeys([self.get(origin), *named, *self._archives_of(origin, board)])
        return [
            site.thread_url(board, number, uri.post, uri.ghost if site in named else None)
            for site in sites
            if site and site.online
        ]

    def uri_for(self, url: str) -> ChanURI:
        """The chan URI of a thread's page, as pasted from a browser."""
        supplier, path = self._locate(url)
        place = supplier.pages.thread_in(_with_query(path, url), supplier.thread_dir) or _thread_in(supplier, path)
        if not place and _POST_PAGE.fullmatch(path):
            raise ValueError(f"{url!r} does not say which thread the post is in: open it, and copy the thread's URL")
        if not place:
            raise ValueError(f"{url!r} is not a thread's page, such as {supplier.thread_url('a', 123)}")
        board = check_board(place.board)
        uri = ChanURI(supplier.chain_for(board), (board,), (place.number,))
        if anchor := re.fullmatch(_ANCHOR.format(re.escape(supplier.pages.anchor)), split_url(url).fragment):
            return uri.with_post(int(anchor["post"]), int(anchor["ghost"] or 0))
        return uri

    def board_for(self, url: str) -> tuple[str, str]:
        """The supplier's id and the board of an index or catalog page."""
        supplier, path = self._locate(url)
        board = supplier.pages.board_in(_with_query(path, url))
        if not board and (page := _BOARD_PAGE.fullmatch(path)):
            board = unquote(page["board"])
        if not board or _SITE_FILE.fullmatch(board):
            raise ValueError(f"{url!r} is not a board's page, such as {supplier.board_url('a')}")
        return supplier.id, check_board(board)

    def supplier_for(self, url: str) -> Supplier:
        """The supplier that a URL belongs to."""
        return self._locate(url)[0]

    def _locate(self, url: str) -> tuple[Supplier, str]:
        """The supplier that a URL belongs to, and the path below that supplier's URL. Suppliers may share a host."""
        site, path = site_of(url), re.sub("//+", "/", _page_path(url))
        # A built-in entry whose URL the config changed is still recognised by its original URLs.
        shipped = [entry for entry in self.builtin() if entry.id in self]
        found = [
            (entry.id, prefix)
            for entry in (*sorted(self, key=_is_builtin), *shipped)
            for prefix in _prefixes(entry, site)
            if f"{path}/".startswith(f"{prefix}/")
        ]
        if not found:
            raise UnknownSite(url.strip())
        supplier_id, prefix = max(found, key=lambda candidate: len(candidate[1]))
        supplier, path = self[supplier_id], path.removeprefix(prefix)
        if supplier.root_board and _PAGE_AT_ROOT.fullmatch(path):
            path = f"/{quote(supplier.root_board, safe='')}{path}"
        return supplier, path

    def _archives_of(self, origin: str, board: str) -> list[Supplier]:
        holders = [entry for entry in self if board in entry.archives.get(origin, ())]
        if origin in self and origin in self.builtin() and not _at_shipped_host(self[origin]):
            # The origin was pointed at another host, whose threads the built-in archives don't have.
            holders = [entry for entry in holders if not _at_shipped_host(entry)]
        return sorted(holders, key=lambda entry: (entry.often_closed, _is_builtin(entry)))


def _with_query(path: str, url: str) -> str:
    return f"{path or '/'}?{split_url(url).query}"


def _thread_in(supplier: Supplier, path: str) -> Place | None:
    in_usual_folder = re.sub(rf"^(/[^/]+)/{re.escape(supplier.thread_dir)}/", r"\1/res/", path)
    page = _THREAD_PAGE.fullmatch(in_usual_folder)
    return Place(unquote(page["board"]), int(page["number"])) if page else None


def _page_path(url: str) -> str:
    """A URL's path or, for a call of FoolFuuka's API, the path of the page that shows the same."""
    parts = split_url(url)
    query = {key: quote(values[0], safe=",", errors="replace") for key, values in parse_qs(parts.query).items()}
    if not (call := _API_CALL.fullmatch(parts.path)) or "board" not in query:
        return parts.path
    page = f"{call['prefix']}/{query['board']}/{call['name']}"
    return f"{page}/{query['num']}" if "num" in query else page


def _is_builtin(supplier: Supplier) -> bool:
    return Registry.builtin().get(supplier.id) == supplier


def _at_shipped_host(supplier: Supplier) -> bool:
    shipped = Registry.builtin().get(supplier.id)
    return shipped is not None and shipped.owns(supplier.api_url)


def _prefixes(supplier: Supplier, site: str) -> list[str]:
    """The paths that a supplier's pages lie under on this host."""
    if site not in supplier.sites:
        return []
    here = [url for url in (supplier.url, supplier.api_url) if site_of(url) == site]
    return [urlsplit(url).path for url in here] or [urlsplit(supplier.url).path, ""]
