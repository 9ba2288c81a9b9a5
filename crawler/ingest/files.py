"""The one path by which the bytes of files enter the archive, and the one test of whether they are the file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crawler.http.messages import is_web_page
from crawler.ingest.pairing import pair_files
from storage.database import Archive
from storage.media import UNKNOWN_TYPE, Blob, Kind, MediaStore, is_blocked, is_stored, measure, record_blob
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

# Every file with one of these extensions begins with bytes that tell its type.
_SIGNED = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".mp4", ".webm", ".pdf")


def held_files(archive: Archive, keys: Mapping[int, Sequence[str | None]]) -> Iterator[tuple[int, int, Attachment]]:
    """Given the keys of each post's files, yield the post's id, a file's index and the attachment that it is."""
    for post_id, held in files_of_posts(archive, list(keys)).items():
        yield from ((post_id, index, file) for index, file in enumerate(pair_files(held, keys[post_id])) if file)


def takes_bytes(archive: Archive, file: Attachment) -> bool:
    """Return whether the attachment may have a file and a thumbnail. A ban on any post holds for all."""
    return not (file.removed or file.banned or is_blocked(archive, *file.hashes) or is_banned(archive, file.md5))


def find_flaw(
    file: Attachment, kind: Kind, data: bytes, blob: Blob, sha256: str | None = None, md5_must_match: bool = False
) -> str | None:
    """Return why the bytes can't be the file, if they can't. `sha256` is what their source says that they have.

    A wrong MD5 is no flaw by itself, because CDNs recompress pictures and some engines strip them.
    """
    is_full = kind == "full"
    if sha256 not in (None, blob.sha256):
        return "the file is damaged: its bytes have another hash than its record states"
    if is_full and (blob.md5 == file.md5 or blob.sha256 == file.key):
        return None  # the board's own hash proves that this is what was uploaded
    if not data.strip(b"\0"):
        return "the file is empty, or all zeros"
    if is_web_page(data):
        return "a web page came in place of the file"
    if is_full and md5_must_match and file.md5:
        return "the file is damaged: its hash is not the one that its post states"
    is_signed = not is_full or (file.url or file.name or "").partition("?")[0].lower().endswith(_SIGNED)
    if is_signed and blob.type == UNKNOWN_TYPE and not sha256:
        return "the bytes are no picture or video"
    return None


@dataclass
class IncomingFile:
    """Bytes that a source offers as an attachment's file or thumbnail. Check `flaw`, then call `keep`."""

    archive: Archive
    store: MediaStore
    file: Attachment
    kind: Kind
    data: bytes

    def __post_init__(self) -> None:
        self.blob, self._written = measure(self.data), False

    def flaw(self, sha256: str | None = None, md5_must_match: bool = False) -> str | None:
        return find_flaw(self.file, self.kind, self.data, self.blob, sha256, md5_must_match)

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
