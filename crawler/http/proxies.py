"""The proxy that the environment names for a URL. One that we can't use is refused, and never bypassed."""

from __future__ import annotations

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


class UnusableProxy(Exception):
    """The message names the setting. It leaves out the address, which may hold a password."""


def proxy_for(url: str) -> str | None:
    """The URL of an HTTP proxy, or None to connect directly."""
    parts, proxies = urlsplit(url), getproxies()
    kind = next((kind for kind in (parts.scheme, "all", "socks") if kind in proxies), None)
    if not kind or proxy_bypass(parts.netloc):
        return None
    default_scheme = "socks" if kind == "socks" else "http"
    proxy = proxies[kind] if "://" in proxies[kind] else f"{default_scheme}://{proxies[kind]}"
    check_proxy(proxy, f"{kind.upper()}_PROXY")
    return proxy


def check_proxy(proxy: str, setting: str) -> None:
    scheme, separator, _ = proxy.lower().partition("://")
    if separator and scheme not in ("http", "https"):
        raise UnusableProxy(
            f"{setting} names a {scheme:.10} proxy, and chanvault can use only HTTP ones, so no request was sent: "
            "set HTTPS_PROXY and HTTP_PROXY to an HTTP proxy, or list the host in NO_PROXY"
        )
