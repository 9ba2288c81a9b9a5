"""Serves the style sheets, the script and stored files."""

from __future__ import annotations

from pathlib import PurePosixPath

from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from werkzeug.http import parse_range_header

from publish.pages import Pages, render
from publish.pages.attachments import SHOWN_TYPES
from publish.pages.threads import GONE
from publish.server.caching import finished, is_cached
from publish.server.responses import PageError, with_pages
from storage.database import Archive
from storage.media import UNKNOWN_TYPE, Blob, media_store, prefetch

MEDIA_CACHE_CONTROL = "max-age=3600"  # a file never changes, but it can be removed
_DOWNLOAD = {"Content-Disposition": "attachment", "Content-Security-Policy": "default-src 'none'; sandbox"}


def asset(request: Request) -> Response:
    if not (type := render.ASSET_TYPES.get(name := request.path_params["name"])):
        raise PageError(404, "There is no such file.")
    versioned = request.query_params.get("v") == render.asset_version(name)
    headers = {"Cache-Control": "max-age=31536000, immutable" if versioned else "max-age=300"}
    return finished(request, Response(render.asset(name), 200, headers, type))


@with_pages
def media(request: Request, pages: Pages) -> Response:
    sha256 = PurePosixPath(request.path_params["path"]).stem
    blob = pages.reader.blob(sha256)
    if not blob and pages.reader.was_taken_down(sha256):
        raise PageError(GONE, "This file was removed by the archive's operator.")
    if not blob or blob.path != request.path_params["path"]:
        raise PageError(404, "This archive holds no such file.")
    return stored_file(request, pages.archive, blob)


def stored_file(request: Request, archive: Archive, blob: Blob) -> Response:
    """Send a blob. A type that could run a script is sent as a download."""
    type, headers = blob.type, {"Cache-Control": MEDIA_CACHE_CONTROL, "ETag": f'"{blob.sha256}"'}
    if is_cached(request, blob.sha256):
        return Response(None, 304, headers)
    if type not in SHOWN_TYPES:
        type, headers = UNKNOWN_TYPE, headers | _DOWNLOAD
    store = media_store(archive)
    if (file := store.local_file(blob.path)) and file.is_file():
        return FileResponse(file, 200, headers, type)

    span = _requested_range(request, blob.size)
    headers |= {"Accept-Ranges": "bytes", "Content-Length": str(len(span) if span else blob.size)}
    if span:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{blob.size}"
    try:
        return StreamingResponse(prefetch(store.read(blob.path, span)), 206 if span else 200, headers, type)
    except FileNotFoundError:
        raise PageError(
            404, "This file is missing from the archive's store; `chanvault verify` lists such files."
        ) from None
    except OSError:
        raise PageError(502, "The archive's store of files cannot be reached just now.") from None


def _requested_range(request: Request, size: int) -> range | None:
    """Return the one range of bytes requested, or None for the whole file, as HTTP allows for any Range header."""
    requested = parse_range_header(request.headers.get("range"))
    span = requested.range_for_length(size) if requested else None
    return range(*span) if span else None
