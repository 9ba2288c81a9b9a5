"""Stores a source in batches, each read before its transaction begins, so that a daemon gets its turn in between."""

from __future__ import annotations

import gc
import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from crawler.importers.base import Item, Job, Options, Outcome, Source
from crawler.importers.local_files import FileImporter
from storage import lock
from storage.database import Archive
from storage.errors import ConstraintError
from storage.search import batched_indexing
from storage.takedowns import scrub_or_warn
from storage.write import tuned_for_import

BATCH_POSTS = 5000
BATCH_THREADS = 500
BATCH_CHARACTERS = 8 * 1024**2
PAUSE_FOR_DAEMON = 0.12  # seconds; a writer that waits for SQLite's lock tries again every tenth of a second

Batch = list[tuple[str, Job]]


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A batch is many small objects without cycles, which the garbage collector would search again and again."""
    before = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


class Import:
    def __init__(self, archive: Archive, options: Options) -> None:
        self.archive, self.options, self.tally = archive, options, options.tally
        self._files = FileImporter(archive, options)
        self._done = 0  # items of the source that have been read
        self._committed_at = 0.0

    def run(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._import(source)
        self._files.remove_moved_sources()

    def _import(self, source: Source) -> None:
        """An interrupted run of the same file with the same options goes on from where it got to."""
        fingerprint, skipped_before = self._fingerprint(source), self.tally.skipped
        bookmark = self.archive.state.import_progress(fingerprint) if fingerprint else None
        self._done, skipped = (bookmark.get() if bookmark else None) or (0, 0)
        if self._done:
            self.tally.skipped += skipped
            self.tally.note(
                f"Resuming {source.path} after {self._done:,} threads, with {skipped:,} skipped so far. "
                "The summary counts only the rest."
            )
        with tuned_for_import(self.archive), _seldom_collecting():
            for batch in self._batches(source):
                for outcome in self._store(batch):
                    for local in outcome.local_files:
                        self._files.take(local, time.time())
                if bookmark:
                    bookmark.set((self._done, self.tally.skipped - skipped_before))
                self._committed_at = time.monotonic()
        if bookmark:
            bookmark.clear()
        if not self.options.dry_run:
            scrub_or_warn(self.archive)  # it may have brought something that was removed or blocked

    def _fingerprint(self, source: Source) -> str | None:
        """None if the run must begin anew, since it keeps something until its end that concerns every item."""
        options, file = self.options, source.pack or source.path
        if not file.is_file() or options.selection.thread_names or options.transfer == "move" or options.lists_missing:
            return None
        stats = [path.stat() for path in (file, file.with_name(f"{file.name}-wal")) if path.exists()]
        facts = file.resolve(), [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]
        return hashlib.sha256(
            ascii((facts, source.pack and self.tally.shown(source.path), options)).encode()
        ).hexdigest()[:16]

    def _batches(self, source: Source) -> Iterator[Batch]:
        batch: Batch = []
        posts = characters = 0
        for item in islice(source.items, self._done, None):
            if job := self._load(item):
                batch.append((item.place, job))
                posts, characters = posts + job.size, characters + item.characters
            self._done += 1
            self.tally.progress(item.progress, source.total, "Importing")
            if posts >= BATCH_POSTS or len(batch) >= BATCH_THREADS or characters >= BATCH_CHARACTERS:
                yield batch
                batch, posts, characters = [], 0, 0
        yield batch

    def _load(self, item: Item) -> Job | None:
        tally = self.tally
        unaccounted = tally.rows - tally.refused
        try:
            return item.load()
        except (ValueError, OSError) as error:
            fault = getattr(error, "strerror", None) or str(error)
        if rows := tally.rows - tally.refused - unaccounted:
            tally.skip(item.place, fault, rows)
        else:
            tally.skip_unread_row(item.place, fault)
        return None

    def _store(self, batch: Batch) -> list[Outcome]:
        if lock.holder(self.archive.folder):
            time.sleep(max(0, self._committed_at + PAUSE_FOR_DAEMON - time.monotonic()))
        try:
            with batched_indexing(self.archive):
                now = time.time()
                outcomes = [job.store(self.archive, now) for _, job in batch]
        except (ValueError, ConstraintError) as error:
            if len(batch) > 1:  # find the one that is to blame
                return [outcome for entry in batch for outcome in self._store([entry])]
            place, job = batch[0]
            self.tally.skip(place, f"it contradicts itself or what the archive holds ({error})", job.size)
            return []
        for (_, job), outcome in zip(batch, outcomes, strict=True):
            self._count(job, outcome)
        return outcomes

    def _count(self, job: Job, outcome: Outcome) -> None:
        tally = self.tally
        tally.threads += 1
        tally.added += outcome.added
        tally.not_looked_for += outcome.not_looked_for
        if outcome.is_removed:
            tally.kept_out += job.size - outcome.added
        else:
            tally.held += job.size - outcome.added
