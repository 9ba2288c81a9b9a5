"""`/r/<tag>`: a resource as a page, as JSON or as JSON-LD."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chancore import TagURI
from publish.federation import json_ld
from publish.federation.forward import forwarded, raw_path, raw_query
from publish.pages import Link, Page, Pages
from publish.pages.files import file_page
from publish.pages.threads import GONE
from publish.server.caching import check_thread_etag
from publish.server.responses import JSON_LD, PageError, html, json, wanted_format, with_pages
from storage.federation import Resource, Resources
from storage.read import authority_of


@with_pages
def show(request: Request, pages: Pages) -> Response:
    if forward := forwarded(request, 301):
        return forward
    tag, resources = _tag_in(request), Resources(pages.reader)
    if not (resource := resources.find(tag)):
        original = [Link("Try its canonical URL", tag.canonical_url)] if authority_of(pages.archive, tag) else []
        raise PageError(404, "This archive holds nothing under that tag.", original if "@" not in tag.domain else [])
    if resource.tag != tag and not resource.removed:
        return RedirectResponse(f"{request.scope.get('root_path', '')}/r/{resource.tag}{raw_query(request)}", 301)

    status, format = GONE if resource.removed else 200, wanted_format(request)
    if format == "jsonld":
        response = json(json_ld.document(resources, resource), status, JSON_LD)
    elif format == "json":
        response = json(resources.record(resource), status)
    else:
        if resource.found and not resource.found.post_id and not resource.removed:
            check_thread_etag(request, pages, resource.found.thread_id)
        response = html(_page(pages, resource))
    response.headers["Link"] = f'<{resources.canonical_url(resource.tag)}>; rel="canonical"'
    return response


def _tag_in(request: Request) -> TagURI:
    try:
        return TagURI.from_url(f"https://host{raw_path(request)}")
    except ValueError:
        raise PageError(400, "That is no tag URI: expected /r/tag:domain,date:path.") from None


def _page(pages: Pages, resource: Resource) -> Page | None:
    if found := resource.found:
        page = pages.post(*found) if found.post_id else pages.thread(found.thread_id)
        if not resource.removed or (page and page.status == GONE):
            return page
    if resource.removed:
        raise PageError(GONE, f"This {resource.tag.kind} was removed on purpose. No copy of it should be used.")
    if resource.board:
        return pages.board(resource.board)
    if resource.tag.kind == "label":
        return pages.label(resource.tag.name, authority=resource.authority)
    return file_page(pages, resource)
