"""One run of Scrapy: it starts the reactor and a spider, keeps them open while our code runs, and closes them."""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.reactor import install_reactor
from twisted.internet import task
from twisted.web.client import HTTPConnectionPool

from chancore import ThreadRecord
from crawler.http import defaults
from crawler.http.client import Network
from spiders.base import EngineSpider

log = logging.getLogger(__name__)

_ABOVE_COMMAND_LINE = SETTINGS_PRIORITIES["cmdline"] + 1
_POLL = 0.01  # seconds


class Session:
    """The spider that Scrapy runs, with the user's settings and spider arguments. `run` works once in a process."""

    def __init__(self, spider: type[EngineSpider], settings: Settings, arguments: Mapping[str, str]) -> None:
        self.crawler = Crawler(spider, settings)
        self.network = Network(self.crawler)
        self.closed = asyncio.Event()  # also set if Scrapy closes the spider first, as at CLOSESPIDER_ITEMCOUNT
        self.finish_reason = "shutdown"  # for Scrapy's stats; `main` may set another
        self._arguments = arguments
        self._records: asyncio.Queue[ThreadRecord] = asyncio.Queue()

    @classmethod
    def without_items(cls) -> Session:
        """For chanvault's own commands, which need only the downloader."""
        settings = Settings({"EXTENSIONS_BASE": {}, "SPIDER_MIDDLEWARES_BASE": {}, "DOWNLOADER_STATS": False})
        settings.setmodule(defaults)
        return cls(EngineSpider, settings, {"name": "chanvault"})

    async def hand_over(self, record: ThreadRecord) -> None:
        """Give a record to the spider, once the item pipelines have room for it."""
        engine, limit = self.crawler.engine, self.crawler.settings.getint("CONCURRENT_ITEMS")
        while engine.needs_backout() or (engine.scraper.slot and engine.scraper.slot.itemproc_size >= max(limit, 1)):
            await asyncio.sleep(_POLL)
        self._records.put_nowait(record)
        await self._records.join()

    def run(self, main: Callable[[Network], Awaitable[int]]) -> int:
        """Run `main` to its end, and return its result. Twisted's reactor can't start twice."""
        _enforce_settings(self.crawler.settings)
        install_reactor(defaults.FIXED["TWISTED_REACTOR"], self.crawler.settings["ASYNCIO_EVENT_LOOP"])
        HTTPConnectionPool.retryAutomatically = False  # it would repeat a request at once if a kept connection drops
        outcome: list[int | Exception] = []

        async def keep_outcome() -> None:
            try:
                outcome.append(await self._with_spider_open(main))
            except Exception as error:
                outcome.append(error)

        with suppress(SystemExit):  # how `react` always ends
            task.react(lambda _: deferred_from_coro(keep_outcome()))
        result = outcome[0] if outcome else 1
        if isinstance(result, Exception):
            raise result
        return result

    async def _with_spider_open(self, main: Callable[[Network], Awaitable[int]]) -> int:
        started = asyncio.Event()

        def on_start() -> None:
            started.set()

        self.crawler.signals.connect(on_start, signals.engine_started)
        crawling = asyncio.create_task(self.crawler.crawl_async(**{**self._arguments, "records": self._records}))
        crawling.add_done_callback(lambda _: self.closed.set())
        crawling.add_done_callback(lambda _: started.set())
        await started.wait()
        if crawling.done():
            crawling.result()
            return 1  # a component closed the spider as it opened, and Scrapy has logged why
        gc.freeze()  # a catalog makes thousands of short-lived objects; don't walk all of Scrapy for each
        gc.set_threshold(20_000)
        resuming = asyncio.create_task(self._resume_stalled_close())
        try:
            return await main(self.network)
        finally:
            if self.crawler.engine.spider:
                await self.crawler.engine.close_spider_async(reason=self.finish_reason)
            await crawling
            resuming.cancel()

    async def _resume_stalled_close(self) -> None:
        """Scrapy 2.19 waits for the items of `start` before it closes, but never notices when the last is done."""
        while True:
            await asyncio.sleep(0.2)
            slot: Any = self.crawler.engine.scraper.slot
            if slot.closing and not slot.closing.called and slot.is_idle():
                slot.closing.callback(self.crawler.spider)


def _enforce_settings(settings: Settings) -> None:
    """Override whatever would break the rate limit or the archive's other rules, and say so."""
    project = SETTINGS_PRIORITIES["project"]
    for name, value in defaults.FIXED.items():
        priority = settings.getpriority(name) or 0
        if priority > project or (priority == project and settings[name] != value):
            log.warning("%s is ignored: chanvault decides this itself", name)
        settings.set(name, value, _ABOVE_COMMAND_LINE)
    middlewares = {**settings.getdict("DOWNLOADER_MIDDLEWARES"), **defaults.FIXED_MIDDLEWARES}
    settings.set("DOWNLOADER_MIDDLEWARES", middlewares, _ABOVE_COMMAND_LINE)
