"""Writes those of a thread's files that the output lacks."""

from __future__ import annotations

import posixpath
from collections import Counter
from functools import cached_property

from chancore import PostRecord, ThreadRecord
from publish.exports.files.paths import Attachment, PathChooser
from publish.exports.files.transcript import transcript
from publish.exports.folder import BlobCopy, ExportFolder, Output
from publish.exports.post_rows import shown_posts
from storage.database import Archive
from storage.exports import SavedFile, SavedThread, SavedThreads
from storage.media import MediaStore, blob_path, media_store
from storage.read import shown_blobs

_Key = tuple[str, int, str]  # the post's message id, the attachment's position, and the kind
_Files = dict[_Key, SavedFile]


def names_of(post: PostRecord) -> list[str]:
    return [post["message_id"], *post.get("aliases", ())]


class ThreadFiles:
    def __init__(self, archive: Archive, output: Output, saved: SavedThreads, paths: PathChooser) -> None:
        self._archive, self._output, self._saved, self._paths = archive, output, saved, paths
        self.added: Counter[str] = Counter()  # the files of posts that were written: "full" and "thumb"

    @cached_property
    def _store(self) -> MediaStore:
        return media_store(self._archive)

    def write(self, thread: SavedThread, record: ThreadRecord) -> int:
        """Return how many of its files the media store has lost."""
        text = self._transcript_of(thread)
        if not text and self._paths.has_thread_folders:
            self._saved.add_file(SavedFile(self._paths.new_transcript(thread), thread.id, "", 0, "transcript"))
        files, copies = self._files_of_posts(thread, record), []
        for post in shown_posts(record):
            for position in range(len(post["files"])):
                if copy := self._next_copy(thread, post, position, files):
                    copies.append(copy)
        lost = self._output.put_blobs(self._store, copies)
        new_paths = {copy.path for copy in copies}
        self.added.update(file.kind for file in files.values() if file.path in new_paths and self._was_written(file))
        self._remove_replaced_thumbnails(thread, record)
        self.write_transcript(thread, record)
        return len(lost)

    def _next_copy(self, thread: SavedThread, post: PostRecord, position: int, files: _Files) -> BlobCopy | None:
        """Give the attachment a path if it has none. Return None if nothing is to be written there."""
        full, thumb = shown_blobs(file := post["files"][position])
        key = (post["message_id"], position, "full" if full else "thumb")
        if not (blob := full or thumb) or (not full and (*key[:2], "full") in files):  # pruned since it was written
            return None
        if key not in files:
            path = self._paths.new_path(thread, Attachment(post, file, *blob, is_thumbnail=not full))
            files[key] = self._saved.add_file(SavedFile(path, thread.id, *key[:2], "full" if full else "thumb"))
        if self._was_written(files[key]):  # whether or not the user has kept it
            return None
        return BlobCopy(files[key].path, blob_path(*blob), bytes.fromhex(blob.sha256), post["time"])

    def _remove_replaced_thumbnails(self, thread: SavedThread, record: ThreadRecord) -> None:
        files = self._all_files_of_posts(thread, record)
        by_key = dict(files)
        for (post, position, kind), file in files:
            full = by_key.get((post, position, "full"))
            if kind == "thumb" and full and self._was_written(full) and isinstance(self._output, ExportFolder):
                self._output.remove(file.path)
                self._saved.forget_file(file)

    def write_transcript(self, thread: SavedThread, record: ThreadRecord) -> bool:
        """Return False if the user has edited it, so that it stays as it is."""
        if not (text := self._transcript_of(thread)):
            return True
        output = self._output
        if isinstance(output, ExportFolder) and self._was_written(text) and not output.is_unchanged(text.path):
            return not output.exists(text.path)
        files = self._files_of_posts(thread, record)

        def path_of(post: PostRecord, position: int) -> str | None:
            found = (files.get((post["message_id"], position, kind)) for kind in ("full", "thumb"))
            paths = (file.path for file in found if file and self._was_written(file))
            return next((posixpath.relpath(f"/{path}", f"/{posixpath.dirname(text.path)}") for path in paths), None)

        self._output.put_texts({text.path: transcript(record, path_of)})
        return True

    def _transcript_of(self, thread: SavedThread) -> SavedFile | None:
        return next((file for file in self._saved.files_of(thread) if file.kind == "transcript"), None)

    def _files_of_posts(self, thread: SavedThread, record: ThreadRecord) -> _Files:
        return dict(self._all_files_of_posts(thread, record))

    def _all_files_of_posts(self, thread: SavedThread, record: ThreadRecord) -> list[tuple[_Key, SavedFile]]:
        """Before its move was noticed, a post may have been written under each of its names."""
        current = {name: post["message_id"] for post in record["posts"] if post["files"] for name in names_of(post)}
        found = self._saved.files_of_posts(current, thread.authority)
        return [((current[file.post], file.position, file.kind), file) for file in found]

    def _was_written(self, file: SavedFile) -> bool:
        return self._output.manifest.digest(file.path) is not None
