"""A copy of the database for a dry run to write to."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from config import Config
from storage.database import DATABASE, Archive
from storage.errors import translating_errors


def trial_copy(config: Config, folder: Path) -> Archive:
    """Open a copy in `folder`, or an empty archive if there is none yet. It has no files, and knows of no bucket."""
    folder.mkdir()
    if (original := (config.path / DATABASE).absolute()).is_file():
        with (
            translating_errors(),
            closing(sqlite3.connect(f"{original.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(folder / DATABASE)) as copy,
        ):
            source.backup(copy)
    archive = Archive.write(replace(config, path=folder, s3=None))
    archive.state.bucket.clear()
    return archive
