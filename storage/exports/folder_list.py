"""The folders that an archive has been exported to, so that takedowns and `prune` can name them."""

from __future__ import annotations

import json
import logging
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

# Not in the database, so that an export never waits for a writer.
LIST_FILE = "exports.jsonl"


def known_folders(archive_folder: Path) -> list[Path]:
    found = []
    try:
        lines = (archive_folder / LIST_FILE).read_bytes().splitlines()
    except OSError as error:  # it must not stand in the way of a takedown
        lines = []
        if not isinstance(error, FileNotFoundError):
            log.warning("Cannot read the list of exports (%s).", error)
    for line in lines:
        with suppress(ValueError):  # a line that a full disk cut short
            found.append(Path(json.loads(line)))
    return list(dict.fromkeys(found))


def note_folder(archive_folder: Path, folder: Path) -> None:
    """A failure is only a warning, since a user who may not write the archive may still export it."""
    try:
        if (folder := folder.resolve()) not in known_folders(archive_folder):
            with (archive_folder / LIST_FILE).open("a", encoding="ascii") as file:
                file.write(f"\n{json.dumps(str(folder))}")  # the line break ends a line that was cut short
    except OSError as error:
        log.warning("Cannot note this export (%s), so `hide`, `remove` and `prune` will not name %s.", error, folder)
