"""One entry of the registry: an imageboard or an archive."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any, cast

from chancore.builtin_engines import BUILTIN_ENGINES
from chancore.engine import ENGINE_NAME
from chancore.hosts import base_url, site_of
from chancore.pages import Pages
from chancore.plugins import engine_names, find_engine, is_installed
from chancore.uri import SUPPLIER_ID

ENGINES = tuple(BUILTIN_ENGINES)
_BY_ENGINE = cast(bool, None)  # a default that `__post_init__` replaces with the engine's

Holdings = Mapping[str, tuple[str, ...]]

# A crawl checks the address of every file, and they have only a few hosts.
_ROOT = re.compile(r"https?://[^/]*/?", re.IGNORECASE | re.ASCII)
_site_of_root = lru_cache(maxsize=256)(site_of)


class UnknownBoard(ValueError):
    """A third-party archive's board may be its own or the copy of an imageboard's, and the registry doesn't say."""

    def __init__(self, archive: str, board: str) -> None:
        super().__init__(
            f"whose board /{board}/ is on {archive} is not known: add it to that supplier's `archives` if it copies "
            "an imageboard's board, or to its `own_boards` if it is the archive's own"
        )


@dataclass(frozen=True)
class Supplier:
    """A site. The constructor checks every field, and fills in those that default to another."""

    id: str
    name: str
    engine: str
    url: str
    api_url: str = ""  # defaults to url
    media_url: str = ""  # likewise
    old_domains: tuple[str, ...] = ()
    media_hosts: tuple[str, ...] = ()  # further hosts that files may come from
    online: bool = True
    volatile_ids: bool = _BY_ENGINE  # post numbers can reset: the default on every engine but yotsuba
    api_rules: bool = False  # the site publishes API rules, which govern instead of robots.txt
    requests_per_second: float = 1
    media_requests_per_second: float = 1
    min_thread_interval: float = 10  # seconds
    boards: tuple[str, ...] = ()  # those known, for engines that publish no list
    thumb_ext: str | None = None  # of vichan's thumbnails, without the dot
    archives: Holdings = field(default_factory=dict, hash=False)  # origin id: the boards held
    file_boards: Holdings = field(default_factory=dict, hash=False)  # those with full files; all if not given
    own_boards: tuple[str, ...] = ()  # of an archive: those that are written on it, and copy no imageboard's
    often_closed: bool = False  # an archive that is reported to answer programs with challenges
    thread_dir: str = "res"  # these three are vichan's folders within a board's
    file_dir: str = "src"
    thumb_dir: str = "thumb"
    # A copy of a plug-in's page shapes. It is stored with the entry, so that the entry works without the plug-in.
    plugin_pages: Pages | None = field(default=None, compare=False)
    root_board: str | None = None  # the name for a TinyIB board that lies at `url` itself, and not in a folder below it

    def __post_init__(self) -> None:
        derived = {"api_url": self.url, "media_url": self.url, "name": self.id}
        for key, check in FIELD_CHECKS.items():
            value = getattr(self, key)
            if key == "volatile_ids" and value is _BY_ENGINE:
                value = self.engine != "yotsuba"
            try:
                object.__setattr__(self, key, check(derived.get(key, value) if value == "" else value))
            except ValueError as error:
                raise ValueError(f"supplier {self.id!r}: {key}: {error}") from None
        if not self.plugin_pages and not is_installed(self.engine):
            raise ValueError(f"supplier {self.id!r}: engine: {self.engine!r} is not one of {', '.join(engine_names())}")
        object.__setattr__(self, "file_boards", {**self.archives, **self.file_boards})

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Supplier:
        """Read an entry from anyone's JSON. Unknown keys are skipped: a later version may have written it."""
        if not isinstance(data, Mapping):
            raise ValueError(f"a supplier must be an object, not {type(data).__name__}")
        given = {key: data[key] for key in FIELD_CHECKS if data.get(key) is not None}
        if missing := [key for key in ("id", "engine", "url") if key not in given]:
            raise ValueError(f"supplier {given.get('id', '')!r}: no {' and no '.join(missing)}")
        return cls(**{"name": "", **given}, plugin_pages=_pages(data.get("plugin_pages")))

    def to_dict(self) -> dict[str, Any]:
        entry = {key: _plain(getattr(self, key)) for key in FIELD_CHECKS if key != "root_board" or self.root_board}
        return entry if self.engine in ENGINES else entry | {"plugin_pages": asdict(self.pages)}

    @property
    def readable(self) -> bool:
        """Whether posts can be fetched from it, and not just linked to."""
        return self.online and (engine := find_engine(self.engine)) is not None and not engine.links_only

    @cached_property
    def pages(self) -> Pages:
        """The shapes of its page addresses."""
        engine = find_engine(self.engine)
        return engine.pages if engine else self.plugin_pages or Pages()

    @cached_property
    def sites(self) -> frozenset[str]:
        """Its hosts, less `www.`, each with its port unless that is the default."""
        return frozenset(map(site_of, (self.url, self.api_url, self.media_url, *self.old_domains, *self.media_hosts)))

    def owns(self, url: str) -> bool:
        """Whether this is an http(s) URL on one of the supplier's own hosts."""
        try:
            return (root := _ROOT.match(url)) is not None and _site_of_root(root[0]) in self.sites
        except ValueError:
            return False

    def origin_of(self, board: str) -> str | None:
        """For an archive, the imageboard whose board this is."""
        return next((origin for origin, boards in self.archives.items() if board in boards), None)

    def chain_for(self, board: str) -> tuple[str, ...]:
        """The supplier ids in the URI of a thread that this site shows on this board."""
        if not self.archives or board in self.own_boards:
            return (self.id,)
        if origin := self.origin_of(board):
            return origin, self.id
        if len(self.archives) == 1:  # lists of boards go stale, and there is only one imageboard it can be from
            return *self.archives, self.id
        raise UnknownBoard(self.id, board)

    def board_url(self, board: str) -> str:
        return f"{self.url}/{self._without_folder(board, self.pages.board_path(board))}"

    def thread_url(self, board: str, number: int, post: int | None = None, ghost: int | None = None) -> str:
        path = self._without_folder(board, self.pages.thread_path(board, number, self.thread_dir))
        url, anchor = f"{self.url}/{path}", self.pages.anchor
        if post is None:
            return url
        return f"{url}#{anchor}{post}_{ghost}" if ghost else f"{url}#{anchor}{post}"

    def _without_folder(self, board: str, path: str) -> str:
        return path.partition("/")[2] if board == self.root_board else path


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: list(boards) for key, boards in value.items()}
    return list(value) if isinstance(value, tuple) else value


def check_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {value!r}")
    return value.strip()


def check_id(value: object) -> str:
    if not SUPPLIER_ID.fullmatch(text := check_text(value)):
        raise ValueError(f"{value!r} is no supplier id: use only a-z, 0-9 and '.'")
    return text


def check_board(value: object) -> str:
    """A board's name, which may be typed with its slashes."""
    name = check_text(value).strip("/")
    if not name.isprintable() or not re.fullmatch(r"[^\s/\\?#*]{1,150}", name) or name in (".", ".."):
        raise ValueError(f"{value!r} is no board name")
    return name


def is_board_name(name: str) -> bool:
    """Whether a name from a site, a record or a peer may be stored as a board's."""
    try:
        return check_board(name) == name
    except ValueError:
        return False


def _engine(value: object) -> str:
    if not ENGINE_NAME.fullmatch(engine := check_text(value).lower()):
        raise ValueError(f"{value!r} is not one of {', '.join(engine_names())}")
    return engine


def _pages(value: object) -> Pages | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise ValueError(f"plugin_pages: expected an object, not {value!r}")
    return Pages(**{key: value[key] for key in asdict(Pages()) if key in value})


def _url(value: object) -> str:
    return base_url(check_text(value))


def check_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, without quotes, not {value!r}")
    return value


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise ValueError(f"expected a number that is not negative, such as 1 or 0.5, not {value!r}")
    return value


def _rate(value: object) -> float:
    if not (rate := _seconds(value)):
        raise ValueError("must be above 0; 0.5 means one request every two seconds")
    return rate


def _extension(value: object) -> str | None:
    if value is None:
        return None
    if not re.fullmatch(r"[a-z0-9]{1,8}", extension := check_text(value).lower().removeprefix(".")):
        raise ValueError(f'expected an extension such as "png", not {value!r}')
    return extension


def _folder(value: object) -> str:
    """A path below a board's, which may be typed with slashes around it, as vichan's own config has it."""
    parts = check_text(value).strip("/").split("/")
    if not all(re.fullmatch(r"[A-Za-z0-9_.~-]+", part) and part.strip(".") for part in parts):
        raise ValueError(f'expected the name of a folder, such as "thread", not {value!r}')
    return "/".join(parts)


def _each(check: Callable[[str], str], value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        raise ValueError(f"expected a list, not {value!r}")
    return tuple(check(check_text(item)) for item in items)


def _holdings(value: object) -> Holdings:
    if not isinstance(value, Mapping):
        raise ValueError(f'expected boards by imageboard, as in {{ 4chan = ["a", "g"] }}, not {value!r}')
    return {check_id(origin): _each(check_board, boards) for origin, boards in value.items()}


# Each returns the field's value in its normal form, or raises a ValueError.
FIELD_CHECKS: dict[str, Callable[[object], object]] = {
    "id": check_id,
    "name": check_text,
    "engine": _engine,
    "url": _url,
    "api_url": _url,
    "media_url": _url,
    "old_domains": lambda value: _each(site_of, value),
    "media_hosts": lambda value: _each(site_of, value),
    "online": check_flag,
    "volatile_ids": check_flag,
    "api_rules": check_flag,
    "requests_per_second": _rate,
    "media_requests_per_second": _rate,
    "min_thread_interval": _seconds,
    "boards": lambda value: _each(check_board, value),
    "thumb_ext": _extension,
    "archives": _holdings,
    "file_boards": _holdings,
    "own_boards": lambda value: _each(check_board, value),
    "often_closed": check_flag,
    "thread_dir": _folder,
    "file_dir": _folder,
    "thumb_dir": _folder,
    "root_board": lambda value: None if value is None else check_board(value),
}
