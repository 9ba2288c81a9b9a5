"""Writes a dataset's tables and `datapackage.json`."""

from __future__ import annotations

import csv
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from chancore import ThreadRecord
from publish.exports.dataset import fields
from publish.exports.dataset.readme import readme
from publish.exports.output import new_folder
from publish.exports.post_rows import post_rows, quoted_name
from publish.exports.provenance import Provenance
from storage.database import Archive
from storage.read import HOUR
from storage.stats import count_given

# Stated in full, since a reader that guesses the dialect can be misled by what posters typed.
_DIALECT = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False}


class _Table:
    def __init__(self, path: Path, columns: Sequence[fields.Field], description: str) -> None:
        self._path, self._columns, self._description = path, columns, description
        self.rows = 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._path.open("w", encoding="utf-8", newline="") as file:
            self._writer = csv.writer(file)
            self._writer.writerow(column.name for column in self._columns)
            yield

    def add(self, row: dict[str, Any]) -> None:
        self._writer.writerow([_cell(row[column.name]) for column in self._columns])
        self.rows += 1

    def resource(self) -> dict[str, Any]:
        with self._path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        return {
            "name": self._path.stem,
            "path": self._path.name,
            "description": self._description,
            "profile": "tabular-data-resource",
            "format": "csv",
            "mediatype": "text/csv",
            "encoding": "utf-8",
            "dialect": _DIALECT,
            "hash": f"sha256:{digest}",
            "bytes": self._path.stat().st_size,
            "rows": self.rows,
            "schema": {"fields": [column._asdict() for column in self._columns]},
        }


def _cell(value: object) -> object:
    if value is None or type(value) is str:
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return value.isoformat()[:19] + "Z"
    return orjson.dumps(value).decode() if isinstance(value, list) else value


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None, provenance: Provenance) -> None:
    with new_folder(output) as folder:
        columns = (*fields.POSTS, *(fields.MARKS[mark] for mark in provenance.marks))
        posts = _Table(folder / "posts.csv", columns, "A row for each post.")
        quotes = _Table(folder / "quotes.csv", fields.QUOTES, "A row for each quote in those posts.")
        coverage = _Table(folder / "coverage.csv", fields.COVERAGE, "A row for each board and day.")
        by_hour: dict[str, Counter[int]] = defaultdict(Counter)
        with posts.writing(), quotes.writing():
            for row in (row for record in records for row in post_rows(record)):
                posts.add(row | {f"file_{key}s": [f[key] for f in row["files"]] for key in ("name", "md5", "sha256")})
                for quote in row["references"]:
                    target = quote["message_id"] or quoted_name(row["supplier"], quote)
                    held = quote["message_id"] is not None
                    quotes.add(
                        quote | {"source": row["message_id"], "target": target, "held": held, "time": row["time"]}
                    )
                first_board = row["message_id"].split("/")[1]
                by_hour[f"{row['supplier']}/{first_board}"][int(row["time"].timestamp()) // HOUR] += 1
        days = list(count_given(archive, by_hour, "day"))
        with coverage.writing():
            for day in days:
                coverage.add(day._asdict())
        facts = provenance.as_json()
        package = {
            "profile": "tabular-data-package",
            "name": "imageboard-posts",
            "title": f"Posts from {', '.join(sorted(by_hour)) or 'no board'}",
            "created": facts["created"],
            "sources": [_source(supplier) for supplier in facts["suppliers"]],
            "chanvault": facts,
            "resources": [table.resource() for table in (posts, quotes, coverage)],
        }
        (folder / "datapackage.json").write_bytes(
            orjson.dumps(package, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
        )
        (folder / "README.md").write_text(readme(package, days, archive.config), "utf-8")


def _source(supplier: dict[str, str]) -> dict[str, str]:
    return {"title": supplier.get("name") or supplier["id"]} | (
        {"path": supplier["url"]} if supplier.get("url") else {}
    )
