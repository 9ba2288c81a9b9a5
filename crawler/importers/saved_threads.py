"""Threads as a site served them or as Hayden or gallery-dl rewrote them, in files and folders."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from chancore import File, Post, Snapshot, Supplier
from chancore.suppliers import check_board
from crawler.importers import gallery_dl, hayden, saved_pages
from crawler.importers.base import Item, Options, Source, Unreadable, bad_item
from crawler.importers.json_values import Value, values
from crawler.importers.names import DEFAULT_ORIGIN, board_named, board_of_file, is_plain_name, site_named
from crawler.importers.snapshots import Locate, SnapshotJob
from crawler.importers.streams import COMPRESSED_SUFFIX, Input, Text, open_bytes
from spiders.fields import Json, as_list, as_number, as_object, as_text
from spiders.registry import all_spiders, spider_for
from storage.media import Kind

_JSON_FILE = re.compile(rf"(?!\.).*\.json(\.[0-9]+|{COMPRESSED_SUFFIX})?|index\.html\?board=.*num=.*", re.IGNORECASE)
_THREAD_FILE = re.compile(r"[0-9].*|thread\.json.*|.*\.\w{2,4}\.json|index\.html\?.*")
_THREAD_START = re.compile(r'\s*(\{\s*"(posts|Thread|threadId|postId|[0-9]+)"|\[\s*\{\s*"(Board|ThreadId|posts)")')
_THREAD_FOLDERS = ("thread", "res")
_MEDIA_FOLDERS = {"full": ("images", "src", "files", "media"), "thumb": ("thumbs", "thumb", "thumbnails")}
_ONLY_SITES = {"makaba": "2ch.su"}
_NO_THREAD = "the JSON is not a thread of any engine that chanvault reads"


class _Identity(NamedTuple):
    number: int
    board: str | None  # where the JSON itself says
    likely_site: str | None = None  # where one site alone writes such JSON, or a page names its own


def _thread_files(folder: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[list[Path]]:
    """Folder by folder."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders.sort()
        paths = (
            Path(parent, name)
            for name in sorted(names)
            if name.lower().endswith((".html", ".htm")) or _JSON_FILE.fullmatch(name)
        )
        yield [path for path in paths if _JSON_FILE.fullmatch(path.name) or saved_pages.is_page_to_read(path)]


def folder_source(folder: Path, options: Options) -> Source:
    return Source(folder, sum(map(len, _thread_files(folder))), _Reader(folder, options).folder_items())


def file_source(text: Text, options: Options) -> Source:
    return Source(text.path, text.size, _Reader(text.path, options).file_items(text), text.pack)


class _Reader:
    def __init__(self, root: Path, options: Options) -> None:
        self._root, self._options, self._tally = root, options, options.tally
        self._gallery: dict[gallery_dl.ThreadKey, list[gallery_dl.Metadata]] = {}
        if options.supplier:
            options.require_supplier(options.supplier)  # one message, not one for each file

    def folder_items(self) -> Iterator[Item]:
        done = 0
        for files in _thread_files(self._root, lambda error: self._tally.skip(error.filename, str(error.strerror))):
            for file in files:
                done += 1
                try:
                    with open_bytes(Input.of(file)) as source:
                        text = Text(source, self._options.encoding)
                        yield from (item._replace(progress=done) for item in self._items(text))
                except (Unreadable, OSError) as error:
                    fault = getattr(error, "strerror", None) or str(error).replace(str(file), "the file")
                    yield bad_item(str(file), done, fault)
            yield from self._gallery_items(done)

    def file_items(self, text: Text) -> Iterator[Item]:
        yield from self._items(text)
        yield from self._gallery_items(text.position)

    def _gallery_items(self, done: int) -> Iterator[Item]:
        threads, self._gallery = self._gallery, {}
        for key, files in threads.items():
            yield Item(str(files[0].file.parent), done, partial(gallery_dl.load, key, files, self._options))

    def _items(self, text: Text) -> Iterator[Item]:
        """In a folder, catalogs and the like lie among the threads. JSON that is no thread is passed over there."""
        is_named = text.path == self._root
        if saved_pages.shows_threads(text.head):
            yield from self._page_items(text, is_named)
            return
        may_be_thread = is_named or bool(_THREAD_FILE.fullmatch(text.path.name) or _THREAD_START.match(text.head))
        is_json, is_thread = text.head.lstrip().startswith(("{", "[")), False
        if may_be_thread and not is_json:
            kind = "a web page, not JSON" if text.head.lstrip().startswith("<") else "not JSON"
            yield bad_item(str(text.path), text.position, f"the file is {kind if text.head.strip() else 'empty'}")
            return
        for count, value in enumerate(values(text) if is_json else ()):
            place = f"{text.path}, line {value.line}" if count or value.line > 1 else str(text.path)
            try:
                if item := self._item(text, value, place, may_be_thread):
                    is_thread = True
                    yield item
                elif is_named or is_thread:
                    raise ValueError(_NO_THREAD)
            except ValueError as error:
                is_thread = True
                yield bad_item(place, text.position, str(error))
            if not is_thread:
                break
        self._tally.passed_over += not is_thread

    def _page_items(self, text: Text, is_named: bool) -> Iterator[Item]:
        place = str(text.path)
        try:
            page = saved_pages.read_page(text, self._options.registry)
        except ValueError as error:
            yield bad_item(place, text.position, str(error))
            return
        if page:
            identity = _Identity(page.number, page.board, page.site)
            yield Item(place, text.position, partial(self._load, text, page.text, identity, place), len(page.text))
        elif is_named:
            yield bad_item(place, text.position, "the file is an index page: save each thread's own page")
        else:
            self._tally.passed_over += 1

    def _item(self, text: Text, value: Value, place: str, may_be_thread: bool) -> Item | None:
        """None if the value is no thread. Raises ValueError if it is one, or may be, and can't be read."""
        try:
            data = as_object(value.leniently())
        except ValueError:
            if may_be_thread:
                raise
            return None
        if gallery_dl.is_written_by_gallery_dl(data):
            if not (metadata := gallery_dl.metadata_of(text.path, data)):
                return None
            self._gallery.setdefault(metadata.thread, []).append(metadata)
            return Item(place, text.position, lambda: None)  # it is loaded with the rest of its thread
        if not (identity := _identify(data, in_list=text.head.lstrip().startswith("["))):
            return None
        return Item(place, text.position, partial(self._load, text, data, identity, place), value.characters)

    def _load(self, text: Text, data: Json | str, identity: _Identity, place: str) -> SnapshotJob | None:
        options, file, number = self._options, text.path.absolute(), identity.number
        site = self._site(file, identity)
        board = check_board(options.board or identity.board or self._board(text, number, site))
        snapshot: Snapshot | None
        locate: Locate | None
        if not isinstance(data, str) and hayden.thread_in(data):
            snapshot = hayden.snapshot_of(data, board, number, site.engine)
            folders = [file.parent] if "Thread" in data else []
            if options.media:
                folders += [options.media / board / str(number), options.media / str(number), options.media]
            folders = options.media_folders(folders, file.parent / str(number))
            locate = partial(hayden.places_of, folders) if folders else None
        else:
            snapshot = spider_for(_as_served(site, isinstance(data, str))).read_thread(board, number, data)
            locate = partial(_locate, file, number, options.media)
        if not snapshot or not snapshot.posts:
            raise ValueError(f"none of its posts is as the {site.engine} engine of {site.id} writes them")
        self._tally.rows += len(snapshot.posts) + snapshot.unreadable
        job = SnapshotJob(site, options, snapshot, locate).if_wanted(options)
        if job and snapshot.unreadable:
            self._tally.skip(place, f"{snapshot.unreadable} of its posts lack a number or a time", snapshot.unreadable)
        return job

    def _site(self, file: Path, identity: _Identity) -> Supplier:
        options = self._options
        if options.supplier:
            return options.require_supplier(options.supplier)
        if named := next(filter(None, (site_named(folder.name, options.registry) for folder in file.parents)), None):
            return named
        if identity.likely_site:
            return options.require_supplier(identity.likely_site)
        raise ValueError("its path names no known site: say which it is from with --supplier ID")

    def _board(self, text: Text, number: int, site: Supplier) -> str:
        """The board that the file's path names. The path must confirm it, since a thread may also lie in Downloads."""
        file, registry = text.path.absolute(), self._options.registry
        folder = _board_folder(file, number)
        if not site_named(folder.name, registry):
            if file.parent.name in _THREAD_FOLDERS or site_named(folder.parent.name, registry):
                return folder.name
            is_confirmed = (
                self._root.absolute() in folder.parents or folder != file.parent or folder.name in site.boards
            )
            if is_confirmed and (board := board_named(folder.name, site, registry)):
                return board
        if not _THREAD_FILE.fullmatch(file.name) and DEFAULT_ORIGIN in (site.id, *site.archives):
            return board_of_file(text.path, text.pack, site, self._options)  # a whole board's threads in one file
        raise ValueError("neither it nor its path names a board: say which it is from with --board NAME")


def _as_served(site: Supplier, is_page: bool) -> Supplier:
    """vichan serves a thread both as JSON and as a page, so either is read, whichever engine the config names."""
    if site.engine in ("vichan", "tinyboard"):
        return replace(site, engine="tinyboard" if is_page else "vichan")
    if is_page:
        raise ValueError(f"it is a page of vichan or Tinyboard, and {site.id} runs {site.engine}")
    return site


def _identify(data: Json, in_list: bool) -> _Identity | None:
    """None if it is no thread. Raises ValueError if it is one without a number."""
    if thread := hayden.thread_in(data):
        if number := as_number(thread["ThreadId"]):
            return _Identity(
                number, as_text(thread.get("Board")), DEFAULT_ORIGIN if hayden.is_from_4chan(thread) else None
            )
        raise ValueError("its ThreadId is not a number")
    if number := as_number(data.get("threadId") or data.get("postId")):  # in a list, it is a catalog's entry
        return None if in_list else _Identity(number, as_text(data.get("boardUri") or data.get("board")))
    first = as_object(next(iter(as_list(data.get("posts"))), None))
    if number := as_number(first.get("resto")) or as_number(first.get("no")):
        is_from_4chan = "now" in first or "semantic_url" in first
        return _Identity(number, as_text(first.get("board")), DEFAULT_ORIGIN if is_from_4chan else None)
    if len(data) == 1 and (number := as_number(next(iter(data)))):
        return _Identity(number, _foolfuuka_board(as_object(data[str(number)])))
    for spider in () if in_list else all_spiders():
        if found := spider.saved_thread(data):
            return _Identity(*found, _ONLY_SITES.get(spider.name))
    if "posts" in data or "Thread" in data:
        raise ValueError(_NO_THREAD)
    return None


def _foolfuuka_board(thread: Json) -> str | None:
    first: Any = thread.get("op") or next(iter(as_object(thread.get("posts")).values()), None)
    return as_text(as_object(as_object(first).get("board")).get("shortname"))


def _board_folder(file: Path, number: int) -> Path:
    folder = file.parent
    if re.fullmatch(rf"{number}(\D.*)?", folder.name):
        folder = folder.parent
    return folder.parent if folder.name in _THREAD_FOLDERS else folder


def _locate(thread: Path, number: int, media: Path | None, post: Post, file: File, kind: Kind) -> Iterator[Path]:
    board = _board_folder(thread, number)
    near = [*([media] if media else []), thread.parent, thread.parent / str(number), board]
    near.append(thread.with_name(f"{thread.stem}_files"))  # where a browser puts the pictures of a page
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
