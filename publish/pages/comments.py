"""Comments and attachments, made ready to show."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import unescape
from typing import NamedTuple

from markupsafe import Markup, escape

from chancore import FileRecord, Quote, Registry
from chancore.markup import safe_html
from publish.pages.links import Links
from storage.read import shown_blobs

# The only types that a browser is asked to show. None of them can hold a script.
SHOWN_TYPES = {
    **dict.fromkeys(("image/jpeg", "image/png", "image/apng", "image/gif", "image/webp", "image/avif"), "image"),
    "image/bmp": "image",
    **dict.fromkeys(("video/webm", "video/mp4", "video/x-m4v", "video/quicktime"), "video"),
    **dict.fromkeys(("audio/mpeg", "audio/ogg", "audio/x-flac", "audio/x-wav", "audio/mp4"), "audio"),
}

_TAG = re.compile(r"(<[^>]*>)")
_HASH = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}")
_GREENTEXT = re.compile(r"^&gt;(?!&gt;(?:\d|&gt;/)).*", re.MULTILINE)


def comment(
    html: str | None, text: str | None, engine: str, link: Callable[[Quote], str | None] | None = None
) -> Markup:
    """Sanitise a post's markup with `safe_html`. Nothing else may mark a post's HTML as safe."""
    if not html and text:
        html = _GREENTEXT.sub(r'<span class="quote">\g<0></span>', str(escape(text))).replace("\n", "<br>")
    return Markup(safe_html(html, engine, link) if html else "")


def within_text(body: Markup, rewrite: Callable[[str], Markup]) -> Markup:
    """Rewrite each run of a comment's text, leaving its tags. `safe_html` escapes every other angle bracket."""
    parts = _TAG.split(str(body))
    return Markup("".join(part if index % 2 else rewrite(unescape(part)) for index, part in enumerate(parts)))


def engine_of(suppliers: Sequence[str], registry: Registry) -> str:
    """Return the engine whose markup a post is in: that of its last supplier that is not a mirror."""
    for id in reversed(suppliers):
        if site := registry.get(id):
            return site.engine
    return ""


class Attachment(NamedTuple):
    file: FileRecord
    href: str | None  # of the full file, if it is stored
    thumb: str | None
    kind: str | None  # image, video or audio; None for a download
    shape: tuple[int, int] | None  # keeps the thumbnail's place while it loads
    same_file: str  # the address of the posts that have this file, or empty


def attachment(file: FileRecord, links: Links) -> Attachment:
    full, thumb = shown_blobs(file)
    href = links.blob(*full) if full else None
    kind = SHOWN_TYPES.get(full.type) if full and href else None
    preview = (picture(*thumb, links) if thumb else None) or (href if kind == "image" else None)
    shape = None if file["banned"] else _thumbnail_size(file["width"], file["height"])
    return Attachment(file, href, preview, kind, shape, _same_file(file, links) if links.served else "")


def _same_file(file: FileRecord, links: Links) -> str:
    for hash in (file["md5"], file["sha256"], file["key"], file["thumb_sha256"]):
        if hash and _HASH.fullmatch(hash):
            return f"{links.root}search?q=hash%3A{hash}"
    return links.search(("filename", file["name"])) if file["name"] else ""


def picture(sha256: str, type: str, links: Links) -> str | None:
    return links.blob(sha256, type) if SHOWN_TYPES.get(type) == "image" else None


def _thumbnail_size(width: int | None, height: int | None, box: int = 200) -> tuple[int, int] | None:
    if not width or not height or width < 0 or height < 0:
        return None
    if (longest := width if width > height else height) > box:
        width, height = width * box // longest, height * box // longest
    return (width if width > 24 else 24), (height if height > 24 else 24)
