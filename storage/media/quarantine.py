"""Damaged files that `verify --repair` has taken out of the store. Each may be the only copy of what is left."""

from __future__ import annotations

import shutil
import uuid
from pathlib import Path

from storage.database import Archive
from storage.media.blobs import is_in_use
from storage.media.store import Blob, Folder, MediaStore

QUARANTINE = "quarantine"


def quarantine(archive: Archive, store: MediaStore, blob: Blob) -> Path | None:
    """Move the blob's bytes out of the store, and return where they now are, or None if there were none."""
    folder = archive.folder / QUARANTINE
    target = folder / f"{blob.sha256}.{uuid.uuid4().hex[:8]}{Path(blob.path).suffix}"
    try:
        if local := store.local_file(blob.path):
            local.stat()
            folder.mkdir(exist_ok=True)
            shutil.move(local, target)  # a rename where it can be, which also works for a file that can't be read
        else:
            Folder(folder).put(target.name, b"".join(store.read(blob.path)))
            store.delete(blob.path)
    except FileNotFoundError:
        return None
    return target


def clear_quarantine(archive: Archive) -> None:
    """Delete the damaged files that no post may have any more."""
    for file in (archive.folder / QUARANTINE).glob(f"{'[0-9a-f]' * 64}.*"):
        if not is_in_use(archive, file.name[:64]):
            file.unlink(missing_ok=True)
