"""Brings in what this or another archiver has saved."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from config import Config
from crawler.importers.base import Options
from crawler.importers.batches import Import, Tally
from crawler.importers.detect import sources
from crawler.importers.named_threads import with_named_threads_last
from storage.database import Archive


def import_path(config: Config, path: Path, options: Options, progress: Callable[[int, int | None], None]) -> Tally:
    """`options.report` is given a line for each assumption, and for each thing that is skipped."""
    tally = Tally()

    def skip(place: str, fault: str) -> None:
        tally.skipped += 1
        options.report(f"Skipped {place}: {fault}")

    found = with_named_threads_last(sources(path, options, skip), options.selection)
    # The archive is opened only for a source that can be read, so that a bad path leaves no empty archive behind.
    if first := next(found, None):
        with Archive.write(config) as archive:
            importer = Import(archive, options, tally, skip, progress)
            for source in chain([first], found):
                importer.run(source)
    return tally
