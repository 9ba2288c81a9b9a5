"""An export's files in one zip file."""

from __future__ import annotations

import pickle
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from pathvalidate import sanitize_filename

from publish.exports.folder import BlobCopy
from storage.exports import Manifest
from storage.media import MediaStore, prefetch

_FIRST_DATE, _LAST_DATE = 315_532_800, 4_354_732_800  # 1980 and 2107, between which a zip file's dates must lie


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


class ExportZip:
    def __init__(self, file: IO[bytes], name: str) -> None:
        """All goes into one folder, named after the zip file. What has no date of its own gets the present one."""
        self.manifest = Manifest()
        self._folder, self._now = sanitize_filename(Path(name).stem.strip(". ")) or "export", int(time.time())
        self._directory, self._zip = _Directory(), ZipFile(file, "w")
        self._zip.filelist = cast(list[ZipInfo], self._directory)

    def exists(self, path: str) -> bool:
        return self.manifest.digest(path) is not None

    def put_texts(self, texts: Mapping[str, bytes]) -> None:
        for path, data in texts.items():
            self._add(path, [data], ZIP_DEFLATED)

    def put_blobs(self, store: MediaStore, copies: Iterable[BlobCopy]) -> list[BlobCopy]:
        lost = []
        for copy in copies:
            try:
                self._add(copy.path, prefetch(store.read(copy.blob)), ZIP_STORED, copy.time)
            except FileNotFoundError:
                lost.append(copy)
        return lost

    def _add(self, path: str, pieces: Iterable[bytes], compression: int, date: int | None = None) -> None:
        if self.exists(path):
            return
        self.manifest.record(path, b"")
        entry = ZipInfo(
            f"{self._folder}/{path}",
            time.gmtime(min(max(date or self._now, _FIRST_DATE), _LAST_DATE))[:6],
        )
        entry.compress_type, entry.external_attr = compression, (stat.S_IFREG | 0o644) << 16
        with self._zip.open(entry, "w", force_zip64=compression == ZIP_STORED) as member:
            member.writelines(pieces)
        self._zip.NameToInfo.clear()

    def close(self) -> None:
        self._zip.close()
        self._directory.file.close()
        self.manifest.close()
