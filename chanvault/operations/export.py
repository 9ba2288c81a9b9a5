"""Writes a selection of threads out in one of the export formats."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from chancore import ThreadRecord
from chancore.names import Name
from chanvault.errors import BadUsage, Failure
from chanvault.operations.selection import select
from config.exports import FOLDERS, ExportOptions
from storage.database import DATABASE, Archive
from storage.read import count_selected, not_held, selected_records


class Exported(NamedTuple):
    threads: int
    missing: list[Name]  # the targets that the archive holds nothing of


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
    total, done = count_selected(archive, selection), count(1)

    def records() -> Iterator[ThreadRecord]:
        for record in selected_records(archive, selection):
            yield record
            progress(next(done), total)

    if format == "html" and output:
        from publish.exports.html import export_site

        export_site(archive, selection, output, lambda _: progress(next(done), total), options.full)
    elif format == "files" and output:
        from publish.exports.files import export_files

        export_files(archive, selection, output, lambda _: progress(next(done), total), options.name, options.link)
    else:
        importlib.import_module(f"publish.exports.{format}").export(archive, records(), output)
    return Exported(total, missing)


def nothing_held(names: list[Name]) -> Failure:
    return Failure(f"the archive holds nothing of {', '.join(map(str, names))}; `chanvault status` lists its boards")


def _check_outside(archive: Archive, output: Path) -> None:
    folder, path = archive.folder.resolve(), output.resolve()
    if path == folder or (path.is_relative_to(folder) and path.relative_to(folder).parts[0].startswith(DATABASE)):
        raise BadUsage(f"{output} is the archive itself: give --output another path")
