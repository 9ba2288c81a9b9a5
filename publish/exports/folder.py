"""An output folder that later exports bring up to date. It may hold other people's files too."""

from __future__ import annotations

import fcntl
import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from publish.exports.output import ExportError
from storage.database import DATABASE
from storage.exports import Manifest
from storage.media import MediaStore

ANY_CONTENT = b""  # in place of a digest: the file is ours, whatever it holds
_FICLONE = 0x40049409  # Linux's request for a reflink, which Python names only from 3.12
_SHA256_SIZE = 32


def text_digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=12).digest()


class BlobCopy(NamedTuple):
    path: str
    blob: str  # its path in the media store
    digest: bytes  # its SHA-256, or ANY_CONTENT
    time: int | None = None  # to show as the file's date


class Output(Protocol):
    """A folder, or a zip file."""

    manifest: Manifest

    def exists(self, path: str) -> bool: ...

    def put_texts(self, texts: Mapping[str, bytes]) -> None: ...

    def put_blobs(self, store: MediaStore, copies: Iterable[BlobCopy]) -> list[BlobCopy]:
        """Return those that the media store has lost."""


class ExportFolder:
    """With `link`, blobs become hard links where they can. Otherwise they are reflinks, or else copies."""

    def __init__(self, root: Path, manifest_name: str, link: bool) -> None:
        if root.exists() and not root.is_dir():
            raise ExportError(f"{root} is a file: give --output a folder, or a name that ends in .zip")
        if (root / DATABASE).exists():  # its media/ would be mistaken for ours
            raise ExportError(f"{root} holds an archive: give --output another folder")
        root.mkdir(parents=True, exist_ok=True)
        self.root, self._link, self._part = root, link, (root / manifest_name).with_suffix(".part")
        self.copied_in_place_of_links = 0
        self.manifest = Manifest(root / manifest_name)
        self._settle_unfinished()

    def _settle_unfinished(self) -> None:
        """Make the manifest say what a stopped export really left."""
        self._part.unlink(missing_ok=True)
        for path, old_digest in self.manifest.unfinished():
            if not self.is_unchanged(path):
                self.manifest.forget(path) if old_digest is None else self.manifest.record(path, old_digest)
        self.manifest.end_writing()

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def read(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            return None

    def is_unchanged(self, path: str) -> bool:
        """Whether the file is there, just as an export wrote it."""
        return (digest := self.manifest.digest(path)) is not None and self.holds(path, digest)

    def holds(self, path: str, digest: bytes) -> bool:
        file = self.root / path
        if path.startswith("/") or ".." in path.split("/") or not file.is_file():
            return False
        if digest == ANY_CONTENT:
            return True
        with file.open("rb", buffering=0) as opened:
            if len(digest) == _SHA256_SIZE:
                return hashlib.file_digest(opened, hashlib.sha256).digest() == digest
            return text_digest(opened.readall()) == digest

    def put_texts(self, texts: Mapping[str, bytes]) -> None:
        self.manifest.begin_writing({path: text_digest(data) for path, data in texts.items()})
        for path, data in texts.items():
            if self.read(path) != data:
                self._part.write_bytes(data)
                self._put_in_place(path)
        self.manifest.end_writing()

    def put_blobs(self, store: MediaStore, copies: Iterable[BlobCopy]) -> list[BlobCopy]:
        copies, lost = list(copies), []
        self.manifest.begin_writing({copy.path: copy.digest for copy in copies})
        for copy in copies:
            if not self.exists(copy.path):
                try:
                    self._fetch(store, copy)
                except FileNotFoundError:
                    self.manifest.forget(copy.path)
                    lost.append(copy)
                else:
                    self._put_in_place(copy.path)
        self.manifest.end_writing()
        return lost

    def _fetch(self, store: MediaStore, copy: BlobCopy) -> None:
        source = store.local_file(copy.blob)
        if self._link and source:
            with suppress(OSError):  # another file system, or one without hard links
                self._part.hardlink_to(source)
                with suppress(PermissionError):
                    self._part.chmod(0o444)  # a change to it would change the archive's copy
                return
        with self._part.open("wb") as part:
            if not (source and _reflink(source, part.fileno())):
                part.writelines(store.read(copy.blob))
        self.copied_in_place_of_links += self._link
        if copy.time is not None:
            os.utime(self._part, (copy.time, copy.time))

    def _put_in_place(self, path: str) -> None:
        """A rename, so that whoever reads the folder never sees half a file."""
        file = self.root / path
        try:
            self._part.replace(file)
        except FileNotFoundError:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._part.replace(file)

    def remove(self, path: str) -> bool:
        """Delete an exported file. Return False if it stays, because someone has edited it."""
        if self.is_unchanged(path):
            (self.root / path).unlink()
            self._remove_empty_folders(path)
        self.manifest.forget(path)
        return not self.exists(path)

    def rename(self, path: str, new_path: str) -> None:
        self.manifest.begin_writing({new_path: self.manifest.digest(path) or ANY_CONTENT})
        if self.exists(path):
            (self.root / new_path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).rename(self.root / new_path)
            self._remove_empty_folders(path)
        self.manifest.forget(path)
        self.manifest.end_writing()

    def _remove_empty_folders(self, path: str) -> None:
        with suppress(OSError):  # at the first folder that still holds something
            for folder in Path(path).parents[:-1]:
                (self.root / folder).rmdir()

    def close(self) -> None:
        self._part.unlink(missing_ok=True)
        self.manifest.close()


def _reflink(source: Path, descriptor: int) -> bool:
    """Share the source's blocks until either file changes, as Btrfs, XFS and ZFS can."""
    with source.open("rb") as file:
        try:
            fcntl.ioctl(descriptor, _FICLONE, file.fileno())
        except OSError:
            return False
    return True
