"""The page that a file's tag leads to."""

from __future__ import annotations

from publish.pages.comments import attachment
from publish.pages.render import Page, render
from publish.pages.site import Pages
from storage.federation import Resource, Resources


def file_page(pages: Pages, resource: Resource) -> Page:
    """Render a file's page, taking its name and spoiler mark from the first post that has it."""
    sha256, members = resource.tag.name, Resources(pages.reader).members(resource)
    found = [member.found for member in members if member.found]
    first = pages.reader.post(found[0].post_id) if found and found[0].post_id else None
    files = (file for file in (first["files"] if first else ()) if sha256 in (file["sha256"], file["thumb_sha256"]))
    return render(
        "file.html",
        "r/file",
        pages.links,
        tag=pages.links.tag_link(resource.tag),
        mirrored=bool(resource.authority),
        sha256=sha256,
        blob=pages.reader.blob(sha256),
        shown=next((attachment(file, pages.links) for file in files), None),
        posts=[member.tag for member in members],
        sources=pages.sources(summary.board for summary in pages.lists.summaries([one.thread_id for one in found])),
    )
