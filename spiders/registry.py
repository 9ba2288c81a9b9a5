"""Finds an engine's spider by its module's name, so that a new engine needs no entry in a list here."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

from scrapy.utils.spider import iter_spider_classes

from chancore import Supplier
from spiders.base import EngineSpider


def spider_for(supplier: Supplier) -> EngineSpider:
    """A spider that serves this supplier. Raises ValueError if its engine has none."""
    engine = supplier.engine
    if engine.isidentifier() and find_spec(f"spiders.{engine}"):
        for spider in iter_spider_classes(import_module(f"spiders.{engine}")):
            if issubclass(spider, EngineSpider) and spider.name == engine:
                return spider(supplier=supplier)
    raise ValueError(f"{supplier.id} can't be read: there is no spider for its engine, {supplier.engine!r}")
