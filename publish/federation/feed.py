"""The mirror feed and its files. docs/reference/mirrors.md is its specification."""

from __future__ import annotations

import logging
import re
import zlib

from starlette.requests import Request
from starlette.responses import Response

from publish.pages import Pages
from publish.server.files import stored_file
from publish.server.responses import json, with_pages
from storage.database import Archive
from storage.federation import feed_page, offered_blob, offered_boards, own_domain
from storage.media import is_blocked

log = logging.getLogger(__name__)

VERSION = 1
THREADS_PER_PAGE = 100

_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9a-f]{8})")
_LIMIT = re.compile(r"[1-9][0-9]{0,8}")


@with_pages
def page(request: Request, pages: Pages) -> Response:
    archive, cursor, limit = pages.archive, request.query_params.get("cursor"), request.query_params.get("limit")
    if limit and not _LIMIT.fullmatch(limit):
        return json({"error": "The limit must be a whole number above 0."}, 400)
    if cursor and not _CURSOR.fullmatch(cursor):
        return json({"error": "That cursor is not from this feed: start again without one."}, 400)

    checksum = _offer_checksum(archive)
    position, _, cursor_checksum = (cursor or "").partition(".")
    after = int(position) if cursor_checksum == checksum else 0
    changes = feed_page(pages.reader, after, min(int(limit or THREADS_PER_PAGE), THREADS_PER_PAGE))
    for uri in changes.too_large:  # a mirror of version 1.0 does not read that field, and reports nothing
        log.warning("%s is too large for the mirror feed, and was left out: give your mirrors an export of it", uri)
    return json(
        {
            "version": VERSION,
            "domain": own_domain(archive),
            "moved_to": archive.config.moved_to,
            "offer": sorted({f"{board.supplier}/{board.name}" for board in offered_boards(archive)}),
            "tombstones": changes.tombstones,
            "threads": changes.threads,
            "too_large": changes.too_large,
            "restored": changes.restored,
            "cursor": f"{changes.position}.{checksum}",
            "more": changes.more,
        }
    )


def _offer_checksum(archive: Archive) -> str:
    """Cursors carry this, so that a mirror starts again and misses nothing when the offered boards change."""
    offer = " ".join([archive.authority or "", *sorted(map(str, archive.config.offer))])
    return f"{zlib.crc32(offer.encode()):08x}"


@with_pages
def file(request: Request, pages: Pages) -> Response:
    archive, sha256 = pages.archive, request.path_params["sha256"]
    if not (blob := offered_blob(pages.reader, sha256)):
        return json({"error": "No such file is on offer."}, 410 if is_blocked(archive, sha256) else 404)
    return stored_file(request, archive, blob)
