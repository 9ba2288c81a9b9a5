"""Tar and zip files, here called packs. Their dumps are read in place, and all else is unpacked to a scratch folder."""

from __future__ import annotations

import os
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self, cast

from crawler.importers.base import Options, Unreadable
from crawler.importers.streams import Bytes, Input, ReadError, guarded, open_bytes

_PIECE = 1024**2


class Pack(NamedTuple):
    folder: Path  # holds what was unpacked
    members: list[Input]  # those that were left in place


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    same_as: str | None = None  # the earlier member that it is a hard link to


def is_pack(source: Bytes) -> bool:
    return _is_zip(source) or source.start[257:263] in (b"ustar\0", b"ustar ")


def _is_zip(source: Bytes) -> bool:
    return source.start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def scratch_path(path: Path, options: Options) -> Path:
    """The same path below the scratch folder, so that its folders still name the site and the board."""
    absolute = Path(os.path.normpath(path.absolute()))
    return absolute if absolute.is_relative_to(options.scratch) else options.scratch.joinpath(*absolute.parts[1:])


def as_file(source: Bytes, options: Options) -> Path:
    """The input itself if it is a plain file, or else a decompressed copy, for readers that must seek."""
    input = source.input
    if input.size is not None and not input.pack and not source.is_compressed:
        return input.path
    copy = scratch_path(input.path.with_name(f".{input.path.name}"), options)
    _write(source.data, copy)
    return copy


def open_pack(source: Bytes, stays: Callable[[Path], bool], options: Options, stack: ExitStack) -> Pack:
    """The members for which `stays` is true are not unpacked. They can be read until `stack` is closed."""
    path, tally = source.input.path, options.tally
    if source.input.pack:
        raise Unreadable(f"{path} is a pack inside a pack: unpack the outer one, and import what comes out")
    if source.input.size is None or _is_zip(source):
        source = stack.enter_context(open_bytes(Input.of(as_file(source, options))))
    pack = Pack(scratch_path(path, options), [])
    pack.folder.mkdir(parents=True, exist_ok=True)
    try:
        for member in _zip_members(source, stack) if _is_zip(source) else _tar_members(source):
            tally.progress(source.position, source.input.size, "Unpacking")
            if not (target := _target(pack.folder, member.name)):
                tally.skip(f"{path}, {member.name[:200]!r}", "its name is no path inside the pack")
            elif stays(target) and not member.same_as:
                pack.members.append(Input(target, member.size, partial(guarded, member.open), path))
            else:
                _unpack(member, target, pack.folder, options)
    except ReadError as error:
        if not pack.members and not any(pack.folder.iterdir()):
            raise
        tally.skip(f"the end of {path}", f"the file {error}")
    return pack


class _CheckedHeader(tarfile.TarInfo):
    """`tarfile` takes a header that is damaged or cut off for the end of the file, and says nothing."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        if len(buf) < tarfile.BLOCKSIZE:
            raise EOFError
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if any(buf):  # the true end is a block of zeros
                raise tarfile.ReadError(f"a header is damaged: {error}") from None
            raise


def _tar_members(source: Bytes) -> Iterator[_Member]:
    tar = guarded(lambda: tarfile.TarFile(fileobj=source.data, tarinfo=_CheckedHeader))
    while info := guarded(tar.next):
        tar.members.clear()  # type: ignore[attr-defined]  # it would keep millions of them
        if info.isreg() or info.islnk():
            opener = cast(Callable[[], IO[bytes]], partial(tar.extractfile, info))
            yield _Member(info.name, info.size, opener, info.linkname if info.islnk() else None)
    while guarded(source.data.read, _PIECE):  # a compressor checks its data only when it reaches the end
        pass


def _zip_members(source: Bytes, stack: ExitStack) -> Iterator[_Member]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(source.data))
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ReadError(f"is a zip file that is cut off or damaged ({error})") from None
    for info in archive.infolist():
        if not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16):
            yield _Member(info.filename.replace("\\", "/"), info.file_size, partial(archive.open, info))


def _target(folder: Path, name: str) -> Path | None:
    parts = PurePosixPath(name.lstrip("/")).parts
    return folder.joinpath(*parts) if parts and all(part != ".." and "\0" not in part for part in parts) else None


def _unpack(member: _Member, target: Path, folder: Path, options: Options) -> None:
    if member.size > (free := shutil.disk_usage(folder).free):
        raise Unreadable(
            f"{target} has {member.size:,} bytes, and the temporary folder has room for {free:,}: set TMPDIR to a "
            "larger one, or unpack it yourself"
        )
    try:
        if member.same_as and (first := _target(folder, member.same_as)):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.hardlink_to(first)
        else:
            with guarded(member.open) as file:
                _write(file, target)
    except ReadError as error:
        target.unlink(missing_ok=True)
        options.tally.skip(target, f"the file {error}")
    except OSError as error:
        options.tally.skip(target, f"it cannot be unpacked ({error.strerror})")


def _write(file: IO[bytes], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as copy:
        copy.writelines(iter(partial(guarded, file.read, _PIECE), b""))
