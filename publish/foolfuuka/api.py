"""The six read calls of /_/api/chan/, with FoolFuuka's errors and paging. It reports a miss with status 200."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response
from werkzeug.http import http_date, parse_date

from publish.foolfuuka.boards import find_short_url_boards, short_url_boards
from publish.foolfuuka.links import GALLERY_THREADS, INDEX_THREADS
from publish.foolfuuka.posts import Json, PostWriter
from publish.foolfuuka.search import query_text
from publish.foolfuuka.values import read_count, read_post_number
from publish.pages import Pages
from publish.server.responses import PageError, json, public_links, search_slot, with_pages
from storage.errors import QueryInterrupted
from storage.read import NumberedPost, NumberedPosts, PostSearch
from storage.rows import Board
from storage.search import QueryError, parse_query

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]  # FoolFuuka answers 404, not 405, to all but GET
HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Max-Age": "604800",
}

INDEX_REPLIES = 5
SEARCH_PAGE, MAX_RESULTS = 25, 5000
SEARCH_SECONDS, COUNT_SECONDS = 2.0, 0.5
TOO_SLOW = "The search ran out of time. Add a rarer word, a board or dates."


@with_pages
def answer(request: Request, pages: Pages) -> Response:
    call = _CALLS.get(request.path_params["call"].removesuffix("/"))
    if not call or request.method not in ("GET", "HEAD"):
        raise PageError(404, "Requested resource does not exist.")
    try:
        return call(_Api(request, pages))
    except QueryError as error:
        return json({"error": str(error)})


class _Api:
    def __init__(self, request: Request, pages: Pages) -> None:
        self._request, self._pages, self._given = request, pages, request.query_params
        self._links = public_links(request, pages)
        self._posts, self._writer = NumberedPosts(pages.reader), PostWriter(self._links)

    def thread(self) -> Response:
        boards, (number, _) = self._boards(), self._post_number()
        latest = self._count("latest_doc_id") if self._given.get("latest_doc_id") else None
        board = next((board for board in boards if self._posts.thread_id(board, number)), boards[0])
        if not (places := self._posts.in_thread(board, number)):
            return json({"error": "Thread not found."})
        if latest is not None and not (places := [place for place in places if place.id > latest]):
            return Response(None, 204)

        def write() -> Json:
            posts = dict(zip(map(_key, places), self._writer.thread(places), strict=True))
            opener = posts.pop(str(number), None)
            return {str(number): {"op": opener, "posts": posts} if opener else {"posts": posts}}

        return self._if_modified(places, write)

    def post(self) -> Response:
        boards, number = self._boards(), self._post_number()
        place = next((place for board in boards if (place := self._posts.find(board, *number))), None)
        if not place or not place.shown:
            return json({"error": "Post not found."})
        return self._if_modified([place], lambda: self._writer.post(place))

    def index(self) -> Response:
        board, order = self._boards()[0], self._given.get("order")
        offset = self._offset(INDEX_THREADS)
        if order == "ghost":
            found = self._thread_openers({"boards": board.name, "ghost": "only"}, offset + INDEX_THREADS)
            numbers = [opener.number for opener in found[offset:]]
        else:
            numbers = self._posts.thread_numbers(
                board, "bumped" if order == "by_post" else "started", offset, INDEX_THREADS
            )
        threads = {str(number): self._preview(self._posts.in_thread(board, number)) for number in numbers}
        return json({number: thread for number, thread in threads.items() if thread} or [])

    def gallery(self) -> Response:
        board = self._boards()[0]
        numbers = self._posts.thread_numbers(board, "started", self._offset(GALLERY_THREADS), GALLERY_THREADS)
        openers = (self._posts.find(board, number) for number in numbers)
        return json([self._writer.post(opener) for opener in openers if opener and opener.shown])

    def search(self) -> Response:
        # FoolFuuka decodes each value twice, and gallery-dl relies on that.
        given = {key: unquote(value) for key, value in self._given.items()}
        if "board" in given:
            given.setdefault("boards", given["board"])
        offset = self._offset(SEARCH_PAGE) if given.get("page") else 0
        if given.get("results") == "thread":
            openers = self._thread_openers(given, MAX_RESULTS)
            places, total = openers[offset : offset + SEARCH_PAGE], len(openers)
        else:
            with search_slot(self._request):
                places, total = self._matches(given, offset) if offset < MAX_RESULTS else ([], 0)
        if not places:
            return json({"error": "No results found."})
        meta = {"total_found": total, "max_results": str(MAX_RESULTS), "search_title": "Search results"}
        return json({"0": {"posts": [self._writer.post(place) for place in places]}, "meta": meta})

    def archives(self) -> Response:
        boards: dict[str, Json] = {}
        for board in short_url_boards(self._pages):
            boards.setdefault(board.name, {
                "id": str(board.id), "name": board.title or board.name, "shortname": board.name,
                "is_nsfw": True,  # sites' own ratings are not stored, so assume the worst
                "search_enabled": True, "archive_full_images": True, "threads_per_page": INDEX_THREADS,
            })  # fmt: skip
        name = self._pages.archive.config.serve.name
        site = {"url": self._links.root, "name": name, "title": name, "global_search_enabled": True}
        return json({"site": site, "archives": {board["id"]: board for board in boards.values()}})

    def _boards(self) -> list[Board]:
        if not (name := self._given.get("board")):
            raise PageError(422, 'The "board" parameter is missing.')
        if not (boards := find_short_url_boards(self._pages, name)):
            raise PageError(422, "This archive holds no such board.")
        return boards

    def _post_number(self) -> tuple[int, int]:
        if not (number := read_post_number(self._given.get("num", ""))):
            raise PageError(422, 'The "num" parameter must be the number of a post.')
        return number

    def _count(self, key: str) -> int:
        if (count := read_count(self._given.get(key, ""))) is None:
            raise PageError(422, f'The "{key}" parameter must be a number.')
        return count

    def _offset(self, page_size: int) -> int:
        if not (page := self._count("page")):
            raise PageError(422, "Pages start at 1.")
        return (page - 1) * page_size

    def _if_modified(self, places: Iterable[NumberedPost], write: Callable[[], Json]) -> Response:
        changed = int(max(map(self._posts.changed_at, {place.thread_id for place in places})))
        if changed >= int(time.time()):  # another change in this second would have the same date
            return json(write())
        known = parse_date(self._request.headers.get("if-modified-since"))
        response = Response(None, 304) if known and known.timestamp() == changed else json(write())
        response.headers.update({"Last-Modified": http_date(changed), "Cache-Control": "no-cache"})
        return response

    def _preview(self, places: list[NumberedPost]) -> Json | None:
        if not (opener := next((place for place in places if place.is_opener), None)):
            return None
        replies = [place for place in places if place is not opener]
        omitted, last = replies[:-INDEX_REPLIES], replies[-INDEX_REPLIES:]
        preview = {"omitted": len(omitted), "images_omitted": self._posts.count_with_files(omitted)}
        posts = {"posts": [self._writer.post(place) for place in last]} if last else {}
        return {**preview, "op": self._writer.post(opener), **posts}

    def _post_search(self, given: dict[str, str]) -> PostSearch:
        query = parse_query(query_text(given, short_url_boards(self._pages)))
        return PostSearch(self._pages.archive, query, must_hold=False)

    def _matches(self, given: dict[str, str], offset: int) -> tuple[list[NumberedPost], int]:
        search = self._post_search(given)
        page = search.page(
            limit=SEARCH_PAGE, offset=offset, oldest_first=given.get("order") == "asc", deadline=SEARCH_SECONDS
        )
        if page.failed:  # a client would take a short page for the last one
            raise PageError(503, TOO_SLOW)
        places = [self._posts.on_board(hit.post_id, hit.board_id) for hit in page.hits]
        return places, max(search.count(COUNT_SECONDS).count, offset + len(places) + bool(page.next))

    def _thread_openers(self, given: dict[str, str], limit: int) -> list[NumberedPost]:
        """Return the opening posts of the threads that hold the first `MAX_RESULTS` matches."""
        hits = self._post_search(given).hits(oldest_first=given.get("order") == "asc", seconds=SEARCH_SECONDS)
        openers: dict[int, NumberedPost | None] = {}
        with search_slot(self._request), suppress(QueryInterrupted):
            for hit in islice(hits, MAX_RESULTS):
                if hit.thread_id not in openers and len(openers) < limit:
                    openers[hit.thread_id] = self._posts.opener_of(self._posts.on_board(hit.post_id, hit.board_id))
            return [opener for opener in openers.values() if opener and opener.shown]
        raise PageError(503, TOO_SLOW)


def _key(place: NumberedPost) -> str:
    return f"{place.number}_{place.sub_number}" if place.sub_number else str(place.number)


_CALLS = {
    call.__name__: call for call in (_Api.thread, _Api.post, _Api.index, _Api.gallery, _Api.search, _Api.archives)
}
