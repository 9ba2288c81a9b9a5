"""The engines that ship with the package. Each one's spider is the module of its name in `spiders`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from chancore.engine import Engine, Sign
from chancore.markup_styles import Style
from chancore.pages import Pages

_CATALOG = "{board}/catalog.json"
_TINYBOARD = re.compile(r"""<form [^<>]{0,200}name=["']?postcontrols\b|<div class="mix"\s|\bclass="catalog-link">""")


def _at(data: Any, *path: str | int) -> dict[str, Any]:
    """The object that these keys and indexes lead to in JSON, or an empty one."""
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return {}
    return data if isinstance(data, dict) else {}


def _has(*keys: str, at: tuple[str | int, ...] = ()) -> Callable[[Any], bool]:
    return lambda data: _at(data, *at).keys() >= set(keys)


def _is_vichan_catalog(data: Any) -> bool:
    page = _at(data, 0)
    return (page.get("page") == 0 and page.keys() <= {"page", "threads"}) or "locked" in _at(page, "threads", 0)


def _is_makaba_catalog(data: Any) -> bool:
    """An error counts too, so that a closed board is reported as one."""
    is_error = "result" in _at(data) and "code" in _at(data, "error")
    return is_error or "bump_limit" in _at(data, "board") or {"num", "comment"} <= _at(data, "threads", 0).keys()


def _is_tinyib_catalog(data: Any) -> bool:
    return data == {"threads": []} or _at(data, "threads", 0).keys() >= {"id", "parent", "file_hex"}


_ENGINES = (
    Engine(
        "yotsuba",
        Pages("{board}/thread/{number}", anchor="p"),
        signs=(
            Sign(_CATALOG, lambda data: "no" in _at(data, 0, "threads", 0) and not _is_vichan_catalog(data)),
            Sign("boards.json", _has("board", at=("boards", 0))),
        ),
        tags={"s": Style.SPOILER},
    ),
    Engine(
        "vichan",
        Pages("{board}/{thread_dir}/{number}.html"),
        signs=(Sign(_CATALOG, _is_vichan_catalog), Sign("boards.json", _has("uri", at=(0,)))),
        escapes_code_twice=True,
    ),
    Engine(
        "lynxchan",
        signs=(
            Sign(_CATALOG, _has("threadId", at=(0,))),
            Sign("boards.js?json=1&page=1", lambda data: "pageCount" in (_at(data, "data") or _at(data))),
        ),
    ),
    Engine(
        "jschan",
        Pages("{board}/thread/{number}.html", "{board}/index.html"),
        signs=(Sign(_CATALOG, _has("_id", "postId", at=(0,))), Sign("boards.json", _has("boards", "maxPage"))),
    ),
    Engine(
        "foolfuuka",
        Pages("{board}/thread/{number}/"),
        signs=(Sign("_/api/chan/archives/", _has("archives")),),
        tags={"s": Style.SPOILER},
    ),
    Engine(
        "makaba",
        signs=(Sign(_CATALOG, _is_makaba_catalog), Sign("api/mobile/v2/boards", _has("id", "bump_limit", at=(0,)))),
    ),
    Engine(
        "tinyboard",
        Pages("{board}/{thread_dir}/{number}.html"),
        signs=tuple(
            Sign(path, lambda page: bool(_TINYBOARD.search(page)), is_json=False)
            for path in ("{board}/index.html", "{board}/catalog.html")
        ),
        escapes_code_twice=True,
    ),
    Engine("tinyib", signs=(Sign(_CATALOG, _is_tinyib_catalog), Sign("catalog.json", _is_tinyib_catalog))),
    Engine("fuuka", Pages("{board}/thread/{number}", anchor="p"), links_only=True),
)
BUILTIN_ENGINES = {engine.name: engine for engine in _ENGINES}
