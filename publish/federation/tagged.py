"""`/r/<tag>`: a resource as a page, as JSON or as JSON-LD."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chancore import TagURI
from publish.federation import json_ld
from publish.federation.forward import forwarded, sent_path, sent_query
from publish.pages import Link, Page, Pages
from publish.pages.files import file_page
from publish.pages.threads import GONE
from publish.server.responses import JSON_LD, Problem, html, json, reading, wanted_format
from storage.federation import resources, tags
from storage.federation.resources import Resource


@reading
def show(request: Request, pages: Pages) -> Response:
    if forward := forwarded(request, 301):
        return forward
    tag, archive = _tag_in(request), pages.archive
    if not (resource := resources.locate(archive, tag)):
        original = [Link("Try its canonical URL", tag.canonical_url)] if tags.authority_of(archive, tag) else []
        raise Problem(404, "This archive holds nothing under that tag.", original if "@" not in tag.domain else [])
    if resource.tag != tag and not resource.removed:
        return RedirectResponse(f"/r/{resource.tag}{sent_query(request)}", 301)

    status, format = GONE if resource.removed else 200, wanted_format(request)
    if format == "jsonld":
        response = json(json_ld.document(archive, resource), status, JSON_LD)
    elif format == "json":
        response = json(resources.record(archive, resource), status)
    else:
        response = html(_page(pages, resource))
    response.headers["Link"] = f'<{tags.canonical_url(archive, resource.tag)}>; rel="canonical"'
    return response


def _tag_in(request: Request) -> TagURI:
    try:
        return TagURI.from_url(f"https://host{sent_path(request)}")
    except ValueError:
        raise Problem(400, "That is no tag URI: expected /r/tag:domain,date:path.") from None


def _page(pages: Pages, resource: Resource) -> Page | None:
    if resource.removed:
        raise Problem(GONE, f"This {resource.tag.kind} was removed on purpose. No copy of it should be used.")
    if found := resource.found:
        return pages.post(*found) if found.post_id else pages.thread(found.thread_id)
    if resource.board:
        return pages.board(resource.board)
    if resource.tag.kind == "label":
        return pages.label(resource.tag.name, authority=resource.authority)
    return file_page(pages, resource)
