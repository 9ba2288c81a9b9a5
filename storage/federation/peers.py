"""How far each followed archive has been read, and the files still to be fetched from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Archive

_FIRST_RETRY, _LAST_RETRY = 60, 86400
_ERROR = "mirror_error:"  # and the domain: a key of `meta`


class Progress(NamedTuple):
    cursor: str | None = None
    media: str | None = None
    retry_at: float = 0


def progress(archive: Archive, domain: str) -> Progress:
    return Progress(*archive.one("SELECT cursor, media, retry_at FROM peers WHERE domain = ?", domain) or ())


def note(archive: Archive, domain: str, **columns: object) -> None:
    archive.run("INSERT OR IGNORE INTO peers (domain) VALUES (?)", domain)
    archive.run(f"UPDATE peers SET {' = ?, '.join(columns)} = ? WHERE domain = ?", *columns.values(), domain)


def note_error(archive: Archive, domain: str, error: str | None) -> None:
    """For `status` and the metrics."""
    archive.set_meta(_ERROR + domain, error)


def errors(archive: Archive) -> dict[str, str]:
    """What went wrong in each peer's last pull, by its domain."""
    rows = archive.all("SELECT key, value FROM meta WHERE key GLOB ? AND value IS NOT NULL", f"{_ERROR}*")
    return {key.removeprefix(_ERROR): error for key, error in rows}


def want_files(archive: Archive, domain: str, hashes: Iterable[str]) -> None:
    archive.run_many(
        """INSERT OR IGNORE INTO peer_files (domain, sha256) SELECT ?1, ?2
        WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE sha256 = ?2)""",
        [(domain, sha256) for sha256 in hashes],
    )


def due_files(archive: Archive, domain: str, now: float, limit: int = 200) -> list[str]:
    return archive.column("SELECT sha256 FROM peer_files WHERE domain = ? AND due <= ? LIMIT ?", domain, now, limit)


def is_wanted(archive: Archive, sha256: str) -> bool:
    """Whether a post still has this file or thumbnail, under no hash that is blocked."""
    return bool(
        archive.value(
            """SELECT 1 FROM files f WHERE (sha256 = ?1 OR thumb_sha256 = ?1) AND NOT removed AND NOT banned
            AND NOT EXISTS (SELECT 1 FROM blocked_hashes WHERE hash IN (?1, f.sha256, f.md5, f.key))""",
            sha256,
        )
    )


def settle_file(archive: Archive, domain: str, sha256: str) -> None:
    archive.run("DELETE FROM peer_files WHERE (domain, sha256) = (?, ?)", domain, sha256)


def postpone_file(archive: Archive, domain: str, sha256: str, now: float) -> None:
    """The next pull tries again; after that, the wait doubles."""
    archive.run(
        """UPDATE peer_files SET failures = failures + 1, due = ? + iif(failures, min(? << min(failures, 20), ?), 0)
        WHERE (domain, sha256) = (?, ?)""",
        *(now, _FIRST_RETRY, _LAST_RETRY, domain, sha256),
    )
