"""Bytes: the style sheets and script, and the files that were posted."""

from __future__ import annotations

import hashlib
import re
from pathlib import PurePosixPath

from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse

from publish.pages import Pages, render
from publish.pages.comments import SHOWN_TYPES
from publish.pages.threads import GONE
from publish.server.responses import Problem, reading
from storage.database import Archive
from storage.media.store import UNKNOWN_TYPE, Blob, begun, is_blocked, media_store

KEEP_MEDIA = "max-age=3600"  # a file never changes, but it can be removed
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")
_DOWNLOAD = {"Content-Disposition": "attachment", "Content-Security-Policy": "default-src 'none'; sandbox"}


def asset(request: Request) -> Response:
    if not (type := render.ASSET_TYPES.get(name := request.path_params["name"])):
        raise Problem(404, "There is no such file.")
    content = render.asset(name)
    headers = {"ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"', "Cache-Control": "max-age=300"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    return Response(content, 200, headers, type)


@reading
def media(request: Request, pages: Pages) -> Response:
    sha256 = PurePosixPath(request.path_params["path"]).stem
    if is_blocked(pages.archive, sha256):
        raise Problem(GONE, "This file was removed by the archive's operator.")
    if not (blob := pages.shelf.blob(sha256)) or blob.path != request.path_params["path"]:
        raise Problem(404, "This archive holds no such file.")
    return stored_file(request, pages.archive, blob)


def stored_file(request: Request, archive: Archive, blob: Blob) -> Response:
    """What a browser can't be trusted to merely show, it is given to save."""
    type, headers = blob.type, {"Cache-Control": KEEP_MEDIA}
    if type not in SHOWN_TYPES:
        type, headers = UNKNOWN_TYPE, headers | _DOWNLOAD
    store = media_store(archive)
    if (file := store.local_file(blob.path)) and file.is_file():
        return FileResponse(file, 200, headers, type)

    span = _asked_span(request, blob.size)
    headers |= {"Accept-Ranges": "bytes", "Content-Length": str(len(span) if span else blob.size)}
    if span:
        headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{blob.size}"
    try:
        return StreamingResponse(begun(store.read(blob.path, span)), 206 if span else 200, headers, type)
    except FileNotFoundError:
        raise Problem(
            404, "This file is missing from the archive's store; `chanvault verify` lists such files."
        ) from None
    except OSError:
        raise Problem(502, "The archive's store of files cannot be reached just now.") from None


def _asked_span(request: Request, size: int) -> range | None:
    """A browser seeks in a video by asking for one range. For any other kind, HTTP allows the whole file."""
    if not (asked := _RANGE.fullmatch(request.headers.get("range", ""))):
        return None
    first, last = asked.groups()
    if not first:
        return range(max(size - int(last or 0), 0), size) or None
    return range(int(first), min(int(last) + 1, size) if last else size) or None
