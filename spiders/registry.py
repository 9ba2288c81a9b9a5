"""Finds an engine's spider: a built-in one by its module's name, and a plug-in's by its entry point."""

from __future__ import annotations

from importlib import import_module

from scrapy.utils.spider import iter_spider_classes

from chancore import ENGINES, Supplier
from chancore.plugins import all_engines, find_engine, load_plugin, why_missing
from spiders.base import EngineSpider


def spider_class(name: str) -> type[EngineSpider]:
    """The spider of the engine with this name. Raises ValueError if it has none."""
    if not (engine := find_engine(name)):
        raise ValueError(why_missing(name))
    if engine.links_only:
        raise ValueError(f"there is no spider for its engine, {name!r}")
    found = iter_spider_classes(import_module(f"spiders.{name}")) if name in ENGINES else [load_plugin(name).spider]
    return next(spider for spider in found if spider.name == name)  # type: ignore[return-value]


def all_spiders() -> list[type[EngineSpider]]:
    return [spider_class(engine.name) for engine in all_engines() if not engine.links_only]


def spider_for(supplier: Supplier) -> EngineSpider:
    """A spider that serves this supplier. Raises ValueError if its engine has none."""
    try:
        return spider_class(supplier.engine)(supplier=supplier)
    except ValueError as error:
        raise ValueError(f"{supplier.id} can't be read: {error}") from None
