"""The one path by which the bytes of files enter the archive."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crawler.ingest.flaws import Offer
from crawler.ingest.pairing import pair_files
from storage.database import Archive
from storage.media import Content, Kind, MediaStore, is_blocked, is_stored, record_blob
from storage.takedowns import erase_files
from storage.write import (
    Attachment,
    attach_blob,
    files_of_posts,
    get_file,
    is_banned,
    note_blob_arrival,
    note_fetched_md5,
)


def held_files(archive: Archive, keys: Mapping[int, Sequence[str | None]]) -> Iterator[tuple[int, int, Attachment]]:
    """Given the keys of each post's files, yield the post's id, a file's index and the attachment that it is."""
    for post_id, held in files_of_posts(archive, list(keys)).items():
        yield from ((post_id, index, file) for index, file in enumerate(pair_files(held, keys[post_id])) if file)


def takes_bytes(archive: Archive, file: Attachment) -> bool:
    """Return whether the attachment may have a file and a thumbnail. A ban on any post holds for all."""
    return not (file.removed or file.banned or is_blocked(archive, *file.hashes) or is_banned(archive, file.md5))


@dataclass
class IncomingFile:
    """Bytes that a source offers as an attachment's file or thumbnail. Check `flaw`, then call `keep`."""

    archive: Archive
    store: MediaStore
    file: Attachment
    kind: Kind
    data: Content

    def __post_init__(self) -> None:
        self.offer = Offer(self.file, self.kind, self.data)
        self.blob, self._written = self.offer.blob, False

    def flaw(self, sha256: str | None = None, md5_must_match: bool = False) -> str | None:
        """Like `Offer.flaw`, and it also knows the placeholders that this archive has met."""
        if reason := self.offer.flaw(sha256, md5_must_match):
            return reason
        if not sha256 and self.offer.stands_for_many(self.archive):
            return "a placeholder came in place of the file: the site sends the same bytes for other files"
        return None

    def needs_writing(self) -> bool:
        return not (
            self._written or is_stored(self.archive, self.blob.sha256) or self._is_blocked() or self._is_banned()
        )

    def write(self) -> None:
        """Put the bytes in the store ahead of `keep`, so that no transaction waits for them. Any thread may call it."""
        self.store.put(self.blob.path, self.data)
        self._written = True

    def keep(self, now: float) -> bool:
        """Give the attachment its blob, and return whether it took it. A blocked blob erases the attachment."""
        archive, blob = self.archive, self.blob
        with archive.transaction():
            file = get_file(archive, self.file.id)
            # It may have been removed while the bytes were on their way, and its id given to another.
            if file and (file.key, file.url) == (self.file.key, self.file.url):
                if self._is_blocked():
                    attach_blob(archive, file.id, self.kind, blob.sha256)  # for the tombstone to name
                    erase_files(archive, [file.id], now)
                elif takes_bytes(archive, file) and not self._is_banned():
                    self._attach(file, now)
                    return True
            if self._written and not is_stored(archive, blob.sha256):
                self.store.delete(blob.path)
            return False

    def _attach(self, file: Attachment, now: float) -> None:
        archive, blob = self.archive, self.blob
        if self.needs_writing():
            self.write()
        if not is_stored(archive, blob.sha256):
            record_blob(archive, blob, now)
            note_blob_arrival(archive, blob)
        attach_blob(archive, file.id, self.kind, blob.sha256)
        if self.kind == "full" and file.sha256 != blob.sha256 and file.md5 not in (None, blob.md5):
            note_fetched_md5(archive, file, blob.md5)

    def _is_blocked(self) -> bool:
        return is_blocked(self.archive, self.blob.sha256, self.blob.md5)

    def _is_banned(self) -> bool:
        return is_banned(self.archive, self.blob.md5)
