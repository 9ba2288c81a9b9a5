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

    def read(self) -> Archive:
        """The archive, read-only."""
        from storage.database import Archive

        return Archive.read(self.config)

    def write(self, create: bool = True) -> Archive:
        from storage.database import Archive

        return Archive.write(self.config, create)
