"""Which full files a watch wants, by type and size."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

EXTENSIONS = {
    "image": ("jpg", "png", "gif", "webp", "avif", "jxl", "bmp", "tiff", "svg", "heic", "apng", "ico"),
    "video": ("webm", "mp4", "m4v", "mov", "mkv", "avi", "ogv", "flv", "wmv", "mpg", "3gp"),
    "audio": ("mp3", "ogg", "oga", "opus", "flac", "wav", "m4a", "aac", "weba", "wma", "mid"),
}
_KINDS = {extension: kind for kind, extensions in EXTENSIONS.items() for extension in extensions}
_SPELLINGS = {"jpeg": "jpg", "jpe": "jpg", "jfif": "jpg", "tif": "tiff", "mpeg": "mpg"}
_MEANT_KINDS = {
    **dict.fromkeys(("images", "picture", "pictures", "pic", "pics", "photo", "photos", "img"), "image"),
    **dict.fromkeys(("videos", "movie", "movies"), "video"),
    **dict.fromkeys(("audios", "sound", "sounds", "music"), "audio"),
}


def extension_of(*names: str | None) -> str:
    """Return the extension of the first URL or file name that has one, in lower case and its usual spelling."""
    suffixes = (PurePosixPath(name.partition("?")[0]).suffix[1:].lower() for name in names if name)
    return next((_SPELLINGS.get(suffix, suffix) for suffix in suffixes if suffix), "")


def kind_of(extension: str) -> str | None:
    """Return "image", "video" or "audio", or None for any other file."""
    return _KINDS.get(extension)


def parse_file_types(texts: Iterable[str]) -> tuple[str, ...]:
    """Read kinds and extensions. One text may hold several, with commas or spaces between them."""
    if not (words := [word for text in texts for word in re.findall(r"[^\s,]+", text.lower())]):
        raise ValueError('names no type: write, say, "image" or "mp4"; for thumbnails alone, set media = "thumbs"')
    return tuple(dict.fromkeys(map(_file_type, words)))


def _file_type(word: str) -> str:
    if word in EXTENSIONS:
        return word
    if word in _MEANT_KINDS:
        raise ValueError(f'{word!r} is not a file type: did you mean "{_MEANT_KINDS[word]}"?')
    # A long word is taken for an extension only after a dot, so that a mistyped kind can't silently match nothing.
    if not (match := re.fullmatch(r"\*?\.([a-z0-9]{1,16})|([a-z0-9]{1,4})", word)):
        raise ValueError(
            f'{word!r} is not a file type: write image, video, audio, or an extension such as "mp4" or ".torrent"'
        )
    extension = match[1] or match[2]
    return _SPELLINGS.get(extension, extension) if len(extension) <= 4 else f".{extension}"


class FileRule(NamedTuple):
    """One watch's `file_types` and `max_file_size`. With neither, it takes every file up to the archive's limit."""

    types: tuple[str, ...] = ()
    max_size: int | None = None

    def takes_type(self, extension: str) -> bool:
        return not self.types or not {extension, f".{extension}", kind_of(extension)}.isdisjoint(self.types)


ANY_FILE: tuple[FileRule, ...] = (FileRule(),)


def size_limit(rules: Iterable[FileRule], extension: str, default: int) -> int | None:
    """Return the size up to which any of the rules takes a file of this type, or None if none takes the type."""
    return max((rule.max_size or default for rule in rules if rule.takes_type(extension)), default=None)
