"""Brings in what this or another archiver has saved."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from chanvault.errors import BadUsage
from config import Config
from crawler.importers.base import Options, Unreadable
from crawler.importers.batches import Import, seldom_collecting
from crawler.importers.detect import FORMATS
from crawler.importers.names import with_named_supplier
from crawler.importers.reading import Reader
from crawler.importers.tally import MissingFile, Tally
from storage.database import Archive
from storage.maintenance import trial_copy
from storage.media import media_folder
from storage.search import update_cluster

EXAMPLES = 10


def import_path(
    config: Config, path: Path, tally: Tally, supplier: str | None, missing_list: Path | None, **chosen: Any
) -> list[MissingFile]:
    """Return the first few missing files; all are written to `missing_list`. `chosen` are fields of `Options`."""
    try:
        registry, supplier = with_named_supplier(config.registry, supplier) if supplier else (config.registry, None)
    except ValueError as error:
        raise BadUsage(f"--supplier: {error}") from None
    if supplier and supplier in registry and supplier not in config.registry:
        tally.note(f"{supplier} is not a known supplier, so it is taken for an archive of 4chan that is offline.")
    with ExitStack() as stack:
        tally.scratch = Path(stack.enter_context(TemporaryDirectory(prefix="chanvault-import-"))).resolve()
        options = Options(registry, tally.scratch, tally, supplier=supplier, lists_missing=bool(missing_list), **chosen)
        _check_linking(config, options)
        examples = stack.enter_context(_listing_missing(tally, missing_list))
        try:
            _import(config, path, options)
        except Unreadable as error:
            raise Unreadable(tally.shown(error)) from None
    if tally.passed_over and not tally.rows and not tally.skipped and not options.board:
        raise Unreadable(f"{path} holds nothing to import: expected {FORMATS}")
    return examples


def _import(config: Config, path: Path, options: Options) -> None:
    with seldom_collecting(), Reader(path, options) as reader:
        # The archive is opened only for a source that can be read, so that a bad path leaves no empty archive behind.
        if first := reader.next_source():
            archive = trial_copy(config, options.scratch / ".trial") if options.dry_run else Archive.write(config)
            with archive:
                Import(archive, options).run(reader, first)
                if not options.dry_run and (problem := update_cluster(archive)):
                    options.tally.note(problem)


def _check_linking(config: Config, options: Options) -> None:
    if options.transfer != "link":
        return
    if config.s3:
        raise BadUsage("--link cannot put files in a bucket: leave it out, or use --move")
    root = media_folder(config.path).root.absolute()
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    if options.media and options.media.stat().st_dev != existing.stat().st_dev:
        raise BadUsage(f"--link needs {options.media} and {root} on one file system: leave it out, or use --move")


@contextmanager
def _listing_missing(tally: Tally, path: Path | None) -> Iterator[list[MissingFile]]:
    examples: list[MissingFile] = []
    with ExitStack() as stack:
        file = path and stack.enter_context(path.open("w", encoding="utf-8", errors="surrogateescape", newline=""))
        writer = csv.writer(file) if file else None
        if writer:
            writer.writerow(MissingFile._fields)

        def note(missing: MissingFile) -> None:
            if len(examples) < EXAMPLES:
                examples.append(missing)
            if writer:  # a path that is absolute can't be taken for a formula by a spreadsheet
                writer.writerow(missing._replace(path=str(Path(missing.path).absolute())))

        tally.on_missing = note
        yield examples
