"""Open archives for a server to reuse. Opening one costs more than reading a short thread."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from config import Config
from storage.database import DATABASE, Archive


class ArchivePool:
    """Lends each caller a read-only connection of its own. Any thread may call it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._idle: list[tuple[int | None, Archive]] = []  # each with the inode that it opened

    @contextmanager
    def snapshot(self) -> Iterator[Archive]:
        inode = self._inode()
        archive = self._take_idle(inode) or Archive.read(self._config, may_upgrade=False)
        try:
            with archive.snapshot():
                yield archive
        finally:
            self._idle.append((inode, archive))

    def close(self) -> None:
        self._take_idle(None)

    def _inode(self) -> int | None:
        try:
            return (self._config.path / DATABASE).stat().st_ino
        except OSError:
            return None

    def _take_idle(self, inode: int | None) -> Archive | None:
        """Return an idle connection. Close those whose file has been replaced, as by a restore, or upgraded."""
        with suppress(IndexError):
            while True:
                opened, archive = self._idle.pop()
                if inode and opened == inode and archive.is_current():
                    archive.__dict__.pop("authority", None)  # the first domain may have been stored meanwhile
                    return archive
                archive.close()
        return None
