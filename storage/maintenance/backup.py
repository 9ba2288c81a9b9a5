"""A backup is an archive folder like any other: the database as of one moment, and every file that it lists."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from storage import lock
from storage.database import DATABASE, Archive
from storage.errors import ArchiveError, DatabaseError, translating_errors
from storage.media import (
    Blob,
    Folder,
    MediaStore,
    Progress,
    is_in_use,
    is_stored,
    map_blobs,
    media_folder,
    media_store,
    read_intact,
    unrecorded_blobs,
)
from storage.takedowns import scrub

MARKER = "backup-of.txt"  # names the archive that the folder is a backup of

_PAGES_PER_STEP = 4096
_SYSTEM_FILES = {"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini"}
_LAST_CHANGE = "SELECT coalesce(max(change), 0) FROM threads"


class BackupRefused(ArchiveError):
    """A backup to this folder would destroy something."""


@dataclass
class Backup:
    files: int = 0
    copied: int = 0
    copied_size: int = 0
    dropped: int = 0
    lacking: list[Blob] = field(default_factory=list)  # missing or damaged in the archive, and not backed up before


def back_up(archive: Archive, folder: Path, progress: Progress) -> Backup:
    """The last backup's database stays in place, with all its files, until the new one has all of its own."""
    source, target = media_store(archive), media_folder(folder)
    _prepare_folder(archive, folder)
    draft = folder / f"{DATABASE}.part"
    result = Backup()
    with lock.crawling(folder, "chanvault backup"):
        try:
            while True:
                with _copy_database(archive, draft, progress) as copy:
                    _copy_media(copy, source, target, result, progress)
                # If `remove` erased a file meanwhile, the copy still holds its post, and must be made again.
                if all(is_stored(archive, blob.sha256) for blob in result.lacking):
                    break
            _replace_database(draft, folder / DATABASE)
        finally:
            draft.unlink(missing_ok=True)
        with Archive(archive.config, _connect(folder / DATABASE)) as copy:
            copy.overlay_old_format()
            result.dropped = _drop_unwanted(copy, target)
    return result


@translating_errors()
def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(file, isolation_level=None)


def _prepare_folder(archive: Archive, folder: Path) -> None:
    """Mark the folder as this archive's backup, or raise BackupRefused."""
    if folder.resolve().is_relative_to(archive.folder.resolve()):
        raise BackupRefused(f"{folder} is part of the archive itself: name a folder outside it")
    if folder.exists() and not folder.is_dir():
        raise BackupRefused(f"{folder} is a file: name a new or empty folder")
    created_at = archive.value("SELECT min(applied_at) FROM _sqlite_migrations")
    identity, marker = f"the chanvault archive created {created_at}", folder / MARKER
    if not (marker.is_file() and (named := marker.read_text(errors="replace").strip())):
        if folder.exists() and {entry.name for entry in folder.iterdir()} - _SYSTEM_FILES - {MARKER}:
            raise BackupRefused(f"{folder} holds something that is not a backup: name a new or empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        marker.write_text(f"{identity}\n")
    elif named != identity:
        raise BackupRefused(f"{folder} is the backup of another archive: name a new or empty folder")
    elif _was_written_to(archive, folder / DATABASE):
        raise BackupRefused(
            f"{folder} has been changed since it was a backup, which would be lost: name another folder"
        )


def _was_written_to(archive: Archive, file: Path) -> bool:
    if file.exists():
        # A damaged backup counts as unchanged, so that it is replaced.
        with suppress(DatabaseError), Archive(archive.config, _connect(file)) as last:
            return bool(last.state.backed_up_change.get() != last.value(_LAST_CHANGE))
    return False


@translating_errors()
def _copy_database(archive: Archive, draft: Path, progress: Progress) -> Archive:
    draft.unlink(missing_ok=True)
    with closing(_connect(draft)) as connection:
        connection.execute("PRAGMA journal_mode = OFF")
        with archive.snapshot():  # without one, each commit of the daemon would start the copy over
            last_change = archive.value(_LAST_CHANGE)
            archive.connection.backup(
                connection, pages=_PAGES_PER_STEP, progress=lambda _, left, total: progress(total - left, total)
            )
    copy = Archive(archive.config, _connect(draft))
    copy.run("PRAGMA journal_mode = DELETE")  # one file, which can be read from a read-only disk
    copy.overlay_old_format()
    with copy.transaction():
        state = copy.state
        for value in (
            state.heartbeat,
            state.watched_boards,
            state.disk_shortage,
            state.bucket,
            state.cluster_index,
            state.cluster_error,
            state.cluster_unscrubbed,
        ):
            value.clear()  # these describe the original only
        state.backed_up_change.set(last_change)
    if (
        state.unscrubbed.get() or state.unscrubbed_index.get()
    ):  # the copy has the erased bytes too, and no later command would clear it
        scrub(copy, rebuild=True)
    return copy


def _copy_media(copy: Archive, source: MediaStore, target: Folder, result: Backup, progress: Progress) -> None:
    result.files, result.lacking = 0, []
    for blob, outcome in map_blobs(copy, partial(_copy_file, source, target), progress):
        if outcome == "lacking":
            result.lacking.append(blob)
            continue
        result.files += 1
        if outcome == "copied":
            result.copied += 1
            result.copied_size += blob.size


def _copy_file(source: MediaStore, target: Folder, blob: Blob) -> Literal["present", "copied", "lacking"]:
    with suppress(FileNotFoundError):
        if (target.root / blob.path).stat().st_size == blob.size:
            return "present"
    if (data := read_intact(source, blob.path, blob.sha256)) is None:
        return "lacking"
    target.put(blob.path, data)
    return "copied"


def _replace_database(draft: Path, file: Path) -> None:
    with draft.open("rb") as written:
        os.fsync(written.fileno())
    for suffix in ("-wal", "-shm", "-journal"):  # SQLite would apply the old database's log to the new one
        file.with_name(file.name + suffix).unlink(missing_ok=True)
    draft.replace(file)


def _drop_unwanted(copy: Archive, target: Folder) -> int:
    """Delete the files that `remove` erased. One that the archive lost to damage is kept, as its last good copy."""
    unwanted = [path for path, sha256 in unrecorded_blobs(copy, target) if not is_in_use(copy, sha256)]
    for path in unwanted:
        target.delete(path)
    for part in target.parts():
        part.unlink()
    return len(unwanted)
