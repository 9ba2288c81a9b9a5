"""The page that a file's tag leads to."""

from __future__ import annotations

from publish.pages.comments import attachment
from publish.pages.render import Page, render
from publish.pages.site import Pages
from storage.federation import resources
from storage.federation.resources import Resource


def file_page(pages: Pages, resource: Resource) -> Page:
    """The file is shown as its first post shows it: under that name, and hidden if it is a spoiler there."""
    sha256, members = resource.tag.name, resources.members(pages.archive, resource)
    found = [member.found for member in members if member.found]
    first = pages.reader.post(found[0].post_id) if found and found[0].post_id else None
    files = (file for file in (first["files"] if first else ()) if sha256 in (file["sha256"], file["thumb_sha256"]))
    return render(
        "file.html",
        "r/file",
        pages.links,
        tag=pages.links.tagged(resource.tag),
        mirrored=bool(resource.authority),
        sha256=sha256,
        blob=pages.shelf.blob(sha256),
        shown=next((attachment(file, pages.links) for file in files), None),
        posts=[member.tag for member in members],
        sources=pages.sources(card.board for card in pages.shelf.cards([one.thread_id for one in found])),
    )
