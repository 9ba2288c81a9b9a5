"""Writes a selection of threads or posts out in one of the export formats."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from chancore import ThreadRecord
from chancore.names import Name
from chanvault.errors import BadUsage, Failure
from chanvault.operations.pseudonym_keys import pseudonym_key
from chanvault.operations.selection import select
from config.exports import FOLDERS, ExportOptions
from publish.exports.provenance import Provenance
from publish.exports.pseudonyms import Pseudonyms
from storage.database import DATABASE, Archive
from storage.read import Selected, not_held


class Exported(NamedTuple):
    threads: int
    posts: int | None  # None for a folder that is brought up to date
    made_key: bool
    missing: list[Name]  # the targets that the archive holds nothing of
    added_files: Counter[str] | None = None  # for the format `files`: "full" files, and "thumb" stand-ins


def export(archive: Archive, options: ExportOptions, progress: Callable[[int, int], None]) -> Exported:
    """Without an output, a format that is one file goes to standard output. Fails if no target at all is held."""
    format, output = options.chosen_format, options.output
    if output:
        _check_outside(archive, output)
    elif format in FOLDERS:
        raise BadUsage(f"{format} is a folder of files: name it with --output")
    if problem := options.misplaced_option():
        raise BadUsage(f"--{problem}")
    selection = select(archive.config, archive, **options.selection_arguments())
    missing = not_held(archive, selection)
    if missing and len(missing) == len(selection.targets):
        raise nothing_held(missing)
    selected = Selected(archive, selection)
    total, done, posts = selected.count_threads(), count(1), 0
    key, made_key = pseudonym_key(options.key_file, output) if options.pseudonymise else (None, False)
    pseudonyms = Pseudonyms(archive, key, with_html=format in ("jsonl", "parquet")) if key else None

    def records() -> Iterator[ThreadRecord]:
        nonlocal posts
        for record in selected.records():
            posts += sum(not post.get("removed") for post in record["posts"])
            yield pseudonyms.apply(record) if pseudonyms else record
            progress(next(done), total)

    added = None
    if format == "html" and output:
        from publish.exports.html import export_site

        export_site(archive, selection, output, lambda _: progress(next(done), total), options.full)
    elif format == "files" and output:
        from publish.exports.files import export_files

        added = export_files(
            archive, selection, output, lambda _: progress(next(done), total), options.name, options.link
        )
    elif format in ("csv", "parquet", "dataset"):
        provenance = Provenance(selected, options.pseudonymise)
        write = importlib.import_module(f"publish.exports.{format}").export
        write(archive, provenance.noting_suppliers(records()), output, provenance)
    else:
        importlib.import_module(f"publish.exports.{format}").export(archive, records(), output)
    return Exported(total, None if format in ("html", "files") else posts, made_key, missing, added)


def nothing_held(names: list[Name]) -> Failure:
    return Failure(f"the archive holds nothing of {', '.join(map(str, names))}; `chanvault status` lists its boards")


def _check_outside(archive: Archive, output: Path) -> None:
    folder, path = archive.folder.resolve(), output.resolve()
    if path == folder or (path.is_relative_to(folder) and path.relative_to(folder).parts[0].startswith(DATABASE)):
        raise BadUsage(f"{output} is the archive itself: give --output another path")
