"""The page of search results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from publish.pages import paths
from publish.pages.comments import within_text
from publish.pages.links import Link
from publish.pages.posts import PostView, view_post
from publish.pages.render import Page, render
from publish.pages.search_chart import search_chart
from publish.pages.search_form import CHOICES, TEXT_FIELDS, SearchForm
from publish.pages.site import Pages
from storage.read import PostSearch, ThreadSummary
from storage.search import Hit, Place, QueryError, Results, Term, Total, highlighted_pieces, parse_query

POSTS_PER_PAGE = 50
COUNT_SECONDS = 0.2


class Searched(NamedTuple):
    """One page of a search."""

    form: SearchForm
    query: str  # the whole form, as it would be typed
    results: Results
    place: Place
    search: PostSearch | None = None  # None if the query could not be run


class Notice(NamedTuple):
    """What became of the text in the box, if it looked like a name."""

    message: str
    links: Sequence[Link] = ()
    hits: Sequence[Hit] = ()


def run_search(pages: Pages, form: SearchForm) -> Searched:
    query = form.words
    try:
        if not (query := form.query_text()):
            return not_searched(form)
        search = PostSearch(pages.archive, parse_query(query))
        results = search.page(limit=POSTS_PER_PAGE, before=form.before, oldest_first=form.oldest_first)
    except QueryError as error:
        return Searched(form, query, Results([], hint=str(error), failed=True), Place(Total(0, True)))
    if form.before or results.next or results.failed:
        place = search.place(results.hits, POSTS_PER_PAGE, form.oldest_first, not form.before, COUNT_SECONDS)
    else:
        place = Place(Total(len(results.hits), True), 0)
    return Searched(form, query, results, place, search)


def not_searched(form: SearchForm) -> Searched:
    return Searched(form, form.words, Results([]), Place(Total(0, True)))


def search_page(pages: Pages, searched: Searched, notice: Notice | None = None, status: int = 200) -> Page:
    context = results_context(pages, searched)
    if searched.search and searched.results.hits and not searched.form.before:
        context["chart"] = search_chart(searched.search)
    named = shown_hits(pages, notice.hits if notice else ())
    context["sources"] = pages.sources(summary.board for summary, _ in (*named, *context["hits"]))
    held = (f"{board.supplier}/{board.name}" for board in pages.lists.boards())
    return render(
        "search.html", "search", pages.links, status=status, query=searched.query, notice=notice, named=named,
        boards=list(dict.fromkeys([*held, *searched.form.boards])), text_fields=TEXT_FIELDS, choices=CHOICES, **context,
    )  # fmt: skip


def results_context(pages: Pages, searched: Searched) -> dict[str, Any]:
    """Return what search_results.html shows."""

    def page_after(cursor: str | None) -> str:
        return f"{pages.links.route('search')}?{urlencode(searched.form.parameters(cursor))}"

    hits = shown_hits(pages, searched.results.hits, searched.results.terms)
    sources = pages.sources(summary.board for summary, _ in hits)
    return {"searched": searched, "hits": hits, "page_after": page_after, "title_of": pages.title, "sources": sources}


def shown_hits(pages: Pages, hits: Sequence[Hit], terms: Sequence[Term] = ()) -> list[tuple[ThreadSummary, PostView]]:
    def marked(terms: Sequence[Term], text: str) -> Markup:
        pieces = highlighted_pieces(text, terms)
        return Markup().join(Markup("<mark>{}</mark>").format(piece) if found else piece for piece, found in pieces)

    summaries = {summary.id: summary for summary in pages.lists.summaries([hit.thread_id for hit in hits])}
    in_text = [term for term in terms if term.field == "text"]
    shown = []
    for hit in hits:
        if (post := pages.reader.post(hit.post_id)) and (summary := summaries.get(hit.thread_id)):
            authority = summary.board.authority
            view = view_post(
                post, authority, pages.links, pages.registry, partial(pages.links.post, authority=authority)
            )
            view.anchor = paths.anchor(post["message_id"], authority)
            view.subject = marked(terms, post["subject"] or "")
            if in_text:
                view.body = within_text(view.body, partial(marked, in_text))
            shown.append((summary, view))
    return shown
