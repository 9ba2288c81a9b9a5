"""The bytes of files, in a folder or a bucket."""

from storage.media.blobs import Progress, is_in_use, is_intact, is_pruned, map_blobs, read_intact, unrecorded_blobs
from storage.media.linking import LinkingFolder
from storage.media.migrate import move_to_bucket
from storage.media.store import (
    UNKNOWN_TYPE,
    Blob,
    Folder,
    Kind,
    MediaStore,
    blob_path,
    blocked_among,
    is_blocked,
    is_stored,
    measure,
    media_folder,
    media_store,
    open_bucket,
    prefetch,
    record_blob,
)

__all__ = [
    "UNKNOWN_TYPE",
    "Blob",
    "Folder",
    "Kind",
    "LinkingFolder",
    "MediaStore",
    "Progress",
    "blob_path",
    "blocked_among",
    "is_blocked",
    "is_in_use",
    "is_intact",
    "is_pruned",
    "is_stored",
    "map_blobs",
    "measure",
    "media_folder",
    "media_store",
    "move_to_bucket",
    "open_bucket",
    "prefetch",
    "read_intact",
    "record_blob",
    "unrecorded_blobs",
]
