"""The page of search results."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from markupsafe import Markup

from publish.pages import paths
from publish.pages.comments import within_text
from publish.pages.posts import PostView, view_post
from publish.pages.render import Page, render
from publish.pages.site import Pages
from storage.read import ThreadSummary
from storage.search import Results, highlighted_pieces


def search_page(pages: Pages, asked: Mapping[str, str], results: Results) -> Page:
    """`asked` is the query as `q` and, on a later page, where it starts as `before`."""

    def marked(text: str) -> Markup:
        pieces = highlighted_pieces(text, results.terms)
        return Markup().join(Markup("<mark>{}</mark>").format(piece) if found else piece for piece, found in pieces)

    summaries = {summary.id: summary for summary in pages.lists.summaries([hit.thread_id for hit in results.hits])}
    hits: list[tuple[ThreadSummary, PostView]] = []
    for hit in results.hits:
        if (post := pages.reader.post(hit.post_id)) and (summary := summaries.get(hit.thread_id)):
            authority = summary.board.authority
            view = view_post(
                post, authority, pages.links, pages.registry, partial(pages.links.post, authority=authority)
            )
            view.anchor = paths.anchor(post["message_id"], authority)
            view.subject = marked(post["subject"] or "")
            view.body = within_text(view.body, marked)
            hits.append((summary, view))
    return render(
        "search.html",
        "search",
        pages.links,
        asked=asked,
        query=asked["q"],
        hits=hits,
        title_of=pages.title,
        hint=results.hint,
        older=results.next,
        sources=pages.sources(summary.board for summary in summaries.values()),
    )
