"""The search page, its JSON, its feed and its CSV."""

from __future__ import annotations

from io import BytesIO
from itertools import groupby

from starlette.requests import Request
from starlette.responses import Response

from publish.exports.csv import write_csv
from publish.pages import Pages
from publish.pages.search import POSTS_PER_PAGE, Searched, run_search, search_page
from publish.pages.search_chart import CSV_POSTS
from publish.pages.search_feed import CONTENT_TYPE, search_feed
from publish.pages.search_form import SearchForm
from publish.server.names import answer_name
from publish.server.responses import PageError, html, json, public_links, search_slot, wants_json, with_pages
from storage.read import PostSearch
from storage.search import QueryError, parse_query

CSV_SECONDS = 5


@with_pages
def results_page(request: Request, pages: Pages) -> Response:
    form = SearchForm.read(request.query_params.multi_items())
    with search_slot(request):
        if wants_json(request):
            return json(_as_json(pages, run_search(pages, form)))
        if form.words and not (form.has_filters or form.before) and (answer := answer_name(request, pages, form)):
            return answer
        return html(search_page(pages, run_search(pages, form)))


def _as_json(pages: Pages, searched: Searched) -> dict[str, object]:
    results, total = searched.results, searched.place.total
    return {
        "query": searched.query,
        "posts": [post for hit in results.hits if (post := pages.reader.post(hit.post_id))],
        "next": results.next,
        "hint": results.hint,
        "total": total.count,
        "total_is_exact": total.is_exact,
    }


@with_pages
def feed(request: Request, pages: Pages) -> Response:
    try:
        query = parse_query(SearchForm.read(request.query_params.multi_items()).query_text())
        with search_slot(request):
            results = PostSearch(pages.archive, query).page(limit=POSTS_PER_PAGE)
    except QueryError as error:
        raise PageError(400, str(error)) from None
    if results.failed and not results.hits:  # an empty feed would say that nothing matches
        raise PageError(503, results.hint or "")
    document = search_feed(Pages(public_links(request, pages)), query.text, results.hits)
    return Response(document, media_type=f"{CONTENT_TYPE}; charset=utf-8")


@with_pages
def as_csv(request: Request, pages: Pages) -> Response:
    """The newest matches, as `export --format csv` writes them."""
    try:
        query = parse_query(SearchForm.read(request.query_params.multi_items()).query_text())
        with search_slot(request):
            results = PostSearch(pages.archive, query).page(limit=CSV_POSTS, deadline=CSV_SECONDS)
            if results.failed:  # a file has no place to say that it is cut short
                raise PageError(503, results.hint or "")
            threads = groupby(sorted(results.hits), lambda hit: hit.thread_id)
            records = (pages.reader.thread(id, only=[hit.post_id for hit in hits]) for id, hits in threads)
            write_csv(stream := BytesIO(), filter(None, records))
    except QueryError as error:
        raise PageError(400, str(error)) from None
    headers = {"Content-Disposition": 'attachment; filename="search.csv"'}
    return Response(stream.getvalue(), headers=headers, media_type="text/csv; charset=utf-8")
