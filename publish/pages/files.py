"""The page that a file's tag leads to."""

from __future__ import annotations

from publish.pages.render import Page, render
from publish.pages.search import results_context, run_search
from publish.pages.search_form import SearchForm
from publish.pages.site import Pages
from storage.federation import Resource


def file_page(pages: Pages, resource: Resource) -> Page:
    """Render a file's page, taking its name and spoiler mark from the first post that has it."""
    sha256 = resource.tag.name
    results = results_context(pages, run_search(pages, SearchForm(f"hash:{sha256}", oldest_first=True)))
    attached = (file for _, view in results["hits"] for file in view.record["files"])
    files = (file for file in attached if sha256 in (file["sha256"], file["thumb_sha256"]))
    return render(
        "file.html",
        "r/file",
        pages.links,
        tag=pages.links.tag_link(resource.tag),
        mirrored=bool(resource.authority),
        sha256=sha256,
        blob=pages.reader.blob(sha256),
        shown=next(files, None),
        **results,
    )
