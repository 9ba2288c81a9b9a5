"""Finds engines by name: the built-in ones, then those of the entry point group `chanvault.engines`.

A plug-in's module imports Scrapy, which is slow, so it is loaded only when its engine is first needed.
"""

from __future__ import annotations

import logging
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from chancore.builtin_engines import BUILTIN_ENGINES
from chancore.engine import Engine

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "chanvault.engines"

log = logging.getLogger(__name__)


class Plugin(NamedTuple):
    """What an entry point gave: a spider class and its engine, or else why it gave none."""

    spider: Any = None
    engine: Engine | None = None
    problem: str | None = None


def find_engine(name: str) -> Engine | None:
    return BUILTIN_ENGINES.get(name) or load_plugin(name).engine


def why_missing(name: str) -> str | None:
    """None if the engine can be used."""
    return None if name in BUILTIN_ENGINES else load_plugin(name).problem


def is_installed(name: str) -> bool:
    """Whether there is an engine of this name. It loads no plug-in, so one that is broken counts."""
    return name in BUILTIN_ENGINES or name in _entry_points()


def engine_names() -> list[str]:
    return list(dict.fromkeys([*BUILTIN_ENGINES, *_entry_points()]))


def all_engines() -> list[Engine]:
    """Load every plug-in, so that each that fails is logged, and return the engines that can be used."""
    plugins = [load_plugin(name) for name in _entry_points()]
    return [*BUILTIN_ENGINES.values(), *(plugin.engine for plugin in plugins if plugin.engine)]


def load_plugin(name: str) -> Plugin:
    if name in _entry_points():
        return _load(name)
    return Plugin(problem=f"no engine called {name!r} is installed: there are {', '.join(engine_names())}")


@cache
def _entry_points() -> dict[str, list[EntryPoint]]:
    from importlib.metadata import entry_points

    found: dict[str, list[EntryPoint]] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        found.setdefault(entry.name.lower(), []).append(entry)
    return found


@cache
def _load(name: str) -> Plugin:
    entries = _entry_points()[name]
    try:
        if name in BUILTIN_ENGINES or len(entries) > 1:
            raise ValueError("another engine has the same name")
        spider = entries[0].load()
        engine = getattr(spider, "engine", None)
        if not isinstance(spider, type) or not isinstance(engine, Engine) or not hasattr(spider, "traits"):
            raise TypeError("it must be a subclass of EngineSpider that sets `engine` and `traits`")
        if not name == engine.name == getattr(spider, "name", None):
            raise ValueError("the entry point, the spider and its engine must have the same name")
        if engine.links_only:
            raise ValueError("an engine that has a spider cannot be links_only")
    except (Exception, SystemExit) as error:  # importing someone else's code can raise anything
        source = " and ".join(entry.value for entry in entries)
        problem = f"the engine plug-in {name!r} ({source}) failed to load: {type(error).__name__}: {error}"
        log.warning("%s", problem)
        return Plugin(problem=problem)
    return Plugin(spider, engine)
