"""Writes the parts of a site to a folder or a zip file, and keeps the manifest true."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from publish.exports.folder import ANY_CONTENT, BlobCopy, ExportFolder, Output
from publish.exports.output import ExportError
from publish.pages import paths
from storage.exports import SiteParts
from storage.media import MediaStore

MANIFEST = ".chanvault-site.db"
CHECKED_AT_ONCE = 2000  # files
_SIGNATURE = b'<meta name="generator" content="chanvault">'


def open_folder(root: Path) -> tuple[ExportFolder, bool]:
    """Also return whether the folder had a manifest."""
    had_manifest, home = (root / MANIFEST).exists(), root / paths.HOME
    if not had_manifest and home.is_file():
        _refuse_if_foreign(home, home.read_bytes())
    return ExportFolder(root, MANIFEST, link=True), had_manifest


def _refuse_if_foreign(file: Path, content: bytes) -> None:
    """Refuse to overwrite a file without our signature. The manifest can't tell, as it may have been lost."""
    if _SIGNATURE not in content[:200]:
        raise ExportError(
            f"{file} was not written by chanvault, and was left as it is: move it away, or give --output another folder"
        )


class SiteWriter:
    def __init__(self, output: Output) -> None:
        self.output, self.parts = output, SiteParts(output.manifest)

    def put(self, part: str, files: Iterable[tuple[str, bytes]]) -> None:
        """Where two pages have one path, the first keeps it."""
        texts: dict[str, bytes] = {}
        for path, data in files:
            texts.setdefault(path, data)
        for path in self.parts.claimed(texts):
            del texts[path]
        self._check_not_foreign(texts)
        self.parts.claim(part, texts)
        self.output.put_texts(texts)

    def _check_not_foreign(self, texts: Mapping[str, bytes]) -> None:
        if isinstance(folder := self.output, ExportFolder):
            for path in texts.keys() - folder.manifest.digests_of(texts).keys():
                if (old := folder.read(path)) not in (None, texts[path]):
                    _refuse_if_foreign(folder.root / path, old or b"")

    def put_media(self, part: str, store: MediaStore, blobs: Iterable[str]) -> int:
        """Return how many of them the media store lacks."""
        copies = [BlobCopy(f"media/{blob}", blob, ANY_CONTENT) for blob in blobs]
        self.parts.claim(part, (copy.path for copy in copies))
        return len(self.output.put_blobs(store, copies))

    def has_blob(self, blob: str) -> bool:
        return self.output.manifest.digest(f"media/{blob}") is not None

    def adopt_media(self, folder: ExportFolder, wanted: Callable[[str], bool]) -> None:
        """For a new manifest: take as old files the media for whose SHA-256 `wanted` is true."""
        for file in folder.root.glob("media/??/??/*"):
            if wanted(file.stem):
                folder.manifest.record(path := file.relative_to(folder.root).as_posix(), ANY_CONTENT)
                self.parts.release(path)

    def check_some_files(self, folder: ExportFolder) -> None:
        """Have lost or damaged files written again. Each export checks the next few, so that none costs much."""
        manifest = folder.manifest
        due = manifest.digests_after(manifest.setting("checked") or "", CHECKED_AT_ONCE)
        for path, digest in due:
            if not folder.holds(path, digest):
                self.parts.invalidate_owners(path)
        manifest.keep_setting("checked", due[-1][0] if len(due) == CHECKED_AT_ONCE else "")
