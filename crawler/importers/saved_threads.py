"""Thread JSON as a site served it, in folders as BASC-Archiver, wget or a browser leaves them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from chancore import File, Post, Supplier
from chancore.suppliers import check_board
from crawler.importers.base import Item, Options, ReportFault, Source
from crawler.importers.json_values import MAX_RECORD
from crawler.importers.snapshots import SnapshotJob, is_plain_name
from crawler.importers.streams import COMPRESSED_SUFFIX, WRONG_ENCODING, ReadError, has_undecoded_bytes, open_text
from spiders.decode import decode_json
from spiders.fields import as_list, as_number, as_object, as_text
from spiders.registry import spider_for
from storage.media import Kind

_JSON_FILE = re.compile(rf"(?!\.).*\.json(\.[0-9]+|{COMPRESSED_SUFFIX})?|index\.html\?board=.*num=.*", re.IGNORECASE)
_THREAD_FOLDERS = ("thread", "res")
_MEDIA_FOLDERS = {"full": ("images", "src", "files", "media"), "thumb": ("thumbs", "thumb", "thumbnails")}


class _Identity(NamedTuple):
    number: int
    board: str | None  # where the JSON itself says
    looks_like_4chan: bool = False


def thread_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(names) if _JSON_FILE.fullmatch(name))


def source(path: Path, options: Options) -> Source:
    def paths() -> Iterator[Path]:
        return thread_files(path) if path.is_dir() else iter([path])

    if options.supplier:
        options.require_supplier(options.supplier)  # one message, not one for each file
    items = (Item(str(file), done, partial(_load, file, path, options)) for done, file in enumerate(paths(), 1))
    return Source(path, sum(1 for _ in paths()), items)


def _load(file: Path, root: Path, options: Options, report_fault: ReportFault) -> SnapshotJob | None:
    is_thread_file = file == root or file.name[0].isdigit()  # catalogs and the like lie among the threads
    try:
        data = _read(file, options.encoding)
        identity = _identify(data)
    except ValueError:
        if is_thread_file:
            raise
        return None
    absolute = file.absolute()
    site = _site(absolute, identity, options)
    board = check_board(
        options.board or identity.board or _board(absolute, root.absolute(), identity.number, site, options)
    )
    if not (snapshot := spider_for(site).read_thread(board, identity.number, data)) or not snapshot.posts:
        raise ValueError(f"none of its posts is as the {site.engine} engine of {site.id} writes them")
    job = SnapshotJob(site, options, snapshot, partial(_locate, absolute, identity.number, options.media))
    if not job.wanted:
        return None
    if snapshot.unreadable:
        report_fault(str(file), f"{snapshot.unreadable} of its posts lack a number or a time")
    return job


def _read(file: Path, encoding: str | None) -> Any:
    with open_text(file, encoding) as text:
        try:
            content = text.read(0) + text.read(MAX_RECORD)
        except ReadError as error:
            raise ValueError(f"the file {error}") from None
    if has_undecoded_bytes(content):
        raise ValueError(WRONG_ENCODING)
    try:
        return decode_json(content.rstrip("\x1a").encode())
    except ValueError as error:
        raise ValueError(str(error).replace("the body", "the file")) from None


def _identify(data: Any) -> _Identity:
    thread = as_object(data)
    if number := as_number(thread.get("threadId") or thread.get("postId")):
        return _Identity(number, as_text(thread.get("boardUri") or thread.get("board")))
    first = as_object(next(iter(as_list(thread.get("posts"))), None))
    if number := as_number(first.get("resto")) or as_number(first.get("no")):
        return _Identity(number, as_text(first.get("board")), "now" in first or "semantic_url" in first)
    if len(thread) == 1 and (number := as_number(next(iter(thread)))):
        opener = as_object(as_object(thread[str(number)]).get("op"))
        return _Identity(number, as_text(as_object(opener.get("board")).get("shortname")))
    raise ValueError("the JSON is not a thread of any engine that chanvault reads")


def _site_named(folder: str, options: Options) -> Supplier | None:
    """BASC-Archiver names a folder after the site, and wget after the host."""
    name = folder.lower().replace("+", ":")
    if not (supplier := options.registry.get(name)) and re.search(r"\.|:", name):
        supplier = next((entry for entry in options.registry if entry.owns(f"http://{name}/")), None)
    return supplier


def _site(file: Path, identity: _Identity, options: Options) -> Supplier:
    if options.supplier:
        return options.require_supplier(options.supplier)
    if named := next(filter(None, (_site_named(folder.name, options) for folder in file.parents)), None):
        return named
    if identity.looks_like_4chan:
        return options.require_supplier("4chan")
    raise ValueError("its path names no known site: say which it is from with --supplier ID")


def _board_folder(file: Path, number: int) -> Path:
    folder = file.parent
    if re.fullmatch(rf"{number}(\D.*)?", folder.name):
        folder = folder.parent
    return folder.parent if folder.name in _THREAD_FOLDERS else folder


def _board(file: Path, root: Path, number: int, site: Supplier, options: Options) -> str:
    """The board that the file's folder names. The path must confirm it, since a thread may also lie in Downloads."""
    folder = _board_folder(file, number)
    if (
        root in folder.parents
        or folder.name in site.boards
        or file.parent.name in _THREAD_FOLDERS
        or _site_named(folder.parent.name, options)
    ) and not _site_named(folder.name, options):
        return folder.name
    raise ValueError("neither it nor its path names a board: say which it is from with --board NAME")


def _locate(thread: Path, number: int, media: Path | None, post: Post, file: File, kind: Kind) -> Iterator[Path]:
    board = _board_folder(thread, number)
    near = [*([media] if media else []), thread.parent, thread.parent / str(number), board]
    for url in file.urls if kind == "full" else file.thumb_urls:
        address = urlsplit(url)
        *folders, name = parts = [unquote(part) for part in address.path.split("/")[1:]] or [""]
        if not all(map(is_plain_name, parts)):
            continue
        yield from (base / folder / name for base in near for folder in _MEDIA_FOLDERS[kind])
        if kind == "full" or not any(full.endswith(f"/{name}") for full in file.urls):
            yield from (base / name for base in near)
        for base in (*([media] if media else []), *board.parents[:2]):  # as wget mirrors a site
            yield base.joinpath(*folders, name)
            if is_plain_name(address.netloc):
                yield base.joinpath(address.netloc, *folders, name)
