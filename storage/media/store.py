"""Files, stored once each under their SHA-256."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Literal, NamedTuple, Protocol

import filetype

from config import ConfigError, ObjectStore
from config.hints import install_extra
from storage.database import Archive, to_json

Kind = Literal["thumb", "full"]
Content = bytes | IO[bytes]  # a large file stays on disk
UNKNOWN_TYPE = "application/octet-stream"
PIECE_SIZE = 1024**2
_NOT_VIDEO_BRANDS = (b"M4A ", b"M4B ", b"M4P ", b"F4A ", b"F4B ", b"mif1", b"msf1", b"avis", b"heix", b"crx ")


class Blob(NamedTuple):
    sha256: str
    md5: str
    size: int
    type: str

    @property
    def path(self) -> str:
        return blob_path(self.sha256, self.type)


def as_stream(content: Content) -> IO[bytes]:
    """Return the content as a file, at its start."""
    stream = BytesIO(content) if isinstance(content, bytes) else content
    stream.seek(0)
    return stream


def pieces_of(content: Content) -> Iterator[bytes]:
    stream = as_stream(content)
    return iter(lambda: stream.read(PIECE_SIZE), b"")


def measure(content: Content) -> Blob:
    sha256, md5, size = hashlib.sha256(), hashlib.md5(usedforsecurity=False), 0
    for piece in pieces_of(content):
        sha256.update(piece)
        md5.update(piece)
        size += len(piece)
    return Blob(sha256.hexdigest(), md5.hexdigest(), size, _type_of(next(pieces_of(content), b"")))


def _type_of(start: bytes) -> str:
    """The library knows only three of MP4's many brands."""
    is_mp4 = start[4:8] == b"ftyp" and start[8:12] not in _NOT_VIDEO_BRANDS
    return filetype.guess_mime(start) or ("video/mp4" if is_mp4 else UNKNOWN_TYPE)


def blob_path(sha256: str, type: str) -> str:
    """Return where a blob lies under media/. The extension follows the bytes, never the uploader's name."""
    return f"{sha256[:2]}/{sha256[2:4]}/{sha256}.{_extension(type)}"


@lru_cache(maxsize=256)
def _extension(type: str) -> str:
    known = type != UNKNOWN_TYPE and filetype.get_type(mime=type)  # which the library takes for a font
    return str(known.extension) if known else "bin"


class MediaStore(Protocol):
    """Paths are those of `blob_path`. Every failure is an OSError. Any thread may call any method."""

    def put(self, path: str, data: Content) -> None:
        """Write all of it or nothing."""

    def read(self, path: str, span: range | None = None) -> Iterator[bytes]:
        """The bytes in pieces, all or those at the offsets in `span`; FileNotFoundError if there is no such file."""

    def delete(self, path: str) -> None: ...

    def local_file(self, path: str) -> Path | None:
        """The file itself where the store is a folder, for links and range requests."""

    def paths(self) -> Iterator[str]:
        """Everything in the store, in no order."""


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, path: str, data: Content) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(".part", dir=self.root)
        try:
            with os.fdopen(handle, "wb") as part:
                part.writelines(pieces_of(data))
                part.flush()
                os.fchmod(handle, 0o644)
                os.fsync(handle)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)

    def read(self, path: str, span: range | None = None) -> Iterator[bytes]:
        start, stop = (span.start, span.stop) if span else (0, sys.maxsize)
        with (self.root / path).open("rb") as file:
            file.seek(start)
            yield from iter(lambda: file.read(min(PIECE_SIZE, stop - file.tell())), b"")

    def delete(self, path: str) -> None:
        (self.root / path).unlink(missing_ok=True)

    def local_file(self, path: str) -> Path | None:
        return self.root / path

    def paths(self) -> Iterator[str]:
        return (file.relative_to(self.root).as_posix() for file in self.root.glob("??/??/*"))

    def parts(self) -> list[Path]:
        """Files that are being written, or were when a process was killed."""
        return list(self.root.glob("*.part"))


class BucketAndFolder:
    """A bucket, together with whatever has not yet left the archive's own folder for it."""

    def __init__(self, folder: Folder, bucket: MediaStore) -> None:
        self.folder, self.bucket = folder, bucket

    def put(self, path: str, data: Content) -> None:
        self.bucket.put(path, data)
        self.folder.delete(path)  # a damaged copy there would hide the new one

    def read(self, path: str, span: range | None = None) -> Iterator[bytes]:
        try:  # in this order, a file that is moved meanwhile is found in one place or the other
            yield from self.folder.read(path, span)
        except FileNotFoundError:
            yield from self.bucket.read(path, span)

    def delete(self, path: str) -> None:
        self.folder.delete(path)
        self.bucket.delete(path)

    def local_file(self, path: str) -> Path | None:
        file = self.folder.root / path
        return file if file.is_file() else None

    def paths(self) -> Iterator[str]:
        yield from self.folder.paths()
        yield from (path for path in self.bucket.paths() if not self.local_file(path))


def prefetch(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Read the first piece now, so that a missing file fails before anything is written for it."""
    return chain([next(pieces, b"")], pieces)


def media_folder(archive_folder: Path) -> Folder:
    return Folder(archive_folder / "media")


def media_store(archive: Archive) -> MediaStore:
    folder = media_folder(archive.folder)
    if archive.config.s3:
        return BucketAndFolder(folder, open_bucket(archive.config.s3))
    if bucket := archive.state.bucket.get():
        raise ConfigError(f"this archive keeps its media in {bucket}: use --config with the file that has [archive.s3]")
    return folder


def open_bucket(settings: ObjectStore) -> MediaStore:
    try:
        from storage.media.s3 import Bucket
    except ModuleNotFoundError as error:
        raise ConfigError(f"[archive.s3] needs the package obstore: {install_extra('s3')}") from error
    return Bucket(settings)


def note_bucket(archive: Archive) -> None:
    """Record the bucket, so that a command run without the config refuses instead of finding every file missing."""
    if s3 := archive.config.s3:
        archive.state.bucket.set(f"s3://{s3.bucket}/{s3.prefix}")


def is_blocked(archive: Archive, *hashes: str | None) -> bool:
    return any(archive.value("SELECT 1 FROM blocked_hashes WHERE hash = ?", hash) for hash in hashes if hash)


def blocked_among(archive: Archive, hashes: Iterable[str | None]) -> set[str]:
    """Return those that the operator has blocked. While none is, `hashes` is not even read."""
    if not archive.value("SELECT 1 FROM blocked_hashes"):
        return set()
    sql = "SELECT hash FROM blocked_hashes WHERE hash IN (SELECT value FROM json_each(?))"
    return set(archive.column(sql, to_json(list(filter(None, hashes)))))


def is_stored(archive: Archive, sha256: str) -> bool:
    return bool(archive.value("SELECT 1 FROM blobs WHERE sha256 = ?", sha256))


def media_bytes(archive: Archive) -> dict[int, int]:
    """Return the size of the stored files by the board that first had each. Those of no known board are under 0."""
    return dict(map(tuple, archive.all("SELECT board_id, bytes FROM media_bytes")))


def is_full(archive: Archive) -> bool:
    """Return whether the stored files have reached `max_media_size`."""
    limit = archive.config.max_media_size
    return limit is not None and sum(media_bytes(archive).values()) >= limit


def record_blob(archive: Archive, blob: Blob, now: float) -> None:
    """Record that the store has the blob. Call this after `put`, so that a row never stands for half a file."""
    archive.run("INSERT OR IGNORE INTO blobs (sha256, md5, size, type, stored_at) VALUES (?, ?, ?, ?, ?)", *blob, now)
    # A post that states no MD5 is matched by the SHA-256, which was unknown when the file was hidden.
    sql = "INSERT OR IGNORE INTO hidden_hashes SELECT ?, hidden_with FROM hidden_hashes WHERE hash = ?"
    archive.run(sql, blob.sha256, blob.md5)
    note_bucket(archive)
