"""Recognises what a path holds: a file by its content, whatever its name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from crawler.importers import asagi, asagi_csv, records
from crawler.importers.base import Options, ReportFault, Source, Unreadable
from crawler.importers.streams import COMPRESSED_SUFFIX, Text, open_text
from storage.asagi import SIDE_TABLES, AsagiReader

_SQLITE = b"SQLite format 3\0"
_DUMP = re.compile(rf"(?!\.).*\.(db|sqlite3?|(jsonl|ndjson|csv|tsv)({COMPRESSED_SUFFIX})?)", re.IGNORECASE)
_RECORD = re.compile(r'"uri"\s*:\s*"chan:')
_SAVED_THREAD = re.compile(r'"(no|threadId|postId|num)"\s*:')
_OTHER_TEXT = {
    "is a web page, not data: save the thread's JSON instead": re.compile(r"\A\s*<"),
    "is an SQL script: load it into a database, and dump each board's table as CSV": re.compile(
        r"^(CREATE TABLE|INSERT INTO) ", re.MULTILINE
    ),
    "is a packed database or folder: unpack it, and import what comes out": re.compile(
        r"\A(SQLite format 3\0|.{257}ustar)", re.DOTALL
    ),
    "is a CSV export, which leaves much out: export as jsonl, and import that": re.compile(r"\Amessage_id\W"),
}
_FORMATS = "chanvault's JSONL, an Asagi database, a CSV with num, thread_num and timestamp columns, or a thread's JSON"


def sources(path: Path, options: Options, report_fault: ReportFault) -> Iterator[Source]:
    """Each source is open until the next one is asked for."""
    if path.is_dir():
        yield from _folder(path, options, report_fault)
    elif _is_database(path):
        with closing(AsagiReader.open(path)) as database:
            yield asagi.database_source(path, database, options)
    else:
        with open_text(path, options.encoding) as text:
            yield _text_source(text, options, report_fault)


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _folder(folder: Path, options: Options, report_fault: ReportFault) -> Iterator[Source]:
    from crawler.importers import saved_threads  # the spiders bring in Scrapy, which no other format needs

    dumps = [path for path in sorted(folder.iterdir()) if _DUMP.fullmatch(path.name) and path.is_file()]
    dumps = [path for path in dumps if not asagi_csv.table_name(path).endswith(SIDE_TABLES)]
    threads = saved_threads.source(folder, options)
    if not dumps and not threads.total:
        raise Unreadable(f"{folder} holds nothing to import: expected {_FORMATS}")
    for path in dumps:
        try:
            yield from sources(path, options, report_fault)
        except Unreadable as error:
            if len(dumps) == 1 and not threads.total:
                raise
            report_fault(str(path), str(error).removeprefix(f"{path} "))
    yield threads


def _text_source(text: Text, options: Options, report_fault: ReportFault) -> Source:
    head = text.head
    is_json = head.lstrip().startswith(("{", "["))
    if is_json and not _RECORD.search(head) and _SAVED_THREAD.search(head) and text.size:
        from crawler.importers import saved_threads

        return saved_threads.source(text.path, options)
    if is_json or not head.strip():
        return records.source(text, options)
    if layout := asagi_csv.post_layout(text):
        return asagi_csv.source(text, layout, options, report_fault)
    if _RECORD.search(head):
        return records.source(text, options)
    kind = next((kind for kind, pattern in _OTHER_TEXT.items() if pattern.search(head)), None)
    raise Unreadable(f"{text.path} {kind or f'is in no format that chanvault imports: expected {_FORMATS}'}")
