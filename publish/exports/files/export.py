"""Decides which threads an export of files has to write, and which it only has to check for takedowns."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from chancore import MessageId, ThreadRecord
from config.name_template import DEFAULT_TEMPLATE
from publish.exports.file_copies import lost_files_error
from publish.exports.files.paths import PathChooser
from publish.exports.files.takedowns import Takedowns
from publish.exports.files.thread_files import ThreadFiles, names_of
from publish.exports.folder import ExportFolder, Output
from publish.exports.output import ExportError, new_file
from publish.exports.post_rows import shown_posts
from publish.exports.zip_file import ExportZip
from storage.database import Archive
from storage.exports import SavedThread, SavedThreads, note_folder
from storage.read import Reader, Selection, ThreadVersions, find_thread_of_opener, thread_ids
from storage.rows import get_thread

log = logging.getLogger(__name__)

MANIFEST = ".chanvault-files.db"
SUBJECT_LENGTH = 50


def export_files(
    archive: Archive,
    selection: Selection,
    output: Path,
    progress: Callable[[int], object],
    template: str | None = None,
    link: bool = False,
) -> Counter[str]:
    """Write a folder, or bring one up to date; or a zip file, if the name says so. `progress` counts threads.

    Return how many "full" files and "thumb" stand-ins were added.
    """
    if output.suffix.lower() == ".zip":
        with new_file(output) as file, closing(ExportZip(file, output.name)) as zipped:
            lost = (export := _Export(archive, zipped, template)).run(selection, progress)
    else:
        _refuse_if_foreign(output)
        with closing(ExportFolder(output, MANIFEST, link)) as folder:
            note_folder(archive.folder, output)
            lost = (export := _Export(archive, folder, template)).run(selection, progress)
        if copied := folder.copied_in_place_of_links:
            log.warning("Copied %d files, since %s cannot hold hard links to the archive's media.", copied, output)
    if lost:
        raise lost_files_error(lost)
    return export.writer.added


def _refuse_if_foreign(folder: Path) -> None:
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if MANIFEST not in names and any(not name.startswith(".") and name != "lost+found" for name in names):
        raise ExportError(
            f"{folder} has files and no {MANIFEST}, so it was left as it is: give --output a new or empty folder"
        )


class _Export:
    def __init__(self, archive: Archive, output: Output, template: str | None) -> None:
        template = template or output.manifest.setting("template") or DEFAULT_TEMPLATE
        output.manifest.keep_setting("template", template)
        # The versions come first, so that a takedown that the reader misses makes the next export look again.
        self._archive, self._versions, self._reader = archive, ThreadVersions(archive), Reader(archive)
        self._saved = SavedThreads(output.manifest)
        self._paths = PathChooser(template, self._saved, output)
        self.writer = ThreadFiles(archive, output, self._saved, self._paths)
        self._takedowns = None
        if isinstance(output, ExportFolder):
            self._takedowns = Takedowns(self._reader, output, self._saved, self._paths, self.writer)

    def run(self, selection: Selection, progress: Callable[[int], object]) -> int:
        """Return how many files the media store has lost."""
        threads = self._saved.all()
        self._apply_takedowns(threads)
        written, lost = {thread.written for thread in threads}, 0
        for id, version in self._versions.of(thread_ids(self._archive, selection)).items():
            if version not in written and (record := self._reader.thread(id)) and shown_posts(record):
                thread = self._saved_thread(id, record)
                missing = self.writer.write(thread, record)
                self._saved.save(thread._replace(thread_id=id, written=None if missing else version, checked=version))
                lost += missing
            progress(1)
        return lost

    def _apply_takedowns(self, threads: list[SavedThread]) -> None:
        """This covers every thread in the folder, whatever is selected now."""
        versions = self._versions.of(thread.thread_id for thread in threads)
        for thread in threads:
            if self._takedowns and thread.checked != versions.get(thread.thread_id, self._versions.shared):
                id = find_thread_of_opener(self._archive, MessageId.parse(thread.opener), thread.authority) or 0
                version = self._versions.of([id]).get(id, self._versions.shared)
                if left := self._takedowns.apply(thread, self._reader.thread(id)):
                    self._saved.save(left._replace(thread_id=id, checked=version))

    def _saved_thread(self, id: int, record: ThreadRecord) -> SavedThread:
        """Find the thread by any of its posts, since an earlier one than its first may turn up. Else add it."""
        held, first = get_thread(self._archive, id), shown_posts(record)[0]
        authority, opener = held.authority if held else "", record["message_id"] or first["message_id"]
        found = self._saved.find([opener, *(name for post in record["posts"] for name in names_of(post))], authority)
        if own := [thread for thread in found if thread.thread_id == id]:
            return own[0]
        subject = (record["subject"] or first["text"] or "")[:SUBJECT_LENGTH] if first["message_id"] == opener else ""
        site, board, number = record["suppliers"][0], record["boards"][-1], record["ids"][-1]
        thread = SavedThread(0, opener, authority, id, site, board, number, subject, "")
        return self._saved.save(thread._replace(folder=self._paths.new_folder(thread)))
