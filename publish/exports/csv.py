"""A row for each post, for spreadsheets."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from chancore import ThreadRecord
from chancore.printable import spreadsheet_text
from publish.exports.output import new_stream
from publish.exports.post_rows import post_rows
from publish.exports.provenance import Provenance
from storage.database import Archive

COLUMNS = (
    "message_id", "supplier", "board", "thread", "number", "time", "name", "trip", "capcode", "poster_id", "country",
    "subject", "text", "opens_thread", "deleted", "deleted_at", "ghost", "edits", "quotes", "file_names", "file_md5s",
    "file_sha256s", "uri", "thread_uri", "thread_subject", "thread_state", "labels", "mirrored_from", "tag",
    "canonical_url", "captured_at", "unheld_quotes",
)  # fmt: skip
MAX_CELL = 32_000  # UTF-16 units; Excel spills a cell of 32,768 into the rows below


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None, provenance: Provenance) -> None:
    with new_stream(output) as stream:
        write_csv(stream, records, (*COLUMNS, *provenance.marks))


def write_csv(stream: IO[bytes], records: Iterable[ThreadRecord], columns: Sequence[str] = COLUMNS) -> None:
    stream.write(codecs.BOM_UTF8)  # without it, Excel reads the file in the local code page
    writer = csv.writer(codecs.getwriter("utf-8")(stream))
    writer.writerow(columns)
    for record in records:
        writer.writerows(_cells(row, columns) for row in post_rows(record))


def _cells(row: dict[str, Any], columns: Sequence[str]) -> list[object]:
    for key in ("name", "md5", "sha256"):
        row[f"file_{key}s"] = [file[key] or "" for file in row["files"]]
    return [_cell(row[column]) for column in columns]


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "\n".join(value)
    if isinstance(value, str):
        return _as_text(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return value.isoformat(" ")[:19] if isinstance(value, datetime) else value


def _as_text(text: str) -> str:
    if len(text) > MAX_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        text = units[: 2 * MAX_CELL].decode("utf-16-le", "ignore") + "…"
    return spreadsheet_text(text)
