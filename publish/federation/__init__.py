"""What other archives and programs read: tags' URLs, JSON-LD, WebFinger and the mirror feed."""

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route

from publish.federation import feed, tagged, webfinger
from publish.server.responses import WithHeaders

_CORS = [Middleware(WithHeaders, {"Access-Control-Allow-Origin": "*", "Vary": "Accept"})]


def routes() -> list[BaseRoute]:
    return [
        Route("/r/{tag:path}", tagged.show, middleware=_CORS),
        Route("/.well-known/webfinger", webfinger.answer, middleware=_CORS),
        Route("/mirror/feed", feed.page),
        Route("/mirror/files/{sha256}", feed.file),
    ]
