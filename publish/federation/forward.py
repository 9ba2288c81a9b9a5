"""Redirects requests for the archive's old domain to the one in `moved_to`."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from config import Config


def raw_path(request: Request) -> str:
    """The path as it was sent: decoding it would change the tag in it."""
    raw: bytes = request.scope["raw_path"]
    return raw.decode("latin-1").partition("?")[0]


def raw_query(request: Request) -> str:
    """The query string as it was sent, with its question mark; empty if there is none."""
    query: str = request.scope["query_string"].decode("latin-1")
    return query and f"?{query}"


def forwarded(request: Request, status: int) -> Response | None:
    """Return a redirect if the request is for the old domain. One server can thus answer for both."""
    config: Config = request.app.state.config
    host = request.headers.get("host", "").lower().partition(":")[0].removesuffix(".")
    if not config.moved_to or config.moved_to == config.domain or host != config.domain:
        return None
    return RedirectResponse(f"https://{config.moved_to}{raw_path(request)}{raw_query(request)}", status)
