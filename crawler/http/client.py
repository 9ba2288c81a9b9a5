"""Scrapy's engine as an async function from a URL to a response. The only part of the crawler that knows of sockets."""

from __future__ import annotations

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import scrapy
from scrapy import exceptions, signals
from scrapy.crawler import AsyncCrawlerRunner, Crawler
from scrapy.settings import Settings
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.reactor import install_reactor
from twisted.internet import task
from twisted.web.client import HTTPConnectionPool

from crawler import settings
from crawler.http.messages import MAX_PAGE_SIZE, Response, user_agent

PAGE_TIMEOUT, FILE_TIMEOUT = 30, 600  # seconds, for the whole body

_CAUSES: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "its name cannot be resolved",
    exceptions.DownloadConnectionRefusedError: "the connection was refused",
    exceptions.DownloadTimeoutError: "it did not answer in time",
    exceptions.ResponseDataLossError: "the answer was cut short",
}


def steady_time() -> float:
    """Goes on through a suspend, and never jumps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Network:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.contact: str | None = None
        crawler.signals.connect(self._note_headers, signals.headers_received)

    def _note_headers(self, request: scrapy.Request) -> None:
        request.meta["answered"] = steady_time()

    async def get(self, url: str, headers: dict[str, str], max_size: int = MAX_PAGE_SIZE) -> tuple[Response, float]:
        """The response, and the `steady_time` of its headers. A failure is a response too."""
        agent = user_agent(self.contact)
        timeout = PAGE_TIMEOUT if max_size <= MAX_PAGE_SIZE else FILE_TIMEOUT
        meta: dict[str, Any] = {"download_maxsize": max_size, "download_timeout": timeout}
        try:
            request = scrapy.Request(url, headers={"User-Agent": agent, "Accept": "*/*", **headers}, meta=meta)
            meta = request.meta
            answer = await self._crawler.engine.download_async(request)
        except Exception as error:  # whatever a host can make the stack raise is that host's failure
            return _failure(url, error, max_size), steady_time()
        found = {
            name.decode("latin-1").lower(): values[-1].decode("latin-1") for name, values in answer.headers.items()
        }
        return Response(url, answer.status, answer.body, found), meta.get("answered", steady_time())


def _failure(url: str, error: Exception, max_size: int) -> Response:
    if isinstance(error, exceptions.DownloadCancelledError | exceptions.IgnoreRequest):
        return Response(url, 0, error=f"the answer is larger than {max_size:,} bytes, the limit", too_large=True)
    cause = next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), None)
    detail = str(error).lower()
    if "certificate" in detail or "verification" in detail:
        cause = "its TLS certificate is not trusted"
    elif "ssl" in detail:
        cause = "the TLS handshake failed"
    elif isinstance(error, exceptions.DownloadFailedError):
        cause = cause or "the connection was lost"
    return Response(url, 0, error=cause or f"the request failed ({type(error).__name__}: {str(error)[:200]})")


class Undecoded:
    """A middleware. Before it unpacks a text response, Scrapy would guess a charset from the packed bytes."""

    def process_response(self, request: scrapy.Request, response: scrapy.http.Response) -> scrapy.http.Response:
        return scrapy.http.Response(response.url, response.status, response.headers, response.body)


class _Carrier(scrapy.Spider):
    """Holds the engine open. The engines' spiders build its requests and read its responses."""

    name = "chanvault"
    opened: asyncio.Event

    async def start(self) -> AsyncIterator[Any]:
        self.opened.set()
        yield await asyncio.Future()


def run(main: Callable[[Network], Awaitable[int]]) -> int:
    """Run `main` to its end. Twisted's reactor can't start twice, so this works once in a process."""
    install_reactor(settings.TWISTED_REACTOR)
    HTTPConnectionPool.retryAutomatically = False  # it would repeat a request at once if a kept connection drops
    outcome: list[int | BaseException] = []

    async def with_engine() -> None:
        options = Settings()
        options.setmodule(settings)
        runner, opened = AsyncCrawlerRunner(options), asyncio.Event()
        crawler = runner.create_crawler(_Carrier)
        crawling, opening = runner.crawl(crawler, opened=opened), asyncio.ensure_future(opened.wait())
        try:
            await asyncio.wait([crawling, opening], return_when=asyncio.FIRST_COMPLETED)
            if crawling.done():
                crawling.result()
            gc.freeze()  # a catalog makes thousands of short-lived objects; don't walk all of Scrapy for each
            gc.set_threshold(20_000)
            outcome.append(await main(Network(crawler)))
            await asyncio.wait([asyncio.ensure_future(runner.stop())], timeout=0.5)
        except Exception as error:
            outcome.append(error)

    with suppress(SystemExit):  # how `react` always ends
        task.react(lambda _: deferred_from_coro(with_engine()))
    result = outcome[0] if outcome else 1
    if isinstance(result, BaseException):
        raise result
    return result
