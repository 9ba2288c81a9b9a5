"""Moving an archive's media from its folder to the configured bucket."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from config import ConfigError
from storage.database import Archive
from storage.media.blobs import Progress, is_intact, map_blobs, read_intact
from storage.media.store import Blob, Folder, MediaStore, is_stored, media_folder, note_bucket, open_bucket


@dataclass
class Moved:
    files: int = 0
    size: int = 0
    damaged: list[str] = field(default_factory=list)  # left in the folder


def move_to_bucket(archive: Archive, progress: Progress) -> Moved:
    """The folder is the list of what is left to do, so a move that was cut short simply carries on."""
    if not archive.config.s3:
        raise ConfigError('there is no bucket to move to: add [archive.s3] with bucket = "NAME" to the config')
    folder, bucket = media_folder(archive.folder), open_bucket(archive.config.s3)
    moved = Moved()
    for blob, outcome in map_blobs(archive, partial(_upload, folder, bucket), progress):
        if outcome == "absent":
            continue
        if not is_stored(archive, blob.sha256):  # `remove` erased it while it was on its way
            bucket.delete(blob.path)
        elif outcome == "damaged":
            moved.damaged.append(blob.path)
        else:
            if not moved.files:
                note_bucket(archive)
            folder.delete(blob.path)
            moved.files += 1
            moved.size += blob.size
    for subfolder in [*folder.root.glob("??/??"), *folder.root.glob("??")]:
        with suppress(OSError):  # not empty
            subfolder.rmdir()
    return moved


def _upload(folder: Folder, bucket: MediaStore, blob: Blob) -> Literal["absent", "damaged", "uploaded"]:
    if not (folder.root / blob.path).exists():
        return "absent"
    if (data := read_intact(folder, blob.path, blob.sha256)) is None:
        return "damaged"
    bucket.put(blob.path, data)
    if not is_intact(bucket, blob):
        raise OSError(f"the bucket gave back other bytes than it was sent for {blob.path}; the local file was kept")
    return "uploaded"
