"""The folders that an archive has been exported to, so that takedowns and `prune` can name them."""

from __future__ import annotations

import json
import logging
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

log = logging.getLogger(__name__)

# Not in the database, so that an export never waits for a writer.
LIST_FILE = "exports.jsonl"


def known_folders(archive_folder: Path) -> list[Path]:
    try:
        lines = (archive_folder / LIST_FILE).read_bytes().splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        log.warning("Can't read the list of export folders, so none of them is known (%s).", error)
        return []
    found = []
    for line in lines:
        with suppress(ValueError):  # an empty line, or one that a full disk cut short
            found.append(Path(json.loads(line)))
    return list(dict.fromkeys(found))


def note_folder(archive_folder: Path, folder: Path) -> None:
    """The export goes on without this, since its user may have no right to write to the archive."""
    if (folder := folder.resolve()) in known_folders(archive_folder):
        return
    try:
        with (archive_folder / LIST_FILE).open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(str(folder))}")  # the break comes first, to end a line that was cut short
    except OSError as error:
        log.warning("Can't record %s as an export, so `prune` and takedowns won't mention it (%s).", folder, error)
