"""A folder for each thread, with its text and its files under the names that their uploaders gave them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path, PurePath

from chancore import FileRecord, PostRecord, ThreadRecord
from publish.exports.file_copies import BlobCopier, UniqueNames, extension_of, safe_name
from publish.exports.output import new_folder
from publish.exports.post_rows import mirror_warning_of, shown_posts, to_datetime
from publish.pages.posts import number_of
from storage.database import Archive
from storage.media import media_store
from storage.read import shown_blobs

TRANSCRIPT = "thread.txt"
THUMBNAILS = "thumbnails"
TITLE_LENGTH = 50

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None) -> None:
    copier = BlobCopier(media_store(archive))
    with new_folder(output) as root:
        for record in records:
            if posts := shown_posts(record):
                _ThreadFolder(_new_folder(root, record, posts[0]), copier).write(record, posts)
    copier.check()


def _new_folder(root: Path, record: ThreadRecord, first: PostRecord) -> Path:
    """Create the thread's folder, named by its number and title, with a suffix if that name is taken."""
    board = root / safe_name(record["suppliers"][0]) / safe_name(record["boards"][-1])
    title = (record["subject"] or first["text"] or "")[:TITLE_LENGTH]
    name = safe_name(f"{record['ids'][-1]} {title}")
    choices = (board / (name if copy == 1 else f"{name} ({copy})") for copy in count(1))
    folder = next(choice for choice in choices if not choice.exists())
    folder.mkdir(parents=True)
    return folder


class _ThreadFolder:
    def __init__(self, folder: Path, copier: BlobCopier) -> None:
        self._folder, self._copier = folder, copier
        self._names, self._thumbnail_names = UniqueNames({TRANSCRIPT, THUMBNAILS}), UniqueNames()

    def write(self, record: ThreadRecord, posts: list[PostRecord]) -> None:
        heading = "\n".join(
            filter(None, (mirror_warning_of(record), record["subject"], record["uri"], record.get("canonical_url")))
        )
        text = "\n\n".join([heading, *map(self._entry, posts)]) + "\n"
        (self._folder / TRANSCRIPT).write_text(_CONTROLS.sub("\ufffd", text), "utf-8")

    def _entry(self, post: PostRecord) -> str:
        number = f"No. {number_of(post)}"
        facts = (
            number,
            f"{to_datetime(post['time']):%Y-%m-%d %H:%M:%S} UTC",
            post["name"],
            post["trip"],
            post["subject"],
        )
        heading = " ".join("  ".join(filter(None, facts)).splitlines()) + ("  [deleted]" if post["deleted"] else "")
        files = [f"File: {self._save(file, post)}" for file in post["files"] if not file["removed"]]
        # Indented, so that nothing a poster typed passes for the heading of another post.
        return "\n".join([heading, *files, *(f"    {line}".rstrip() for line in (post["text"] or "").splitlines())])

    def _save(self, file: FileRecord, post: PostRecord) -> str:
        """Copy the file or its thumbnail, and return the name to give in the transcript."""
        wanted = safe_name(file["name"] or str(post["number"]))
        full, thumb = shown_blobs(file)
        if not (blob := full or thumb):
            return f"{wanted} ({'banned by the source' if file['banned'] else 'not stored'})"
        if full:
            name = self._names.new(wanted if PurePath(wanted).suffix else wanted + extension_of(blob.type))
        else:
            name = f"{THUMBNAILS}/{self._thumbnail_names.new(PurePath(wanted).stem + extension_of(blob.type))}"
        if not self._copier.copy(*blob, self._folder / name):
            return f"{wanted} (not stored)"
        os.utime(self._folder / name, (post["time"], post["time"]))
        return name
