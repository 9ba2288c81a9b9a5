"""Puts the site below `base_path`."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from publish.server.responses import NO_SUCH_PAGE, PageError, error_response

# Standards and issued citations fix these addresses, so they answer at the host's root as well.
AT_ROOT = ("/r/", "/.well-known/webfinger", "/robots.txt")


class BelowBasePath:
    """Middleware that makes routes match what follows the base path."""

    def __init__(self, app: ASGIApp, base_path: str) -> None:
        self.app, self.base_path = app, base_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, path = self.app, scope.get("path", "")
        if path.startswith(f"{self.base_path}/"):
            scope["root_path"] = self.base_path
        elif scope["type"] == "http" and not path.startswith(AT_ROOT):
            if path in ("/", self.base_path):
                app = RedirectResponse(f"{self.base_path}/", 302)
            else:
                app = error_response(Request(scope), PageError(404, NO_SUCH_PAGE))
        await app(scope, receive, send)
