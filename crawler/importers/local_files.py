"""Takes files that lie on disk into the media store."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from crawler.ingest.files import IncomingFile, takes_bytes
from storage.database import Archive
from storage.media import Kind, MediaStore
from storage.write import Attachment


class LocalFile(NamedTuple):
    """A file on disk that is said to be an attachment's file or thumbnail."""

    file: Attachment
    kind: Kind
    path: Path
    sha256: str | None = None
    md5_must_match: bool = False


def store_local_file(archive: Archive, store: MediaStore, local: LocalFile, now: float) -> bool:
    """Return whether the bytes are new to the archive. Raises ValueError if they are not the attachment's."""
    if not takes_bytes(archive, local.file):
        return False
    if (size := local.path.stat().st_size) > archive.config.max_file_size:
        raise ValueError(f"its {size:,} bytes are more than the config's max_file_size")
    has_hash = local.sha256 or (local.md5_must_match and local.kind == "full" and local.file.md5)
    if local.path.is_symlink() and not has_hash:
        raise ValueError("it is a link, and there is no hash to check it by: put the file itself there")
    incoming = IncomingFile(archive, store, local.file, local.kind, local.path.read_bytes())
    if flaw := incoming.flaw(local.sha256, local.md5_must_match):
        raise ValueError(flaw)
    if is_new := incoming.needs_writing():
        incoming.write()
    return incoming.keep(now) and is_new
