"""The HTML of a post's files. As in `post_html`, whatever comes from a record must pass through `escape`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from html import escape

from chancore import FileRecord
from publish.pages.links import Links
from storage.read import shown_blobs

# The only types that a browser is asked to show. None of them can hold a script.
SHOWN_TYPES = {
    **dict.fromkeys(("image/jpeg", "image/png", "image/apng", "image/gif", "image/webp", "image/avif"), "image"),
    "image/bmp": "image",
    **dict.fromkeys(("video/webm", "video/mp4", "video/x-m4v", "video/quicktime"), "video"),
    **dict.fromkeys(("audio/mpeg", "audio/ogg", "audio/x-flac", "audio/x-wav", "audio/mp4"), "audio"),
}
SMALLEST_SIDE, LARGEST_SIDE = 24, 200  # of a thumbnail, in pixels

_HASH = re.compile(r"[0-9a-f]{32}(?:[0-9a-f]{32})?")


def files_html(files: Iterable[FileRecord], links: Links) -> str:
    return f'<div class="files">{"".join([file_html(file, links) for file in files])}</div>'


def file_html(file: FileRecord, links: Links) -> str:
    if file["removed"]:
        return '<figure class="file bare"><figcaption>File removed</figcaption></figure>'
    full, small = shown_blobs(file)
    href = links.blob(*full) if full else None
    kind = SHOWN_TYPES.get(full[1]) if full and href else None
    thumb = (small and picture(*small, links)) or (href if kind == "image" else None)
    name, width, height = escape(file["name"] or "File"), file["width"] or 0, file["height"] or 0
    has_shape = width > 0 and height > 0 and not file["banned"]

    image = ""
    if thumb:
        shape = _thumbnail_shape(width, height) if has_shape else ""  # it keeps the picture's place while it loads
        image = f'<img src="{thumb}" alt="{"Spoiler" if file["spoiler"] else name}" loading="lazy"{shape}>'
    if href:
        spoiler = ' class="spoiler"' * file["spoiler"]
        title, state = f'<a href="{href}"{spoiler}><bdi>{name}</bdi></a>', ""
    else:
        spoiler = ' class="spoiler" tabindex="0"' * file["spoiler"]
        reason = "banned by the source" if file["banned"] else "thumbnail only" if thumb else "not stored"
        title, state = f"<bdi{spoiler}>{name}</bdi>", f" <span>{reason}</span>"
    if file["deleted"]:
        state += ' <span class="badge deleted">file deleted</span>'
    if links.served and (same := _same_file(file, links)):
        state += f' <a class="same" href="{same}" rel="nofollow">Same file</a>'
    return (
        f'<figure class="file{"" if thumb or kind else " bare"}">{_preview(kind, href, image, file["spoiler"])}'
        f"<figcaption>{title} <span>{_size(file['size'])}{f' {width}×{height}' if has_shape else ''}</span>"
        f"{state}</figcaption></figure>"
    )


def is_viewable(file: FileRecord, links: Links) -> bool:
    """Whether the site has the file or a picture of it."""
    full, small = shown_blobs(file)
    return bool((full and links.blob(*full)) or (small and picture(*small, links)))


def picture(sha256: str, type: str, links: Links) -> str | None:
    return links.blob(sha256, type) if SHOWN_TYPES.get(type) == "image" else None


def _preview(kind: str | None, href: str | None, image: str, is_spoiler: bool) -> str:
    hidden = " hidden-picture" * is_spoiler
    if kind == "image":
        return f'<a class="thumb expands{hidden}" href="{href}">{image}</a>'
    if kind == "video":
        return (
            f'<details class="player"><summary class="thumb{hidden}" aria-label="Play the video">{image}</summary>'
            f'<video src="{href}" controls loop preload="none"></video></details>'
        )
    if kind == "audio":
        return f'<audio src="{href}" controls preload="none"></audio>'
    focusable = ' tabindex="0"' * is_spoiler
    return image and f'<span class="thumb{hidden}"{focusable}>{image}</span>'


def _same_file(file: FileRecord, links: Links) -> str:
    """Return the address of the posts that have this file."""
    for hash in (file["md5"], file["sha256"], file["key"], file["thumb_sha256"]):
        if hash and _HASH.fullmatch(hash):
            return f"{links.root}search?q=hash%3A{hash}"
    return links.search(("filename", file["name"])) if file["name"] else ""


def _thumbnail_shape(width: int, height: int) -> str:
    if (longest := width if width > height else height) > LARGEST_SIDE:  # `max` is several times slower
        width, height = width * LARGEST_SIDE // longest, height * LARGEST_SIDE // longest
    if width < SMALLEST_SIDE or height < SMALLEST_SIDE:
        width, height = max(width, SMALLEST_SIDE), max(height, SMALLEST_SIDE)
    return f' width="{width}" height="{height}"'


def _size(size: int | None) -> str:
    if not size or size < 1024:
        return f"{size} B" if size else ""
    if size < 1024**2:
        return f"{size / 1024:.1f} KiB"
    return f"{size / 1024**2:.1f} MiB" if size < 1024**3 else f"{size / 1024**3:.1f} GiB"
