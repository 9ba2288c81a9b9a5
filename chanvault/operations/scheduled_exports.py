"""Runs the config's [[export]] tables. Run as a module, it does one export for the daemon."""

from __future__ import annotations

import hashlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from chanvault.errors import Failure
from chanvault.operations.export import Exported, export, nothing_held
from chanvault.operations.pseudonym_keys import check_key_outside
from config import Config, ConfigError
from config.exports import FOLDERS
from config.scheduled_exports import UPDATED_IN_PLACE, Export
from crawler.logs import set_up_logging
from storage.database import Archive
from storage.errors import ArchiveError, DatabaseError

_output_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)  # several exports may share a folder


def run_here(config: Config, scheduled: Export) -> list[str]:
    """Run the export in this process, and return what went wrong."""
    began = time.time()
    return _record(config, scheduled, _attempt(config, scheduled), began)


def run_apart(config: Config, scheduled: Export) -> list[str]:
    """Run the export in a process of its own, so that it takes neither time nor memory from capture."""
    command = [sys.executable, "-P", "-m", __name__]
    with (
        _output_locks[scheduled.output],
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child,
    ):
        began = time.time()
        assert child.stdin and child.stdout
        pickle.dump((config, scheduled), child.stdin)
        child.stdin.flush()
        error = child.stdout.read().decode(errors="replace")
        if child.wait() and not error:
            error = f"it ended with status {child.returncode}: see the log"
    return _record(config, scheduled, error or None, began)


def _record(config: Config, scheduled: Export, error: str | None, began: float) -> list[str]:
    with Archive.write(config) as archive, archive.transaction():
        archive.state.export_error(scheduled.key).set(error)
        archive.state.last_run(scheduled.key).set(began)
    return [f"export to {scheduled.output}: {error}"] if error else []


def _attempt(config: Config, scheduled: Export) -> str | None:
    options = replace(scheduled, output=scheduled.output_at(time.time()))
    is_new_folder = options.chosen_format in FOLDERS and options.chosen_format not in UPDATED_IN_PLACE
    try:
        exported = _replace_folder(config, options) if is_new_folder else _export(config, options)
    except (Failure, ConfigError, ArchiveError, DatabaseError, OSError) as error:
        return str(error)
    return str(nothing_held(exported.missing)) if exported.missing else None


def _export(config: Config, options: Export) -> Exported:
    with Archive.read(config) as archive:
        return export(archive, options, lambda done, total: None)


def _replace_folder(config: Config, options: Export) -> Exported:
    """For a format that needs an empty folder. The last run's is replaced, provided that nobody has changed it."""
    folder = options.output.resolve()
    check_key_outside(options.key_file, folder)
    new, old = (folder.with_name(f".{folder.name}.{word}") for word in ("new", "old"))
    with Archive.write(config) as archive:
        written = archive.state.exported_folder(str(folder))
        _check_unchanged(folder, written.get())
        for left_by_a_kill in (new, old):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        exported = _export(config, replace(options, output=new))
        try:
            found = _check_unchanged(folder, written.get())  # again, since an export can take hours
        except Failure:
            shutil.rmtree(new)  # no takedown would reach it
            raise
        written.set(f"{found} {_listing(new)}")  # both, since a kill may come before the renames or after
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)
    return exported


def _check_unchanged(folder: Path, written: str | None) -> str:
    """Return the folder's listing, provided that it is empty or one of those that were written."""
    if (found := _listing(folder)) and found not in (written or "").split():
        raise Failure(f"{folder} holds files that this export did not write, and was left as it is: move it away")
    return found


def _listing(folder: Path) -> str:
    """A digest of the names, sizes and times of all the files, or '' if there are none."""
    files = [folder] if folder.is_file() else sorted(path for path in folder.rglob("*") if path.is_file())
    facts = [(str(file.relative_to(folder)), (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest() if facts else ""


def _end_with_the_daemon() -> None:
    """The pipe closes when the daemon ends, even by SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    with suppress(OSError):  # the systemd unit forbids it
        os.nice(5)
    set_up_logging()
    config, scheduled = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a half-written output is cleared away
    threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    sys.stdout.buffer.write((_attempt(config, scheduled) or "").encode(errors="replace"))


if __name__ == "__main__":
    _main()
