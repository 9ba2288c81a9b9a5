"""Outputs that appear whole or not at all."""

from __future__ import annotations

import bz2
import glob
import gzip
import lzma
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from storage.errors import ArchiveError

_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=3),
}


class ExportError(ArchiveError):
    """The export can't be written as asked. The message says why, and what to do."""


def _temporary_path(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name[:50]}."
    for left in path.parent.glob(f"{glob.escape(prefix)}*.part"):  # by a killed export, perhaps before a takedown
        if (process := left.stem.removeprefix(prefix)).isdecimal() and not _is_another_export(int(process)):
            shutil.rmtree(left) if left.is_dir() else left.unlink(missing_ok=True)
    return path.with_name(f"{prefix}{os.getpid()}.part")


def _is_another_export(process: int) -> bool:
    if process == os.getpid():  # in a container, each run gets the id of the one before
        return False
    try:
        os.kill(process, 0)
    except (PermissionError, OverflowError):
        return True
    except ProcessLookupError:
        return False
    return True


@contextmanager
def new_stream(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that is compressed if its name says so."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.suffix.lower() in (".zst", ".zip", ".7z"):
        raise ExportError(f"cannot write {path.suffix} files: use {', '.join(_COMPRESSORS)}, or pipe to a compressor")
    with new_file(path) as file:
        if compressor := _COMPRESSORS.get(path.suffix.lower()):
            with compressor(file) as compressed:
                yield compressed
        else:
            yield file


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file, which replaces `path` on success."""
    if path.is_dir():
        raise ExportError(f"{path} is a folder, and this format is one file: give --output a file's name")
    if path.exists() and not path.is_file():  # a pipe or a device, which a rename would destroy
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    part = _temporary_path(path)
    try:
        with part.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path | None) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` on success. `path` must be new or empty."""
    if path is None:
        raise ExportError("this format is a folder: name it with --output")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ExportError(f"{path} exists and was left as it is: give --output a new or empty folder")
    path = path.resolve()
    part = _temporary_path(path)
    part.mkdir()
    try:
        yield part
        part.replace(path)
    finally:
        shutil.rmtree(part, ignore_errors=True)
