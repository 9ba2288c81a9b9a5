"""One thread record a line: the format that loses nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from chancore import ThreadRecord
from chancore.limits import MAX_RECORD_SIZE
from publish.exports.output import new_stream
from storage.database import Archive
from storage.read import with_digests

# JSON allows these in a string, but some readers end a line at them.
_LINE_BREAKS = {character.encode(): f"\\u{ord(character):04x}".encode() for character in "\x85\u2028\u2029"}


def line(record: ThreadRecord) -> bytes:
    data = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    for raw, escaped in _LINE_BREAKS.items():
        if raw[-1] in data:  # looking for one byte is far quicker
            data = data.replace(raw, escaped)
    return data


def _lines(record: ThreadRecord) -> Iterator[bytes]:
    """One line, unless that is too long to import. Then each line has the thread, its first post and some others."""
    opener, replies = record["posts"][:1], record["posts"][1:]
    if len(data := line(record)) < MAX_RECORD_SIZE or len(replies) < 2:
        yield data
        return
    del data
    for half in (replies[: len(replies) // 2], replies[len(replies) // 2 :]):
        yield from _lines({**record, "posts": opener + half})


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None) -> None:
    with new_stream(output) as stream:
        stream.writelines(data for record in records for data in _lines(with_digests(archive, record)))
