"""Which files a static site has."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import cast

from chancore import ThreadRecord
from publish.exports.html.folder import SiteFolder
from publish.exports.html.zip_file import SiteZip
from publish.exports.output import new_file
from publish.pages import Links, Page, Pages, paths, periods
from publish.pages.path_lookup import find_authority, find_page
from publish.pages.render import ASSET_TYPES, asset
from publish.pages.threads import ThreadPages
from storage.database import Archive
from storage.media import MediaStore, blob_path, media_store
from storage.read import SelectedThreadLists, Selection, shown_blobs

log = logging.getLogger(__name__)

_ORDERS: tuple[paths.Kind, ...] = ("thread", "tree")
_MESSAGE_PATH = re.compile(r"(?:mirrored/(?P<folder>[^/]+)/)?[0-9-]+/(?P<kind>msg|thread|tree)/(?P<name>[^/]+)\.html")


def export_site(archive: Archive, selection: Selection, output: Path, progress: Callable[[int], object]) -> None:
    """Write a folder, or bring one up to date; or a zip file, if the name says so. `progress` counts threads."""
    if output.suffix.lower() == ".zip":
        with new_file(output) as file, closing(SiteZip(file)) as zipped:
            _Export(archive, selection, zipped).write(progress)
    else:
        with closing(SiteFolder(output)) as folder:
            export = _Export(archive, selection, folder)
            folder.adopt_media(export.pages.reader.was_taken_down)  # so that they are deleted as old files
            export.write(progress)
            export.redirect_or_remove_old_files(folder)


class _Export:
    def __init__(self, archive: Archive, selection: Selection, site: SiteFolder | SiteZip) -> None:
        self.site, self.lists = site, SelectedThreadLists(archive, selection)
        self.pages = Pages(Links(self.lists, served=False))
        self.missing_files = 0

    def write(self, progress: Callable[[int], object]) -> None:
        for name in ASSET_TYPES:
            self._put(f"assets/{name}", asset(name))
        for thread_id in self.lists.thread_ids():
            if thread := self.pages.of_thread(thread_id):
                self._add_media(thread.record)
                self._put_all(self._of_thread(thread))
            progress(1)
        self._put_all(self._lists())
        if self.missing_files:
            log.warning(
                "Left out %d files that the media store lacks; `chanvault verify` lists them.", self.missing_files
            )

    def redirect_or_remove_old_files(self, folder: SiteFolder) -> None:
        """Turn a page that only an earlier export wrote into a redirect if it has a new name; else delete it."""
        for path in folder.manifest.unclaimed():
            if redirect := self._redirect(path):
                self._put(path, redirect.html.encode())
            else:
                folder.remove(path)

    def _redirect(self, path: str) -> Page | None:
        if not (parts := _MESSAGE_PATH.fullmatch(path)):
            return None
        authority = parts["folder"] and find_authority(self.pages, parts["folder"])
        target = find_page(self.pages, cast(paths.Kind, parts["kind"]), parts["name"], authority)
        if not target or not self.site.manifest.is_claimed(target.path):
            return None
        return self.pages.redirect(path, target.path, target.anchor)

    def _of_thread(self, thread: ThreadPages) -> Iterator[Page]:
        if merge_target := self.pages.merge_target(thread.summary):
            for kind in _ORDERS:
                target = self.pages.links.path(kind, merge_target.message_id, merge_target.board.authority)
                if target != thread.path(kind):
                    yield self.pages.redirect(thread.path(kind), target, paths.anchor(thread.summary.message_id))
            return
        yield thread.in_time_order()
        yield thread.in_depth_order()
        if thread.summary.state == "removed":  # overwrite its posts' pages, in case the manifest was lost
            yield from map(thread.post, self.lists.message_ids(thread.summary.id))
        for post in thread.record["posts"]:
            name = post["message_id"]
            yield thread.post(name)
            kinds: tuple[paths.Kind, ...] = ("msg", *_ORDERS) if name == thread.summary.message_id else ("msg",)
            for alias in post.get("aliases", ()):
                yield from (self.pages.redirect(thread.path(kind, alias), thread.path(kind, name)) for kind in kinds)

    def _lists(self) -> Iterator[Page]:
        pages = self.pages
        for board in self.lists.boards():
            yield from _each_page(partial(pages.board, board))
        for month, _ in periods.with_posts(self.lists, periods.month_of):
            yield from filter(None, [pages.month(month)])
            for day, _ in pages.days_of(month):
                yield from _each_page(partial(pages.day, day))
        if labels := self.lists.labels(0, -1):
            yield from _each_page(pages.labels)
        for label, _ in labels:
            yield from _each_page(partial(pages.label, label))
        yield from _each_page(pages.home)

    def _add_media(self, thread: ThreadRecord) -> None:
        for blob in _blobs(thread):
            if self.lists.includes_blob(blob):
                continue
            try:
                self.site.add_media(f"media/{blob}", self._store, blob)
            except FileNotFoundError:
                self.missing_files += 1
            else:
                self.site.manifest.claim(f"media/{blob}")
                self.lists.add_blob(blob)

    @cached_property
    def _store(self) -> MediaStore:
        return media_store(self.lists.archive)

    def _put_all(self, pages: Iterator[Page]) -> None:
        for page in pages:
            self._put(page.path, page.html.encode())

    def _put(self, path: str, data: bytes) -> None:
        if self.site.manifest.claim(path):
            self.site.write(path, data)


def _blobs(thread: ThreadRecord) -> Iterator[str]:
    files = (file for post in thread["posts"] for file in post["files"])
    return (blob_path(*blob) for file in files for blob in shown_blobs(file) if blob)


def _each_page(numbered: Callable[[int], Page | None]) -> Iterator[Page]:
    for number in count(1):
        if page := numbered(number):
            yield page
        if not page or not page.continued:
            return
