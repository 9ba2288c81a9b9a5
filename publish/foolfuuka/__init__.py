"""FoolFuuka's addresses and read API, so that the links and the clients of a replaced archive keep working."""

from __future__ import annotations

import re
from collections.abc import Sequence

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route

from publish.foolfuuka import api, files, links
from publish.server.patterns import register_patterns
from publish.server.responses import WithHeaders

_PATTERNS = {
    "post_number": r"S?[0-9]{1,18}(?:[_,][0-9]{1,9})?",
    "count": r"[0-9]{1,9}",
    "site_file": r"[0-9]{10,20}s?\.[A-Za-z0-9]{1,5}",
    "file_folders": r"(?:image|thumb)/[0-9]{4}/[0-9]{2}",
    "end": r"/?",  # links come with and without a last slash
}
_CORS = [Middleware(WithHeaders, api.HEADERS)]
_ON_A_BOARD = {
    "{end:end}": links.index,
    "/page/{page:count}{end:end}": links.index,
    "/gallery{end:end}": links.index,
    "/gallery/{page:count}{end:end}": links.index,
    "/ghost{end:end}": links.ghost_posts,
    "/ghost/{page:count}{end:end}": links.ghost_posts,
    "/thread/{number:post_number}{end:end}": links.thread,
    "/last50/{number:post_number}{end:end}": links.thread,
    "/last/{replies:count}/{number:post_number}{end:end}": links.thread,
    "/post/{number:post_number}{end:end}": links.post,
    "/search{pairs:path}": links.search,
    "/full_image/{name:site_file}{end:end}": files.full_image,
    "/redirect/{name:site_file}{end:end}": files.redirect_page,
    "/{folders:file_folders}/{name:site_file}": files.stored_file,
    "/{name:site_file}": files.stored_file,
    "/image/{hash:path}": links.same_picture,
}


def with_routes(own: Sequence[BaseRoute]) -> list[BaseRoute]:
    """Return our own routes together with FoolFuuka's, in an order in which no board's name hides one of ours."""
    first_parts = {route.path.split("/")[1] for route in own if isinstance(route, Route)}
    # 4chan has a board /r/. Our /r/ is followed by a tag, which none of these paths can be, so they go before it.
    reserved = [re.escape(part) for part in sorted(first_parts - {"r"}) if "{" not in part]
    reserved += [r"[0-9]{4}-[0-9]{2}", r"index(?:-[0-9]+)?\.html", r"sitemap-[0-9]+\.xml"]
    register_patterns({**_PATTERNS, "short_board": f"(?!(?:{'|'.join(reserved)})(?:/|$))[^/]+"})
    tags = [route for route in own if isinstance(route, Route) and route.path.startswith("/r/")]
    return [
        Route(
            "/_/api/chan/{call:path}",
            api.answer,
            methods=api.METHODS,
            middleware=_CORS,
        ),
        *(route for route in own if route not in tags),
        *(Route(f"/{{board:short_board}}{path}", show) for path, show in _ON_A_BOARD.items()),
        *tags,
        # FoolFuuka's operator chooses the folder in which files are served; /foolfuuka/boards is the default.
        Route("/{base:path}/{board}/{folders:file_folders}/{name:site_file}", files.stored_file),
    ]
