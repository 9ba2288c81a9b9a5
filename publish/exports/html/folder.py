"""A site in a folder, which may hold an earlier export, and other people's files too."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from publish.exports.output import ExportError
from publish.pages import paths
from storage.database import DATABASE
from storage.exports import Manifest
from storage.media import MediaStore

MANIFEST = ".chanvault-site.db"
_PART = ".chanvault-site.part"
_SIGNATURE = b'<meta name="generator" content="chanvault">'
_MEDIA_DIGEST = b""  # the digest on record for media


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=12).digest()


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


class SiteFolder:
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise ExportError(f"{root} is a file: give --output a folder, or a name that ends in .zip")
        if (root / DATABASE).exists():  # its media/ would be mistaken for the site's
            raise ExportError(f"{root} holds an archive: give --output another folder")
        self.root = root
        self._had_manifest = (root / MANIFEST).exists()
        if not self._had_manifest:
            self._refuse_if_foreign(paths.HOME, _content(root / paths.HOME))
        root.mkdir(parents=True, exist_ok=True)
        self.manifest = Manifest(root / MANIFEST)

    def write(self, path: str, data: bytes) -> None:
        file, known, digest = self.root / path, self.manifest.digest(path), _digest(data)
        if (old := _content(file)) != data and known is None:
            self._refuse_if_foreign(path, old)
        if known != digest:
            self.manifest.record(path, digest)
        if old != data:
            self._replace(file, [data])

    def add_media(self, path: str, store: MediaStore, blob: str) -> None:
        file, source = self.root / path, store.local_file(blob)
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            if not (source and _link(source, file)):
                self._replace(file, store.read(blob))
        # A file left by a killed export is recorded too, so that a later takedown deletes it.
        if self.manifest.digest(path) is None:
            self.manifest.record(path, _MEDIA_DIGEST)

    def adopt_media(self, wanted: Callable[[str], bool]) -> None:
        """If the manifest was lost, enter in the new one the media files for whose SHA-256 `wanted` is true."""
        if not self._had_manifest:
            for file in self.root.glob("media/??/??/*"):
                if wanted(file.stem):
                    self.manifest.record(file.relative_to(self.root).as_posix(), _MEDIA_DIGEST)

    def remove(self, path: str) -> None:
        """Delete an exported file, unless someone has edited it since."""
        file, digest = self.root / path, self.manifest.digest(path)
        inside = file.is_relative_to(self.root) and ".." not in Path(path).parts
        if inside and (digest == _MEDIA_DIGEST or digest == _digest(_content(file) or b"")):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # at the first folder that still holds something
                for folder in Path(path).parents[:-1]:
                    (self.root / folder).rmdir()
        self.manifest.forget(path)

    def close(self) -> None:
        (self.root / _PART).unlink(missing_ok=True)
        self.manifest.close()

    def _replace(self, file: Path, pieces: Iterable[bytes]) -> None:
        """Write a file atomically, so that a web server that reads the folder never sees half of it."""
        part = self.root / _PART
        with part.open("wb") as output:
            output.writelines(pieces)
        try:
            part.replace(file)
        except FileNotFoundError:
            file.parent.mkdir(parents=True, exist_ok=True)
            part.replace(file)

    def _refuse_if_foreign(self, path: str, content: bytes | None) -> None:
        """Refuse to overwrite a file without our signature. The manifest can't tell, as it may have been lost."""
        if content is not None and _SIGNATURE not in content[:200]:
            raise ExportError(
                f"{self.root / path} was not written by chanvault, and was left as it is: "
                "move it away, or give --output another folder"
            )


def _link(source: Path, file: Path) -> bool:
    try:
        file.hardlink_to(source)
    except OSError:  # another file system, or one without hard links
        return False
    return True
