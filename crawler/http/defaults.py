"""Scrapy settings for the downloader. Users may change any of them, except those in FIXED and FIXED_MIDDLEWARES."""

from typing import Any

DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": 300,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    "crawler.http.middlewares.Proxies": 749,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
}
DOWNLOAD_HANDLERS = {**dict.fromkeys(("data", "file", "ftp", "s3")), "https": "crawler.http.tls.HttpsHandler"}
DEFAULT_REQUEST_HEADERS = {"Accept": "*/*"}
USER_AGENT = None  # if set, it goes in front of chanvault's own
DOWNLOAD_TIMEOUT = 30
DOWNLOAD_DELAY = 0  # the lanes keep the pace, and this can only add to their waits
DOWNLOAD_WARNSIZE = 0
DNSCACHE_ENABLED = False  # it never expires, and we run for years
CONCURRENT_REQUESTS = 256
CONCURRENT_REQUESTS_PER_DOMAIN = 64

FIXED: dict[str, Any] = {
    # The lanes retry, follow redirects, read robots.txt and revalidate by themselves, within the rate limit.
    "RETRY_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "HTTPCACHE_ENABLED": False,
    "DOWNLOAD_MAXSIZE": 1024**3,  # each request has its own limit
    "DOWNLOAD_FAIL_ON_DATALOSS": True,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "TWISTED_REACTOR_ENABLED": True,
    "TWISTED_REACTOR": "twisted.internet.asyncioreactor.AsyncioSelectorReactor",
}
FIXED_MIDDLEWARES = {
    "crawler.http.middlewares.Undecoded": 601,
    "crawler.http.middlewares.PlannedOnly": 10**9,  # the last before the network
}
