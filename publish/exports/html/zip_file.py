"""A site in one zip file."""

from __future__ import annotations

import pickle
import stat
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from storage.exports import Manifest
from storage.media import MediaStore, prefetch


class _Directory:
    """Stands in for `ZipFile.filelist`, which would hold an entry in memory for each post."""

    def __init__(self) -> None:
        self.file, self._length = TemporaryFile(), 0  # noqa: SIM115  # closed with the zip file

    def append(self, entry: ZipInfo) -> None:
        pickle.dump(entry, self.file)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[ZipInfo]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self._length))


class SiteZip:
    def __init__(self, file: IO[bytes]) -> None:
        self.manifest = Manifest()
        self._directory, self._zip = _Directory(), ZipFile(file, "w")
        self._zip.filelist = cast(list[ZipInfo], self._directory)

    def write(self, path: str, data: bytes) -> None:
        self._add(path, [data], ZIP_DEFLATED)

    def add_media(self, path: str, store: MediaStore, blob: str) -> None:
        self._add(path, prefetch(store.read(blob)), ZIP_STORED)

    def _add(self, path: str, pieces: Iterable[bytes], compression: int) -> None:
        entry = ZipInfo(path)
        entry.compress_type, entry.external_attr = compression, (stat.S_IFREG | 0o644) << 16
        with self._zip.open(entry, "w", force_zip64=compression == ZIP_STORED) as member:
            member.writelines(pieces)
        self._zip.NameToInfo.clear()

    def close(self) -> None:
        self._zip.close()
        self._directory.file.close()
        self.manifest.close()
