"""Adds a file to the media folder as a hard link, which takes no space."""

from __future__ import annotations

import uuid
from pathlib import Path

from storage.errors import ArchiveError
from storage.media.store import Content, Folder


class LinkingFolder(Folder):
    """`put` is to be given the bytes of `source`. With `may_copy`, it writes them where no link can be made."""

    def __init__(self, root: Path, source: Path, may_copy: bool) -> None:
        super().__init__(root)
        self._source, self._may_copy = source, may_copy

    def put(self, path: str, data: Content) -> None:
        target, part = self.root / path, self.root / f"{uuid.uuid4().hex}.part"
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            part.hardlink_to(self._source.resolve())
        except OSError as error:
            if not self._may_copy:
                raise ArchiveError(
                    f"cannot link {self._source} into {self.root} ({error.strerror}): a hard link needs one file "
                    "system and the right to write the file, so copy or move instead"
                ) from None
            super().put(path, data)
            return
        try:
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)
