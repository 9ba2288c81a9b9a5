"""WebFinger (RFC 7033): where a tag's canonical URL is, according to this archive."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import Response

from chancore import TagURI
from chancore.names import BoardTarget, names_post
from publish.federation.forward import forwarded, raw_query
from publish.pages import Pages
from publish.server.responses import JSON_LD, json, with_pages
from storage.database import Archive
from storage.federation import Resource, Resources, canonical_url, own_domain
from storage.read import Ambiguous, NotHeld, Reader, find_boards, find_name, read_name

_FOREIGN_URI = re.compile(r"(?!chan:|tag:)[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)


@with_pages
def answer(request: Request, pages: Pages) -> Response:
    return forwarded(request, 307) or _answer(request, pages.archive)


def _answer(request: Request, archive: Archive) -> Response:
    # In a URI a plus sign stands for itself, where `parse_qs` would read it as a space.
    query = parse_qs(raw_query(request)[1:].replace("+", "%2B"), keep_blank_values=True)
    asked, wanted = query.get("resource", []), query.get("rel")
    if len(asked) != 1:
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


def _find(archive: Archive, text: str) -> Resource | None:
    resources = Resources(Reader(archive))
    try:
        name = read_name(archive, text)
    except NotHeld:
        return None
    except Ambiguous:  # its message lists posts, which may be hidden
        raise ValueError("That name fits more than one post: give a chan URI or a tag.") from None
    except ValueError:
        if _FOREIGN_URI.fullmatch(text):  # well formed, and unknown
            return None
        raise
    if isinstance(name, TagURI):
        return resources.find(name)
    if isinstance(name, BoardTarget):
        board = next(iter(find_boards(archive, name)), None) if name.board else None
        if not board or not (issuer := board.authority or archive.authority):
            return None
        return resources.find(TagURI.mint(issuer, "board", f"{board.supplier}/{board.name}"))
    found = find_name(archive, name)
    return resources.at(found) if found and (found.post_id or not names_post(name)) else None


def _links(request: Request, archive: Archive, resource: Resource) -> tuple[str, list[dict[str, Any]]]:
    """The canonical URL, and the links: "self" is where the original is served today, "duplicate" a mirrored copy."""
    canonical = canonical_url(archive, resource.tag)
    home = archive.config.moved_to or own_domain(archive)
    here = f"https://{home}/r/{resource.tag}" if home else f"{request.base_url}r/{resource.tag}"
    copy = {"rel": "duplicate", "titles": {"en": resource.warning}} if resource.authority else {"rel": "self"}
    served = [{**copy, "type": type, "href": here} for type in ("text/html", JSON_LD, "application/json")]
    return canonical, [{"rel": "canonical", "href": canonical}, *served]
