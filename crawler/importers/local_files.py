"""Takes files that lie on disk into the media store."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from storage.database import Archive
from storage.media import Blob, Kind, MediaStore, blob_path, is_blocked, is_stored, measure, record_blob
from storage.media import store as media_store
from storage.write import record_threads


class Pickup(NamedTuple):
    file_id: int
    kind: Kind
    path: Path
    hashes: Sequence[str] = ()  # the MD5 or SHA-256 that the bytes must have


def take(archive: Archive, store: MediaStore, pickup: Pickup, now: float) -> bool:
    """Whether the bytes are new to the archive. Raises ValueError if they are not the attachment's."""
    if (size := pickup.path.stat().st_size) > archive.config.max_file_size:
        raise ValueError(f"its {size:,} bytes are more than the config's max_file_size")
    if not record_threads.takes_bytes(archive, pickup.file_id):
        return False
    data = pickup.path.read_bytes()
    blob = measure(data)
    _check(pickup, blob)
    if is_blocked(archive, blob.sha256, blob.md5):
        return False
    if new := not is_stored(archive, blob.sha256):
        store.put(blob_path(blob.sha256, blob.type), data)
    with archive.transaction():
        record_blob(archive, blob, now)
        media_store.attach(archive, pickup.file_id, pickup.kind, blob.sha256)
        if new:
            record_threads.touch_holders(archive, blob.sha256)
    return new


def _check(pickup: Pickup, blob: Blob) -> None:
    if not {blob.sha256, blob.md5}.issuperset(pickup.hashes):
        raise ValueError("the file is damaged: its hash is not the one that its post states")
    if pickup.hashes:
        return
    if pickup.path.is_symlink():
        raise ValueError("it is a link, and there is no hash to check it by: put the file itself there")
    if not blob.size or (pickup.kind == "thumb" and not blob.type.startswith("image/")):
        raise ValueError("the file is empty" if not blob.size else "the thumbnail is not an image")
