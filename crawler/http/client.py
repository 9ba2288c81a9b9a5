"""Scrapy's engine as an async function from a URL to a response. The only part of capture that knows of sockets."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import scrapy
from scrapy import exceptions, signals
from scrapy.crawler import Crawler

from crawler.http import spooling
from crawler.http.messages import MAX_PAGE_SIZE, Response, too_large, user_agent
from crawler.http.middlewares import Download, Unplanned
from crawler.http.proxies import UnusableProxy

FILE_TIMEOUT = 600  # seconds, for the whole body; a page has DOWNLOAD_TIMEOUT

_CAUSES: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "its name cannot be resolved",
    exceptions.DownloadConnectionRefusedError: "the connection was refused",
    exceptions.DownloadTimeoutError: "it did not answer in time",
    exceptions.ResponseDataLossError: "the answer was cut short",
    Unplanned: "a downloader middleware replaced the request",
}


def steady_time() -> float:
    """Seconds on a clock that never jumps, and keeps counting through a suspend."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Network:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        spooling.install()
        self.contact: str | None = None
        crawler.signals.connect(self._note_headers, signals.headers_received)

    def _note_headers(self, request: scrapy.Request) -> None:
        request.meta["download"].answered = steady_time()

    async def get(
        self, url: str, headers: dict[str, str], max_size: int = MAX_PAGE_SIZE, spool_folder: Path | None = None
    ) -> tuple[Response, float]:
        """The response, and the `steady_time` of its headers. A failure is a response too."""
        engine, settings = self._crawler.engine, self._crawler.settings
        while engine.paused or engine.needs_backout():  # at CONCURRENT_REQUESTS, or closing
            await asyncio.sleep(0.02)
        agent = " ".join(filter(None, (settings["USER_AGENT"], user_agent(self.contact))))
        timeout = max(settings.getfloat("DOWNLOAD_TIMEOUT"), FILE_TIMEOUT if spool_folder else 0)
        download = Download(url)
        meta: dict[str, Any] = {"download": download, "download_maxsize": max_size, "download_timeout": timeout}
        spool = meta["spool"] = spool_folder and spooling.Spool(spool_folder)
        try:
            request = scrapy.Request(url, headers={"User-Agent": agent, **headers}, meta=meta)
            download.url = request.url  # as Scrapy escapes it
            response = _convert(url, await engine.download_async(request))
            if spool and spool.file:
                response = replace(response, file=spool.file)
        except Exception as error:  # whatever a host can make the stack raise is that host's failure
            if spool and spool.file:
                spool.file.close()
            if download.response and download.response.status != 200:
                response = _convert(url, download.response)  # a middleware that retries must not hide a Retry-After
            else:
                response = _failure(url, error, max_size)
        finally:
            download.response = None  # it refers to the request, and that cycle would keep the body in memory
        return response, download.answered or steady_time()


def _convert(url: str, response: scrapy.http.Response) -> Response:
    headers = {
        name.decode("latin-1").lower(): values[-1].decode("latin-1") for name, values in response.headers.items()
    }
    return Response(url, response.status, response.body, headers)


def _failure(url: str, error: Exception, max_size: int) -> Response:
    if isinstance(error, UnusableProxy):
        return Response(url, 0, error=str(error))
    detail = str(error).lower()
    unpacks_too_large = isinstance(error, exceptions.IgnoreRequest) and "decompress" in detail
    if unpacks_too_large or isinstance(error, exceptions.DownloadCancelledError):
        return too_large(url, max_size)
    cause = next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), None)
    if "certificate" in detail or "verification" in detail:
        cause = "its TLS certificate is not trusted"
    elif "ssl" in detail:
        cause = "the TLS handshake failed"
    elif isinstance(error, exceptions.DownloadFailedError):
        cause = cause or "the connection was lost"
    return Response(url, 0, error=cause or f"the request failed ({type(error).__name__}: {str(error)[:200]})")
