"""How far each followed archive has been read, and the files still to be fetched from it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Archive

_FIRST_RETRY, _LAST_RETRY = 60, 86400


class Progress(NamedTuple):
    cursor: str | None = None
    media: str | None = None
    retry_at: float = 0


class PeerState:
    def __init__(self, archive: Archive, domain: str) -> None:
        self._archive, self._domain = archive, domain

    def progress(self) -> Progress:
        return Progress(
            *self._archive.one("SELECT cursor, media, retry_at FROM peers WHERE domain = ?", self._domain) or ()
        )

    def save_cursor(self, cursor: str | None, media: str) -> None:
        """Record how far the feed has been read, and under which `media` setting."""
        self._update(cursor=cursor, media=media)

    def set_retry_at(self, time: float) -> None:
        self._update(retry_at=time)

    def set_canonical_base(self, base: str) -> None:
        """Record what the peer's WebFinger puts before a tag to make its canonical URL."""
        self._update(canonical_base=base)

    def _update(self, **columns: object) -> None:
        self._archive.run("INSERT OR IGNORE INTO peers (domain) VALUES (?)", self._domain)
        self._archive.run(
            f"UPDATE peers SET {' = ?, '.join(columns)} = ? WHERE domain = ?", *columns.values(), self._domain
        )

    def queue_files(self, hashes: Iterable[str]) -> None:
        self._archive.run_many(
            """INSERT OR IGNORE INTO peer_files (domain, sha256) SELECT ?1, ?2
            WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE sha256 = ?2)""",
            [(self._domain, sha256) for sha256 in hashes],
        )

    def due_files(self, now: float, limit: int = 200) -> list[str]:
        return self._archive.column(
            "SELECT sha256 FROM peer_files WHERE domain = ? AND due <= ? LIMIT ?", self._domain, now, limit
        )

    def dequeue_file(self, sha256: str) -> None:
        self._archive.run("DELETE FROM peer_files WHERE (domain, sha256) = (?, ?)", self._domain, sha256)

    def postpone_file(self, sha256: str, now: float) -> None:
        """Record a failed download. The next pull tries again, and after that the wait doubles each time."""
        self._archive.run(
            """UPDATE peer_files SET failures = failures + 1, due = ? + iif(failures, min(? << min(failures, 20), ?), 0)
            WHERE (domain, sha256) = (?, ?)""",
            *(now, _FIRST_RETRY, _LAST_RETRY, self._domain, sha256),
        )
