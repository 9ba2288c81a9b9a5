"""Clears out of a folder whatever may no longer be shown."""

from __future__ import annotations

import logging

from chancore import MessageId, PostRecord, ThreadRecord
from publish.exports.files.paths import Attachment, PathChooser
from publish.exports.files.thread_files import ThreadFiles, names_of
from publish.exports.folder import ExportFolder
from publish.exports.post_rows import shown_posts
from storage.exports import SavedFile, SavedThread, SavedThreads
from storage.read import Reader, find_message

log = logging.getLogger(__name__)


class Takedowns:
    def __init__(
        self, reader: Reader, folder: ExportFolder, saved: SavedThreads, paths: PathChooser, writer: ThreadFiles
    ) -> None:
        self._reader, self._folder, self._saved, self._paths, self._writer = reader, folder, saved, paths, writer

    def apply(self, thread: SavedThread, record: ThreadRecord | None) -> SavedThread | None:
        """`record` is None if the archive does not have the thread.

        Return the thread, which may have a new folder, or None if nothing of it is left.
        """
        posts = {name: post for post in (record["posts"] if record else ()) for name in names_of(post)}
        is_gone = record is not None and record["state"] == "removed"
        kept = []
        for file in self._saved.files_of(thread):
            post = (posts.get(file.post) or self._post(file.post, thread)) if file.post else None
            if self._is_taken_down(file, post) if file.post else is_gone:
                self._remove(file)
            else:
                kept.append((file, post))
        if is_gone and not kept:
            self._saved.forget(thread)
            return None
        if thread.subject and (is_gone or _is_tombstone(self._post(thread.opener, thread))):
            thread = self._drop_subject(thread, kept)
        if record and _has_lost_content(record) and not self._writer.write_transcript(thread, record):
            log.warning(
                "the text in %s has been edited, so no takedown can reach it", self._folder.root / thread.folder
            )
        return thread

    def _post(self, message_id: str, thread: SavedThread) -> PostRecord | None:
        found = find_message(self._reader.archive, MessageId.parse(message_id), thread.authority)
        return self._reader.post(found.post_id) if found and found.post_id else None

    def _is_taken_down(self, file: SavedFile, post: PostRecord | None) -> bool:
        if _is_tombstone(post):
            return True
        if post and file.position < len(post["files"]):
            attachment = post["files"][file.position]
            return attachment["removed"] or attachment["banned"]
        sha256 = (self._folder.manifest.digest(file.path) or b"").hex()
        return self._reader.was_taken_down(sha256) and not self._reader.blob(sha256)

    def _remove(self, file: SavedFile) -> None:
        if not self._folder.remove(file.path):
            log.warning("%s was taken down, but you have edited it: delete it yourself", self._folder.root / file.path)
        self._saved.forget_file(file)

    def _drop_subject(self, thread: SavedThread, files: list[tuple[SavedFile, PostRecord | None]]) -> SavedThread:
        """The subject is text of the opening post, so this is the one case in which paths change."""
        renamed = thread._replace(subject="")
        if not self._paths.has_used_subject:
            return renamed
        self._saved.save(renamed._replace(folder="", subject=thread.subject))  # so that its own folder counts as free
        renamed = renamed._replace(folder=self._paths.new_folder(renamed))
        for file, post in files:
            if file.kind == "transcript":
                path = self._paths.new_transcript(renamed)
            elif post and file.position < len(post["files"]) and (digest := self._folder.manifest.digest(file.path)):
                attachment, is_thumbnail = post["files"][file.position], file.kind == "thumb"
                type = attachment["thumb_type" if is_thumbnail else "type"] or ""
                path = self._paths.new_path(renamed, Attachment(post, attachment, digest.hex(), type, is_thumbnail))
            else:
                self._saved.forget_file(file)
                continue
            self._saved.add_file(file._replace(path=path))
            self._folder.rename(file.path, path)
            self._saved.forget_file(file)
        return renamed


def _is_tombstone(post: PostRecord | None) -> bool:
    return bool(post and post.get("removed"))


def _has_lost_content(record: ThreadRecord) -> bool:
    """Whether an earlier transcript may hold something that is now a tombstone, here or in another thread."""
    posts = shown_posts(record)
    has_hidden_file = any(file["removed"] for post in posts for file in post["files"])
    return has_hidden_file or len(posts) < len(record["posts"]) or bool(record["moved_posts"])
