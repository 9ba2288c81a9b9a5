"""Which files a static site has."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import cast

from chancore import ThreadRecord
from publish.exports.folder import ExportFolder
from publish.exports.html.changes import digest, links_of, site_versions, stale_threads, thread_part, thread_parts
from publish.exports.html.lists import ListParts
from publish.exports.html.site_writer import SiteWriter, open_folder
from publish.exports.output import new_file
from publish.exports.zip_file import ExportZip
from publish.pages import Links, Page, Pages, paths
from publish.pages.path_lookup import find_authority, find_page
from publish.pages.render import ASSET_TYPES, asset
from publish.pages.threads import ThreadPages
from storage.database import Archive
from storage.exports import Part, note_folder
from storage.federation import Labels
from storage.media import MediaStore, blob_path, media_store
from storage.read import Reader, SelectedThreadLists, Selection, shown_blobs, thread_ids
from storage.rows import all_boards

log = logging.getLogger(__name__)

_ASSETS, _REDIRECTS, _FINISHED = "assets", "redirects", "finished"  # parts; the last has no files
_ORDERS: tuple[paths.Kind, ...] = ("thread", "tree")
_MESSAGE_PATH = re.compile(r"(?:mirrored/(?P<folder>[^/]+)/)?[0-9-]+/(?P<kind>msg|thread|tree)/(?P<name>[^/]+)\.html")


def export_site(
    archive: Archive, selection: Selection, output: Path, progress: Callable[[int], object], full: bool = False
) -> None:
    """Write a folder, or bring one up to date; or a zip file, if the name says so. `progress` counts threads.

    With `full`, every page is rendered again, whether or not its thread has changed.
    """
    if output.suffix.lower() == ".zip":
        with new_file(output) as file, closing(ExportZip(file, output.name)) as zipped:
            _Export(archive, selection, SiteWriter(zipped)).write(progress, everything="")
        return
    folder, had_manifest = open_folder(output)
    with closing(folder):
        note_folder(archive.folder, output)
        site = SiteWriter(folder)
        if not had_manifest:
            site.adopt_media(folder, Reader(archive).was_taken_down)
        for name in site.parts.all() if full else ():
            site.parts.discard(name)
        site.check_some_files(folder)
        everything, parts = _state_of(archive, selection), site.parts.all()
        if parts.get(_FINISHED) != Part(everything, None) or not all(part.version for part in parts.values()):
            export = _Export(archive, selection, site)
            export.write(progress, everything)
            export.redirect_or_remove_old_files(folder)
            site.parts.finish(_FINISHED, Part(everything, None))


def _state_of(archive: Archive, selection: Selection) -> str:
    """A digest that changes whenever any page may."""
    versions, labels = site_versions(archive), Labels(archive)
    matches = [labels.matches(label) for label in labels.counts()]
    return digest(versions.shared, versions.of(thread_ids(archive, selection)), all_boards(archive), matches)


class _Export:
    def __init__(self, archive: Archive, selection: Selection, site: SiteWriter) -> None:
        # These come first, so that a takedown that the lists miss makes the next export look again.
        self._versions = site_versions(archive)
        self.site, self.lists = site, SelectedThreadLists(archive, selection, site.has_blob)
        self.pages = Pages(Links(self.lists, served=False))
        self.missing_files = 0

    def write(self, progress: Callable[[int], object], everything: str) -> None:
        parts, versions = self.site.parts, self._versions.of(self.lists.thread_ids())
        stale = stale_threads(parts, self.lists, versions)
        for name in (_FINISHED, _ASSETS, _REDIRECTS, *map(thread_part, stale)):
            parts.discard(name)
        self.site.put(_ASSETS, ((f"assets/{name}", asset(name)) for name in ASSET_TYPES))
        parts.finish(_ASSETS, Part(self._versions.shared, None))
        for thread_id, version in versions.items():
            if thread_id in stale and (thread := self.pages.of_thread(thread_id)):
                self._write_thread(thread, version)
            progress(1)
        self._write_lists(versions, everything)
        if self.missing_files:
            log.warning(
                "Left out %d files that the media store lacks; `chanvault verify` lists them.", self.missing_files
            )

    def _write_thread(self, thread: ThreadPages, version: str) -> None:
        name, summary, blobs = thread_part(thread.summary.id), thread.summary, set(_blobs(thread.record))
        missing = self.site.put_media(name, self._store, sorted(blobs)) if blobs else 0
        self.missing_files += missing
        self._put(name, self._of_thread(thread))
        shown = summary._replace(post_count=0, state="removed" if summary.state == "removed" else "live")
        part = Part(None if missing else version, digest(self._versions.shared, shown))
        self.site.parts.finish(name, part, links_of(thread.record, self.lists))

    def _write_lists(self, versions: dict[int, str], everything: str) -> None:
        parts, written = self.site.parts, self.site.parts.all()
        threads = thread_parts(written)
        headings = {id: part.heading for id, part in threads.items()}
        unused = written.keys() - {_ASSETS, _REDIRECTS, *map(thread_part, threads)}
        for name, inputs, pages in ListParts(self.pages, self.lists, versions, headings).all(everything):
            unused.discard(name)
            if written.get(name) != (part := Part(digest(self._versions.shared, inputs), None)):
                parts.discard(name)
                self._put(name, pages())
                parts.finish(name, part)
        for name in unused:
            parts.discard(name)

    def redirect_or_remove_old_files(self, folder: ExportFolder) -> None:
        """Turn a page that only an earlier export wrote into a redirect if it has a new name; else delete it."""
        for path in self.site.parts.take_unclaimed():
            if redirect := self._redirect(path):
                self._put(_REDIRECTS, [redirect])
            else:
                folder.remove(path)
        self.site.parts.finish(_REDIRECTS, Part(self._versions.shared, None))

    def _redirect(self, path: str) -> Page | None:
        if not (parts := _MESSAGE_PATH.fullmatch(path)):
            return None
        authority = parts["folder"] and find_authority(self.pages, parts["folder"])
        target = find_page(self.pages, cast(paths.Kind, parts["kind"]), parts["name"], authority)
        if not target or not self.site.parts.claimed([target.path]):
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

    @cached_property
    def _store(self) -> MediaStore:
        return media_store(self.lists.archive)

    def _put(self, part: str, pages: Iterable[Page]) -> None:
        self.site.put(part, ((page.path, page.content) for page in pages))


def _blobs(thread: ThreadRecord) -> Iterator[str]:
    files = (file for post in thread["posts"] for file in post["files"])
    return (blob_path(*blob) for file in files for blob in shown_blobs(file) if blob)
