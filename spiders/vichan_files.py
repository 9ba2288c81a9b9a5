"""The attachments of vichan and its forks, and where their bytes may be."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from chancore import File, Supplier
from chancore.posts import separate_keys
from spiders.base import Settings
from spiders.fields import Fields, Json, as_flag, as_integer, as_text
from spiders.parsing import absolute_urls, segment

SPOILER_SIZE = (128, 128)  # of the stock placeholder, which is the only sign of a spoiler
_FILE_KEYS = ("tim", "filename", "ext", "fsize", "md5", "w", "h", "tn_w", "tn_h", "spoiler", "fpath", "thumb")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif", ".jxl")
_VIDEOS = (".webm", ".mp4")
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Location(NamedTuple):
    """The URLs of a file and of its thumbnail, each without its extension."""

    full: str
    thumb: str


def read_files(supplier: Supplier, board: str, post: Fields) -> tuple[File, ...]:
    """Take the attachments out of a post's fields."""
    inline = [post.split(_FILE_KEYS)] if any(map(post.rest.get, ("tim", "ext", "md5"))) else []
    files = [_file(supplier, board, fields) for fields in inline + post.files("extra_files")]
    files += [_leftypol_file(supplier, fields) for fields in post.files("files")]
    if keys := separate_keys([file.md5 for file in files]):
        return tuple(replace(file, key=key, md5=None) for file, key in zip(files, keys, strict=True))
    return tuple(files)


def locations(supplier: Supplier, board: str, tim: str, in_shared_store: bool = False) -> list[Location]:
    """Where a file may be, likeliest first."""
    parts = [segment(part) for part in tim.split("/") if part]
    if not parts or not all(part.strip(".") for part in parts):
        return []
    site, path = supplier.media_url, "/".join(parts)
    folder = f"{site}/{segment(board)}"
    own = Location(f"{folder}/{supplier.file_dir}/{path}", f"{folder}/{supplier.thumb_dir}/{path}")
    if len(parts) > 1:  # a path from the site's root or, less often, from the board's folder of files
        thumb = f"/{path}".replace(f"/{supplier.file_dir}/", f"/{supplier.thumb_dir}/")
        return [Location(f"{site}/{path}", site + thumb), own]
    if in_shared_store or _SHA256.match(tim):  # later versions of infinity keep all boards' files together
        return [Location(f"{site}/file_store/{path}", f"{site}/file_store/thumb/{path}"), own]
    return [own]


def thumb_extensions(supplier: Supplier, ext: str) -> list[str]:
    """The JSON never says which extension a thumbnail has: it is a setting, or the upload's own."""
    setting = supplier.thumb_ext
    if ext.lower() in _VIDEOS:  # another program makes a video's thumbnail, whatever the setting
        return list(dict.fromkeys([".jpg", f".{setting or 'png'}"]))
    if ext.lower() not in _IMAGES:
        return []
    return [f".{setting}"] if setting else list(dict.fromkeys([".png", ext, ".jpg", ".webp"]))


def settings_from_links(
    supplier: Supplier, board: str, tried: str, is_thumb: bool, links: Sequence[str]
) -> list[Settings]:
    """The settings that would give a link of a thread's page in place of the URL `tried`.

    A page links to a file, and then shows its thumbnail, which has the same name but for its extension.
    """
    stem = re.escape(unquote(tried.rpartition("/")[2].rpartition(".")[0]))
    shape = re.compile(rf"(?P<site>[^?#]+)/{re.escape(board)}/(?P<folder>[^?#]+)/{stem}\.(?P<ext>\w+)")
    found = [match for link in dict.fromkeys(links) if (match := shape.fullmatch(unquote(link)))]
    if len(found) <= is_thumb:
        return []
    site, folder, ext = found[is_thumb].groups()
    settings = {"media_url": site, "thumb_dir" if is_thumb else "file_dir": folder}
    # If the thumbnail has its upload's extension, that may be the site's rule, which no setting states.
    if is_thumb and (ext != found[0]["ext"] or supplier.thumb_ext):
        settings["thumb_ext"] = ext
    return [{key: value for key, value in settings.items() if value != getattr(supplier, key)}]


def _file(supplier: Supplier, board: str, fields: Fields) -> File:
    raw = fields.rest
    tim, ext = as_text(raw.get("tim")) or as_integer(raw.get("tim")), _extension(raw)
    stem, md5, width, height = fields.text("filename"), fields.md5("md5"), fields.integer("w"), fields.integer("h")
    placeholder = bool(width) and (raw.get("tn_w"), raw.get("tn_h")) == SPOILER_SIZE != (width, height)
    could_be_own_thumb = width == height and (width or 0) > SPOILER_SIZE[0]
    thumb = as_text(raw.get("thumb"))  # some forks send the thumbnail's name, or "spoiler" or "file" if it has none
    marked = fields.flag("spoiler") or thumb == "spoiler"
    places = locations(supplier, board, str(tim).removesuffix(ext), as_flag(raw.get("fpath"))) if tim and ext else []
    thumb_exts = [] if marked or (placeholder and not could_be_own_thumb) else thumb_extensions(supplier, ext)
    if thumb and not marked:
        thumb_exts = [segment(end)] if (end := PurePosixPath(thumb).suffix) else []
    return File(
        key=md5,
        name=stem and stem + ext,
        size=fields.integer("fsize"),
        md5=md5,
        width=width,
        height=height,
        urls=tuple(place.full + segment(ext) for place in places),
        thumb_urls=tuple(place.thumb + end for place in places for end in thumb_exts),
        spoiler=marked or placeholder,
        deleted=_is_deleted(raw),
        extra=fields.rest,
    )


def _leftypol_file(supplier: Supplier, fields: Fields) -> File:
    name, md5, ext = fields.text("filename"), fields.md5("md5"), _extension(fields.rest)
    path, thumb = fields.text("file_path") or "", fields.text("thumb_path") or ""
    deleted = _is_deleted(fields.rest) or path.rpartition("/")[2] == "deleted"
    has_thumb = f"/{supplier.thumb_dir}/" in thumb and not deleted  # anything else is a spoiler's or a type's icon
    return File(
        key=md5,
        name=name + ext if name and not deleted and not name.lower().endswith(ext.lower()) else name,
        size=fields.integer("fsize"),
        md5=md5,
        width=fields.integer("w"),
        height=fields.integer("h"),
        urls=() if deleted else absolute_urls(supplier.media_url, path),
        thumb_urls=absolute_urls(supplier.media_url, thumb) if has_thumb else (),
        spoiler=fields.flag("spoiler"),
        deleted=deleted,
        extra=fields.rest,
    )


def _is_deleted(raw: Json) -> bool:
    return raw.get("ext") == "deleted"


def _extension(raw: Json) -> str:
    """With one dot, which forks send or leave out. It is empty if the file has none, or is deleted."""
    ext = (as_text(raw.get("ext")) or "").removeprefix(".")
    return f".{ext}" if ext and not _is_deleted(raw) else ""
