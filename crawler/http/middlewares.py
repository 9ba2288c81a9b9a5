"""Scrapy downloader middlewares."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from crawler.http.proxies import check_proxy, proxy_for

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Download:
    """The one download that a lane has allowed. It is kept in `request.meta`, so copies of the request share it."""

    url: str
    sent: bool = False
    answered: float | None = None  # when the headers came
    response: Response | None = None  # as it came, before any other middleware could replace it


class Unplanned(IgnoreRequest):
    """A request that no lane chose."""


class PlannedOnly:
    """Lets each planned request out once, and no other, so that no component can send one past the rate limit."""

    def process_request(self, request: Request) -> None:
        download: Download | None = request.meta.get("download")
        if not isinstance(download, Download) or download.sent or download.url != request.url:
            log.warning("refused a request for %s: only chanvault's planner chooses requests", request.url)
            raise Unplanned
        download.sent = True

    def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(download := request.meta.get("download"), Download) and not download.response:
            download.response = response
        return response


class Proxies:
    """Names each request's proxy for Scrapy, which by itself ignores ALL_PROXY and speaks HTTP to a SOCKS proxy."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Proxies:
        if not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        if "proxy" not in request.meta:
            request.meta["proxy"] = proxy_for(request.url)
        elif request.meta["proxy"]:
            check_proxy(request.meta["proxy"], "a downloader middleware")


class Undecoded:
    """Makes every response plain bytes. Before it unpacks a text response, Scrapy would guess a charset."""

    def process_response(self, request: Request, response: Response) -> Response:
        return Response(response.url, response.status, response.headers, response.body)
