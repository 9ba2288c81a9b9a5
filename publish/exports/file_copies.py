"""Copies stored files out, under names that are safe on Linux and Windows."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePath

from pathvalidate import sanitize_filename

from publish.exports.output import ExportError
from storage.media import MediaStore, blob_path

MAX_STEM_BYTES = 100  # leaves room for the folders within Windows' 260 characters
MAX_EXTENSION = 10


def safe_name(name: str) -> str:
    """Return a portable file name with no leading dot or dash, and no control or direction characters."""
    shown = "".join(c for c in unicodedata.normalize("NFC", name) if c.isprintable() or c.isspace())
    stem, dot, extension = " ".join(shown.split()).rstrip(". ").rpartition(".")
    if not dot or len(extension) > MAX_EXTENSION:
        stem, dot, extension = stem + dot + extension, "", ""
    stem = stem.lstrip(".- ").encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(". ") or "unnamed"
    return str(sanitize_filename(stem + dot + extension, "_", "universal"))


def extension_of(type: str) -> str:
    return PurePath(blob_path("0", type)).suffix


@dataclass
class BlobCopier:
    store: MediaStore
    missing: int = 0

    def copy(self, sha256: str, type: str, target: Path) -> bool:
        """Copy one blob. If the store lacks it, count that for `check` and return False."""
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("wb") as file:
                file.writelines(self.store.read(blob_path(sha256, type)))
        except FileNotFoundError:
            target.unlink()
            self.missing += 1
            return False
        return True

    def check(self) -> None:
        if self.missing:
            raise lost_files_error(self.missing)


def lost_files_error(count: int) -> ExportError:
    return ExportError(
        f"the export is written, but the media store has lost {count:,} of its files: run `chanvault verify --repair`"
    )
