"""The certificate authorities that are trusted: the system's, and certifi's, since on a Mac OpenSSL may have none."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import certifi
from OpenSSL import SSL
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from twisted.internet.ssl import OpenSSLDefaultPaths, optionsForClientTLS


class _Roots(OpenSSLDefaultPaths):
    def _addCACertsToContext(self, context: SSL.Context) -> None:
        context.set_default_verify_paths()
        context.load_verify_locations(certifi.where())


class HttpsHandler(HTTP11DownloadHandler):
    """Scrapy has no setting for the trusted roots, so this replaces the one method of its policy that names them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        policy: Any = self._contextFactory

        @lru_cache(maxsize=32)  # the roots are slow to load
        def options_for(host: bytes, port: int) -> Any:
            from_settings = policy._get_cert_options_kwargs()
            roots: Any = _Roots()
            return optionsForClientTLS(host.decode("ascii"), roots, extraCertificateOptions=from_settings)

        policy.creatorForNetloc = options_for
