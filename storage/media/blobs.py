"""Going through every stored file, as verifying, backing up and moving all do."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from storage.database import Archive
from storage.media.store import Blob, MediaStore, is_blocked, is_stored

Progress = Callable[[int, int | None], None]  # the amount done, and the total
T = TypeVar("T")

_WORKERS = 4
_PAGE = 256
_PATH = re.compile(r"[0-9a-f]{2}/[0-9a-f]{2}/([0-9a-f]{64})\.\w+")


def map_blobs(archive: Archive, work: Callable[[Blob], T], progress: Progress) -> Iterator[tuple[Blob, T]]:
    """Run `work` on every blob, several at once. Reading by the page keeps the write-ahead log free to shrink."""
    total, done, last = archive.value("SELECT count(*) FROM blobs"), 0, ""
    query = "SELECT sha256, md5, size, type FROM blobs WHERE sha256 > ? ORDER BY sha256 LIMIT ?"
    with ThreadPoolExecutor(_WORKERS) as pool:
        while page := [Blob(*row) for row in archive.all(query, last, _PAGE)]:
            for result in zip(page, pool.map(work, page), strict=True):
                done += 1
                progress(done, max(done, total))
                yield result
            last = page[-1].sha256


def is_intact(store: MediaStore, blob: Blob) -> bool:
    digest = hashlib.sha256()
    for piece in store.read(blob.path):
        digest.update(piece)
    return digest.hexdigest() == blob.sha256


def read_intact(store: MediaStore, path: str, sha256: str) -> bytes | None:
    """None if the file is missing, or is not what its name says."""
    try:
        data = b"".join(store.read(path))
    except FileNotFoundError:
        return None
    return data if hashlib.sha256(data).hexdigest() == sha256 else None


def unrecorded_blobs(archive: Archive, store: MediaStore) -> Iterator[tuple[str, str]]:
    """The path and hash of each file in the store that the database doesn't list. Other people's files are ignored."""
    for path in store.paths():
        if (match := _PATH.fullmatch(path)) and not is_stored(archive, match[1]):
            yield path, match[1]


def is_in_use(archive: Archive, sha256: str) -> bool:
    """Whether some post has this file or thumbnail, and it may be kept."""
    attached = archive.value("SELECT 1 FROM files WHERE (sha256 = ?1 OR thumb_sha256 = ?1) AND NOT removed", sha256)
    return bool(attached) and not is_blocked(archive, sha256)


def is_pruned(archive: Archive, file_id: int) -> bool:
    """Whether `prune` has given up the attachment's full file."""
    return bool(archive.value("SELECT 1 FROM pruned_files WHERE file_id = ?", file_id))
