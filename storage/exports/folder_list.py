"""The folders that an archive has been exported to, so that `prune` can say which still hold a file."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

# Not in the database, so that an export never waits for a writer.
LIST_FILE = "exports.jsonl"


def known_folders(archive_folder: Path) -> list[Path]:
    found = []
    with suppress(OSError):
        for line in (archive_folder / LIST_FILE).read_bytes().splitlines():
            with suppress(ValueError):  # a line that a full disk cut short
                found.append(Path(json.loads(line)))
    return list(dict.fromkeys(found))


def note_folder(archive_folder: Path, folder: Path) -> None:
    """Does nothing for a user who may only read the archive."""
    if (folder := folder.resolve()) not in known_folders(archive_folder):
        with suppress(OSError), (archive_folder / LIST_FILE).open("a", encoding="ascii") as file:
            file.write(json.dumps(str(folder)) + "\n")
