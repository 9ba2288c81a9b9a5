"""A row for each post, in Hive partitions by site, board and month."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from chancore import ThreadRecord
from config.hints import install_extra
from publish.exports.output import ExportError, new_folder
from publish.exports.post_rows import post_rows
from publish.exports.provenance import Provenance
from publish.pages import paths
from storage.database import Archive

try:
    import pyarrow as pa
    from pyarrow import parquet
except ImportError:
    raise ExportError(f"Parquet needs pyarrow: {install_extra('parquet')}") from None

BUFFERED_CHARACTERS = 24 * 1024**2
ROW_OVERHEAD = 2000  # what a row costs in memory besides its text, in characters
OPEN_FILES = 32
GROUPS_PER_FILE = 100  # a writer keeps every row group's statistics until its file is closed
PROVENANCE = "_provenance.json"  # readers skip a name that starts with an underscore

_EMPTY_PARTITION = "supplier=none/board=none/month=none"
_MAY_NOT_BE_TEXT = re.compile(r"-?[0-9]")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_.\x80-\U0010ffff-]")
_TEXT, _NUMBER, _FLAG, _TIME = pa.string(), pa.int64(), pa.bool_(), pa.timestamp("ms", "UTC")
_FILE = pa.struct({
    "name": _TEXT, "size": _NUMBER, "width": _NUMBER, "height": _NUMBER, "md5": _TEXT, "sha256": _TEXT,
    "stored": _FLAG, "spoiler": _FLAG, "deleted": _FLAG,
})  # fmt: skip
SCHEMA = pa.schema({
    "message_id": _TEXT, "thread": _NUMBER, "number": _NUMBER, "time": _TIME, "name": _TEXT, "trip": _TEXT,
    "capcode": _TEXT, "poster_id": _TEXT, "country": _TEXT, "subject": _TEXT, "text": _TEXT, "html": _TEXT,
    "opens_thread": _FLAG, "deleted": _FLAG, "deleted_at": _TIME, "ghost": _FLAG, "edits": _NUMBER,
    "quotes": pa.list_(_TEXT), "files": pa.list_(_FILE), "uri": _TEXT, "thread_uri": _TEXT, "thread_subject": _TEXT,
    "thread_state": _TEXT, "labels": pa.list_(_TEXT), "mirrored_from": _TEXT, "tag": _TEXT, "canonical_url": _TEXT,
    "captured_at": _TIME, "unheld_quotes": pa.list_(_TEXT),
})  # fmt: skip

Partition = tuple[str, str, int, int]  # supplier, board, year and month


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None, provenance: Provenance) -> None:
    with new_folder(output) as folder, closing(_Dataset(folder, provenance)) as dataset:
        for record in records:
            for row in post_rows(record):
                dataset.add(row)
        dataset.finish()


def _partition(key: str, value: str) -> str:
    """Only ASCII is escaped, since tools disagree on how to read other escapes."""
    name = f"{key}=" + _NOT_PLAIN.sub(lambda found: f"%{ord(found[0]):02X}", value)
    return name if len(name.encode()) <= paths.LONGEST_NAME else f"{key}={paths.digest(value)}"


class _Dataset:
    def __init__(self, folder: Path, provenance: Provenance) -> None:
        self._folder, self._provenance = folder, provenance
        self._schema = pa.schema([*SCHEMA, *((mark, _FLAG) for mark in provenance.marks)])
        self._rows: dict[Partition, list[dict[str, Any]]] = {}
        self._buffered = 0
        self._writers: dict[Partition, Any] = {}  # the least recently used first
        self._files: Counter[Partition] = Counter()
        self._groups: Counter[Partition] = Counter()

    def add(self, row: dict[str, Any]) -> None:
        self._rows.setdefault((row["supplier"], row["board"], row["time"].year, row["time"].month), []).append(row)
        self._buffered += ROW_OVERHEAD + 2 * len(row["html"] or row["text"] or "")
        if self._buffered > BUFFERED_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        while self._rows:
            partition, rows = self._rows.popitem()
            writer = self._writers[partition] = self._writers.pop(partition, None) or self._new_writer(partition)
            writer.write_table(pa.Table.from_pylist(rows, self._schema))
            self._groups[partition] += 1
            if self._groups[partition] % GROUPS_PER_FILE == 0:
                self._close_writer(partition)
        self._buffered = 0

    def _new_writer(self, partition: Partition) -> Any:
        if len(self._writers) >= OPEN_FILES:
            self._close_writer(next(iter(self._writers)))
        supplier, board, year, month = partition
        folder = (
            self._folder / _partition("supplier", supplier) / _partition("board", board) / f"month={year}-{month:02}"
        )
        folder.mkdir(parents=True, exist_ok=True)
        self._files[partition] += 1
        return self._open(folder / f"part-{self._files[partition]:05}.parquet")

    def _open(self, path: Path) -> Any:
        return parquet.ParquetWriter(path, self._schema, compression="zstd")

    def _close_writer(self, partition: Partition) -> None:
        with self._writers.pop(partition) as writer:
            writer.add_key_value_metadata({"chanvault": orjson.dumps(self._provenance.as_json())})

    def finish(self) -> None:
        self.flush()
        for partition in list(self._writers):
            self._close_writer(partition)
        # Readers take the type of a partition's column from the folders' names, and the other types from a file.
        suppliers, boards = ({str(partition[index]) for partition in self._files} for index in (0, 1))
        if any(all(map(_MAY_NOT_BE_TEXT.match, names)) for names in (suppliers, boards)):
            (self._folder / _EMPTY_PARTITION).mkdir(parents=True)
            self._open(self._folder / _EMPTY_PARTITION / "empty.parquet").close()
        (self._folder / PROVENANCE).write_bytes(orjson.dumps(self._provenance.as_json(), option=orjson.OPT_INDENT_2))

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()
