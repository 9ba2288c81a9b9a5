"""WebFinger (RFC 7033): where a tag's canonical URL is, on the word of this archive."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import Response

from chancore import ChanURI, TagURI
from publish.federation.forward import forwarded, sent_query
from publish.pages import Pages
from publish.server.responses import JSON_LD, json, reading
from storage.database import Archive
from storage.federation import resources, tags
from storage.federation.resources import Resource
from storage.read.lookup import find_uri

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")


@reading
def answer(request: Request, pages: Pages) -> Response:
    return forwarded(request, 307) or _answer(request, pages.archive)


def _answer(request: Request, archive: Archive) -> Response:
    # A plus sign is itself here, as in any URI. Only forms write a space so.
    query = parse_qs(sent_query(request)[1:].replace("+", "%2B"), keep_blank_values=True)
    asked, wanted = query.get("resource", []), query.get("rel")
    if len(asked) != 1 or not _URI.fullmatch(asked[0]):
        return json({"error": "Give one URI as the resource parameter."}, 400)
    try:
        resource = _find(archive, asked[0])
    except ValueError as error:
        return json({"error": str(error)}, 400)
    if not resource:
        return json({"error": "This archive knows no such resource."}, 404)
    if resource.removed:
        return json({"subject": str(resource.tag), "error": "It was removed on purpose."}, 410)

    canonical, links = _links(request, archive, resource)
    links = [link for link in links if not wanted or link["rel"] in wanted]
    return json({"subject": str(resource.tag), "aliases": [canonical], "links": links}, 200, "application/jrd+json")


def _find(archive: Archive, uri: str) -> Resource | None:
    match uri.partition(":")[0].lower():
        case "tag":
            return resources.locate(archive, TagURI.parse(uri))
        case "chan":
            name = ChanURI.parse(uri)
            found = find_uri(archive, name)
            return resources.at(archive, found) if found and (name.post is None or found.post_id) else None
        case "http" | "https":
            with suppress(ValueError):  # a URL without a tag is unknown, not malformed
                return resources.locate(archive, TagURI.from_url(uri))
    return None


def _links(request: Request, archive: Archive, resource: Resource) -> tuple[str, list[dict[str, Any]]]:
    """The canonical URL, and the links: "self" is where the original is served today, "duplicate" a mirrored copy."""
    canonical = tags.canonical_url(archive, resource.tag)
    home = archive.config.moved_to or tags.own_domain(archive)
    here = f"https://{home}/r/{resource.tag}" if home else f"{request.base_url}r/{resource.tag}"
    copy = {"rel": "duplicate", "titles": {"en": resource.warning}} if resource.authority else {"rel": "self"}
    served = [{**copy, "type": type, "href": here} for type in ("text/html", JSON_LD, "application/json")]
    return canonical, [{"rel": "canonical", "href": canonical}, *served]
