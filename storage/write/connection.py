"""What a writer asks of its connection."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from storage.database import Archive

BULK_SETTINGS = {
    "cache_size": -64 * 1024,  # KiB, for the indexes' busiest pages
    "wal_autocheckpoint": 12_000,  # pages
    "temp_store": "MEMORY",  # or else, once one statement's journal has spilled to a file, all later ones go there
}


def rows_written(archive: Archive) -> int:
    """Return how many rows this connection has inserted, updated or deleted so far."""
    return archive.connection.total_changes


@contextmanager
def tuned_for_import(archive: Archive) -> Iterator[None]:
    before = {setting: archive.value(f"PRAGMA {setting}") for setting in BULK_SETTINGS}
    for setting, value in BULK_SETTINGS.items():
        archive.run(f"PRAGMA {setting} = {value}")
    try:
        yield
    finally:
        for setting, value in before.items():
            archive.run(f"PRAGMA {setting} = {value}")
