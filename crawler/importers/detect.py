"""Recognises what a path holds: a file by its content, whatever its name."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from chancore import ENGINES
from crawler.importers import asagi, records
from crawler.importers.asagi_dumps import READ_SIDE_TABLES, Dump
from crawler.importers.base import Options, Source, Unreadable
from crawler.importers.names import stem
from crawler.importers.packs import as_file, is_pack, open_pack
from crawler.importers.streams import COMPRESSED_SUFFIX, Input, Text, open_bytes
from storage.asagi import SIDE_TABLES, AsagiReader, Staging

_SQLITE = b"SQLite format 3\0"
_7Z_AND_RAR = (b"7z\xbc\xaf", b"Rar!\x1a\x07")
_PACK_SUFFIX = rf"\.(?:tar(?:{COMPRESSED_SUFFIX})?|tgz|zip)"
_PACK = re.compile(rf"(?!\.).*{_PACK_SUFFIX}", re.IGNORECASE)
_DUMP = re.compile(rf"(?!\.).*\.(db|sqlite3?|jsonl|ndjson|csv|tsv|sql)({COMPRESSED_SUFFIX}|{_PACK_SUFFIX})?", re.I)
# Inside a JSON string a quotation mark is escaped, so nothing that a poster typed can match these.
_RECORD = re.compile(r'"uri"\s*:\s*"chan:')
_THREAD = re.compile(r'"(no|threadId|postId|num|ThreadId|file_hex)"\s*:')
_FOOLFUUKA_POST = re.compile(r'"(thread_num|exception)"\s*:')
_NO_FOOLFUUKA_POST = re.compile(r'\A\s*\{\s*"[0-9]+"\s*:|"(subcategory|ThreadId)"\s*:')
_OTHER_SQL = {
    "is a dump of SQLite: load it with `sqlite3 new.db < FILE`, and import new.db": re.compile(
        r"(/\*.*\*/\s*)?(PRAGMA foreign_keys|BEGIN TRANSACTION;)"
    ),
    "is a dump of PostgreSQL: copy each board's table to a CSV file, and import those": re.compile(
        r"--\s+-- PostgreSQL database"
    ),
}
_OTHER_TEXT = {
    "is a web page, but not a thread of vichan or Tinyboard: save the thread's JSON instead": re.compile(r"\s*<"),
    "is a CSV export, which leaves much out: export as jsonl, and import that": re.compile(r"message_id\W"),
}
FORMATS = (
    "chanvault's JSONL, an Asagi database, its SQL dump, a CSV with num, thread_num and timestamp columns, "
    "the JSON of threads or posts, or a thread's page from vichan or Tinyboard"
)


def sources(path: Path, options: Options) -> Iterator[Source]:
    """Each source is open until the next one is asked for."""
    if not path.is_dir():
        yield from _input(Input.of(path), (), options)
        return
    files = [file for file in sorted(path.iterdir()) if file.is_file()]
    for file in files:
        if _PACK.fullmatch(file.name) and not _is_dump(file):
            options.tally.note(f"Passed over {file}: to import a tar or zip file, name it.")
    yield from _folder(path, [Input.of(file) for file in files if _is_dump(file)], options)


def _is_dump(path: Path) -> bool:
    return bool(_DUMP.fullmatch(path.name))


def _folder(folder: Path, dumps: Sequence[Input], options: Options) -> Iterator[Source]:
    from crawler.importers import saved_threads  # the spiders bring in Scrapy, which most formats do not need

    boards = [dump for dump in dumps if not stem(dump.path).endswith(SIDE_TABLES)]
    threads = saved_threads.folder_source(folder, options)
    if not dumps and not threads.total:
        raise Unreadable(
            f"{folder} holds nothing to import: expected {FORMATS}. "
            "Pictures come in only with their posts: import those, and name the pictures' folder with --media"
        )
    for dump in boards or dumps[:1]:
        try:
            yield from _input(dump, dumps, options)
        except Unreadable as error:
            if len(boards) <= 1 and not threads.total:
                raise
            options.tally.skip(dump.path, str(error).removeprefix(str(dump.path)).lstrip(": "))
    yield threads


def _input(input: Input, others: Sequence[Input], options: Options) -> Iterator[Source]:
    """`others` are the dumps that came with it."""
    with ExitStack() as stack:
        source = stack.enter_context(open_bytes(input))
        if source.start.startswith(_7Z_AND_RAR):
            raise Unreadable(f"{input.path} is a 7z or RAR file: unpack it, and import what comes out")
        if source.start.startswith(_SQLITE):
            database = stack.enter_context(closing(AsagiReader.open(as_file(source, options))))
            yield asagi.database_source(input, database, options)
        elif is_pack(source):
            folder, dumps = open_pack(source, _is_dump, options, stack)
            yield from _folder(folder, dumps or _only_file(folder, input.path), options)
        else:
            yield _text_source(Text(source, options.encoding), others, options, stack)


def _only_file(folder: Path, pack: Path) -> list[Input]:
    """A pack's one file is read whatever its name. It is moved aside, so that it isn't found again as a thread."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    if not (file := next(files, None)) or next(files, None):
        return []
    aside = Input.of(file.rename(file.with_name(f".{file.name}")))
    return [aside._replace(path=file, pack=pack)]


def _staging(options: Options, stack: ExitStack) -> Staging:
    return stack.enter_context(closing(Staging(options.scratch / "rows.db")))


def _text_source(text: Text, others: Sequence[Input], options: Options, stack: ExitStack) -> Source:
    head = text.head
    if head.lstrip().startswith(("{", "[")) or not head.strip():
        return _json_source(text, options, stack)
    if head.lstrip().startswith("<"):
        from crawler.importers import saved_pages, saved_threads

        if saved_pages.shows_threads(head):
            return saved_threads.file_source(text, options)
    _refuse(text, _OTHER_SQL)
    dump = Dump(text, _staging(options, stack), options)
    if dump.read(text):
        for suffix in READ_SIDE_TABLES:
            if side := _side_table(text, suffix, others, options, stack):
                with open_bytes(side) as source:
                    dump.read_side_table(Text(source, options.encoding), suffix)
        return dump.source()
    if _RECORD.search(head):
        return records.source(text, options)
    _refuse(text, _OTHER_TEXT)
    raise Unreadable(f"{text.path} is in no format that chanvault imports: expected {FORMATS}")


def _refuse(text: Text, kinds: dict[str, re.Pattern[str]]) -> None:
    for kind, pattern in kinds.items():
        if pattern.match(text.head):
            raise Unreadable(f"{text.path} {kind}")


def _json_source(text: Text, options: Options, stack: ExitStack) -> Source:
    site = options.registry.get(options.supplier or "")
    is_from_plugin = site and site.engine not in ENGINES  # whose keys are not known here
    if _RECORD.search(text.head) or not (_THREAD.search(text.head) or is_from_plugin):
        return records.source(text, options)
    from crawler.importers import foolfuuka_posts, saved_threads

    if _FOOLFUUKA_POST.search(text.head) and not _NO_FOOLFUUKA_POST.search(text.head):
        return foolfuuka_posts.source(text, _staging(options, stack), options)
    return saved_threads.file_source(text, options)


def _side_table(text: Text, suffix: str, others: Sequence[Input], options: Options, stack: ExitStack) -> Input | None:
    """The dump of a side table, from the same pack or from the same folder."""
    name = stem(text.path) + suffix
    beside = (text.pack or text.path).parent.glob(f"{glob.escape(name)}.*")
    in_pack = (other for other in others if other.path.parent == text.path.parent and stem(other.path) == name)
    if (side := next(in_pack, None)) and side.pack:
        return side
    if not (path := min(beside, key=lambda path: (not _is_dump(path), path), default=None)):
        return None
    side = Input.of(path)
    if not is_pack(source := stack.enter_context(open_bytes(side))):
        return side
    return next(iter(open_pack(source, lambda member: stem(member) == name, options, stack).members), side)
