"""Which files a static site has."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from publish.exports.folder import ExportFolder
from publish.exports.html.changes import digest, site_versions, stale_threads, thread_part, thread_parts
from publish.exports.html.lists import ListParts
from publish.exports.html.site_writer import SiteWriter, open_folder
from publish.exports.html.threads import RenderedThread, render_thread, render_threads
from publish.exports.output import new_file
from publish.exports.zip_file import ExportZip
from publish.pages import Links, Page, Pages, paths
from publish.pages.path_lookup import find_authority, find_page
from publish.pages.render import ASSET_TYPES, asset
from storage.database import Archive
from storage.exports import Part, note_folder
from storage.federation import Labels
from storage.media import MediaStore, media_store
from storage.read import Reader, SelectedThreadLists, Selection, SiteContents, thread_ids
from storage.rows import all_boards

log = logging.getLogger(__name__)

_ASSETS, _REDIRECTS, _FINISHED = "assets", "redirects", "finished"  # parts; the last has no files
_MESSAGE_PATH = re.compile(r"(?:mirrored/(?P<folder>[^/]+)/)?[0-9-]+/(?P<kind>msg|thread|tree)/(?P<name>[^/]+)\.html")


def export_site(
    archive: Archive, selection: Selection, output: Path, progress: Callable[[int], object], full: bool = False
) -> None:
    """Write a folder, or bring one up to date; or a zip file, if the name says so. `progress` counts threads.

    With `full`, every page is rendered again, whether or not its thread has changed.
    """
    if output.suffix.lower() == ".zip":
        with new_file(output) as file, closing(ExportZip(file, output.name)) as zipped:
            _Export(archive, _State.of(archive, selection), SiteWriter(zipped)).write(progress)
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
        state, parts = _State.of(archive, selection), site.parts.all()
        finished = Part(state.everything, None)
        if parts.get(_FINISHED) != finished or not all(part.version for part in parts.values()):
            export = _Export(archive, state, site)
            export.write(progress)
            export.redirect_or_remove_old_files(folder)
            site.parts.finish(_FINISHED, finished)


class _State(NamedTuple):
    """Versions are read before any content, so that a change that this export misses makes the next one look again."""

    shared: str  # changes with what every page depends on
    threads: dict[int, str]
    everything: str  # changes whenever any page may

    @classmethod
    def of(cls, archive: Archive, selection: Selection) -> _State:
        versions, labels = site_versions(archive), Labels(archive)
        threads = versions.of(sorted(thread_ids(archive, selection)))
        matches = [labels.matches(label) for label in labels.counts()]
        return cls(versions.shared, threads, digest(versions.shared, threads, all_boards(archive), matches))


class _Export:
    def __init__(self, archive: Archive, state: _State, site: SiteWriter) -> None:
        self.state, self.site = state, site
        self.lists = SelectedThreadLists(archive, SiteContents.now(archive, list(state.threads)))
        self.pages = Pages(Links(self.lists, served=False, has_blob=site.has_blob))
        self.missing_files = 0

    def write(self, progress: Callable[[int], object]) -> None:
        parts, versions = self.site.parts, self.state.threads
        stale = stale_threads(parts, self.lists, versions)
        for name in (_FINISHED, _ASSETS, _REDIRECTS, *map(thread_part, stale)):
            parts.discard(name)
        self.site.put(_ASSETS, ((f"assets/{name}", asset(name)) for name in ASSET_TYPES))
        parts.finish(_ASSETS, Part(self.state.shared, None))
        with closing(render_threads(self.lists, [id for id in versions if id in stale])) as rendered:
            for thread_id, version in versions.items():
                if thread_id in stale and (thread := next(rendered)):
                    self._write_thread(thread, version)
                progress(1)
        self._write_lists()
        if self.missing_files:
            log.warning(
                "Left out %d files that the media store lacks; `chanvault verify` lists them.", self.missing_files
            )

    def _write_thread(self, thread: RenderedThread, version: str) -> None:
        name, summary = thread_part(thread.summary.id), thread.summary
        if missing := self.site.put_media(name, self._store, thread.blobs) if thread.blobs else 0:
            self.missing_files += missing
            thread = render_thread(self.pages, self.lists, summary.id) or thread  # without links to those
        self._put(name, thread.pages)
        shown = summary._replace(post_count=0, state="removed" if summary.state == "removed" else "live")
        self.site.parts.finish(name, Part(None if missing else version, digest(self.state.shared, shown)), thread.links)

    def _write_lists(self) -> None:
        parts, written = self.site.parts, self.site.parts.all()
        threads = thread_parts(written)
        headings = {id: part.summary for id, part in threads.items()}
        unused = written.keys() - {_ASSETS, _REDIRECTS, *map(thread_part, threads)}
        for each in ListParts(self.pages, self.lists, self.state.threads, headings).all(self.state.everything):
            unused.discard(each.name)
            old, sources = written.get(each.name, Part(None, None)), digest(self.state.shared, each.sources)
            if old.version and old.summary == sources:
                continue
            version = digest(self.state.shared, each.shown()) if each.shown else sources
            if version != old.version:
                parts.discard(each.name)
                self._put(each.name, each.pages())
            parts.finish(each.name, Part(version, sources))
        for name in unused:
            parts.discard(name)

    def redirect_or_remove_old_files(self, folder: ExportFolder) -> None:
        """Turn a page that only an earlier export wrote into a redirect if it has a new name; else delete it."""
        for path in self.site.parts.take_unclaimed():
            if redirect := self._redirect(path):
                self._put(_REDIRECTS, [redirect])
            else:
                folder.remove(path)
        self.site.parts.finish(_REDIRECTS, Part(self.state.shared, None))

    def _redirect(self, path: str) -> Page | None:
        if not (parts := _MESSAGE_PATH.fullmatch(path)):
            return None
        authority = parts["folder"] and find_authority(self.pages, parts["folder"])
        target = find_page(self.pages, cast(paths.Kind, parts["kind"]), parts["name"], authority)
        if not target or not self.site.parts.claimed([target.path]):
            return None
        return self.pages.redirect(path, target.path, target.anchor)

    @cached_property
    def _store(self) -> MediaStore:
        return media_store(self.lists.archive)

    def _put(self, part: str, pages: Iterable[Page]) -> None:
        self.site.put(part, ((page.path, page.content) for page in pages))
