"""The one test of whether bytes are the file that a post states."""

from __future__ import annotations

from dataclasses import dataclass

from config.file_rules import extension_of, kind_of
from crawler.http.messages import is_web_page
from crawler.ingest import pictures
from storage.database import Archive
from storage.media import UNKNOWN_TYPE, Content, Kind, is_stored, measure, pieces_of
from storage.write import Attachment, count_other_files, count_thumbnail_shapes, is_known_placeholder

# Every file with one of these extensions begins with bytes that tell its type.
_SIGNED = ("jpg", "png", "gif", "webp", "mp4", "webm", "pdf")
MOST_FILES_ALIKE = 2  # different files that may come as the same bytes, before those count as a placeholder
MOST_SHAPES_ALIKE = 4  # likewise for thumbnails, which are often alike for files of the same proportions
SMALLEST_LIKELY_FILE = 1024  # bytes


@dataclass
class Offer:
    """Bytes that a source offers as an attachment's file or thumbnail."""

    file: Attachment
    kind: Kind
    content: Content

    def __post_init__(self) -> None:
        self.blob = measure(self.content)

    @property
    def is_proven(self) -> bool:
        """Whether the board's own hash shows that this is what was uploaded."""
        return self.kind == "full" and (self.blob.md5 == self.file.md5 or self.blob.sha256 == self.file.key)

    @property
    def is_altered(self) -> bool:
        """Whether this is a full file with another MD5 than its post states."""
        return self.kind == "full" and not self.is_proven and self.file.md5 is not None

    @property
    def is_picture(self) -> bool:
        return self.blob.type.startswith("image/")

    def flaw(self, sha256: str | None = None, md5_must_match: bool = False) -> str | None:
        """Return why the bytes can't be the file, if they can't. `sha256` is what their source says that they have.

        A wrong MD5 is no flaw by itself, because CDNs recompress pictures and some engines strip them. With
        `md5_must_match`, it is excused only in a sound picture of the stated type and dimensions.
        """
        if sha256 not in (None, self.blob.sha256):
            return "the file is damaged: its bytes have another hash than its record states"
        if self.is_proven:
            return None
        if not any(piece.strip(b"\0") for piece in pieces_of(self.content)):
            return "the file is empty, or all zeros"
        if is_web_page(next(pieces_of(self.content))):
            return "a web page came in place of the file"
        if md5_must_match and self.is_altered and not self._is_stated_picture():
            return "the file is damaged: its hash is not the one that its post states"
        if sha256:
            return None  # an archive has judged these bytes before
        if self.blob.type == UNKNOWN_TYPE and (self.kind == "thumb" or self._extension in _SIGNED):
            return "the bytes are no picture or video"
        if self.kind == "full" and self._is_unlike_post():
            return f"a placeholder of {self.blob.size:,} bytes came in place of the file"
        return None

    def stands_for_many(self, archive: Archive) -> bool:
        """Whether the same bytes have come for too many different files."""
        blob = self.blob
        if self.is_proven:
            return False
        if is_known_placeholder(archive, blob.sha256):
            return True
        if not is_stored(archive, blob.sha256):
            return False
        if self.kind == "thumb":
            return kind_of(self._extension) == "image" and count_thumbnail_shapes(archive, blob) >= MOST_SHAPES_ALIKE
        return count_other_files(archive, blob, self.file) >= MOST_FILES_ALIKE and not self._may_be_stripped_copy()

    @property
    def _extension(self) -> str:
        return extension_of(self.file.url, self.file.name)

    def _has_stated_dimensions(self, found: tuple[int, int] | None) -> bool:
        """Width and height may be swapped, as when a rotation has been applied."""
        stated = self.file.width or 0, self.file.height or 0
        return found is not None and (not all(stated) or sorted(found) == sorted(stated))

    def _is_stated_picture(self) -> bool:
        return (
            extension_of(self.blob.path) == self._extension
            and self._has_stated_dimensions(pictures.dimensions(self.content))
            and pictures.dimensions(self.content, decode=True) is not None
        )

    def _is_unlike_post(self) -> bool:
        """Whether the bytes are of another kind than the post states, or far too few for any recompression."""
        size, stated_size = self.blob.size, self.file.size or 0
        if not self.is_picture:
            return size < stated_size / 2
        if kind_of(self._extension) in ("video", "audio"):
            return True
        if size >= stated_size / 4:
            return False
        if not (self.file.width and self.file.height):
            return size < stated_size / 20
        found = pictures.dimensions(self.content)
        return found is not None and not self._has_stated_dimensions(found)

    def _may_be_stripped_copy(self) -> bool:
        """Uploads that differ only in their metadata become the same bytes where that is stripped."""
        if self.blob.size < SMALLEST_LIKELY_FILE:
            return False
        if self.is_picture and self.file.width and self.file.height:
            return self._has_stated_dimensions(pictures.dimensions(self.content))
        return self.blob.size / 2 <= (self.file.size or 0) <= self.blob.size * 2
