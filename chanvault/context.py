"""What every command shares: the settings and the archive, each loaded when it is first needed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from config import Config
    from storage.database import Archive


@dataclass
class Context:
    config_file: Path | None
    archive_folder: Path | None

    @cached_property
    def config(self) -> Config:
        from config import load

        return load(self.config_file, self.archive_folder)

    def read(self, may_upgrade: bool = True) -> Archive:
        """The archive, read-only."""
        from storage.database import Archive

        return _warn_of_unfinished_removal(Archive.read(self.config, may_upgrade))

    def write(self, create: bool = True) -> Archive:
        from storage.database import Archive

        return _warn_of_unfinished_removal(Archive.write(self.config, create))


def _warn_of_unfinished_removal(archive: Archive) -> Archive:
    if archive.state.has_unfinished_removal():
        from chanvault.output import say
        from storage.takedowns import scrub_warning

        say(f"warning: {scrub_warning(archive)}")
    return archive
