"""Where Asagi, Fuuka and Ritual keep their files."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from crawler.importers.base import Options
from crawler.importers.names import is_plain_name
from storage.asagi import media_path
from storage.media import Kind

_BOARD_FOLDERS = ("image", "thumb", "img")


def media_roots(beside: Sequence[Path], boards: Sequence[str], options: Options) -> list[Path]:
    """The folders that have the board's `image` and `thumb` in them, or Ritual's `img` and `thb`.

    `boards` are the names that the board's folder may have.
    """
    names = [name for name in dict.fromkeys(boards) if is_plain_name(name)]
    bases = [options.media] if options.media else beside
    parents = [base / folder for base in bases for folder in ("", "media", "boards")]
    folders = [*(parent / name for parent in parents for name in names), *parents]
    found = [folder for folder in folders if any((folder / inner).is_dir() for inner in (*_BOARD_FOLDERS, "thb"))]
    return options.media_folders(found, bases[0].joinpath(*names[:1]))


def places_of(
    roots: Sequence[Path], thread: int, row: Mapping[str, Any], md5: str | None, kind: Kind
) -> Iterator[Path]:
    """Asagi names a file as the first post with its hash did, and Ritual as its own post does."""
    full = kind == "full"
    previews = ("preview_op", "preview_reply") if row.get("op") else ("preview_reply", "preview_op")
    columns = ("media", "media_orig") if full else ("preview_orig", *previews)
    stated = dict.fromkeys(str(row[column]).strip() for column in columns if row.get(column))
    names = [name for name in stated if all(map(is_plain_name, (name, name[:4], name[4:6] or name)))]
    for root in roots:
        yield from (root / media_path(".", "image" if full else "thumb", name) for name in names)
    by_thread = f"{thread // 100_000:04}/{thread // 1000 % 100:02}"  # Fuuka, and an old option of Asagi
    paths = [f"{folder}/{by_thread}/{name}" for folder in (("img", "image") if full else ("thumb",)) for name in names]
    if md5 and stated and is_plain_name(extension := PurePath(str(row.get("media_orig"))).suffix if full else ".jpg"):
        stem = base64.urlsafe_b64encode(bytes.fromhex(md5)).decode()  # Ritual's "Sutra" layout
        paths.append(f"{'img' if full else 'thb'}/{stem[:2]}/{stem[2:4]}/{stem[4:6]}/{stem}{extension}")
    yield from (root / path for root in roots for path in paths)
