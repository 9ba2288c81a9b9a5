"""An archive that has moved house forwards what is asked of its old domain."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from config import Config


def sent_path(request: Request) -> str:
    """The path as it was sent: decoding it would change the tag in it."""
    raw: bytes = request.scope["raw_path"]
    return raw.decode("latin-1").partition("?")[0]


def sent_query(request: Request) -> str:
    """With its question mark, if there is one."""
    query: str = request.scope["query_string"].decode("latin-1")
    return query and f"?{query}"


def forwarded(request: Request, status: int) -> Response | None:
    """Only the old name is forwarded, so that one server can answer to both."""
    config: Config = request.app.state.config
    host = request.headers.get("host", "").lower().partition(":")[0].removesuffix(".")
    if not config.moved_to or config.moved_to == config.domain or host != config.domain:
        return None
    return RedirectResponse(f"https://{config.moved_to}{sent_path(request)}{sent_query(request)}", status)
