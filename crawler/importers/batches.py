"""Stores a source in batches, each read before its transaction begins, so that a daemon gets its turn in between."""

from __future__ import annotations

import gc
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from crawler.importers.base import Item, Job, Options, Outcome, ReportFault, Source
from crawler.importers.local_files import store_local_file
from storage import lock
from storage.database import Archive
from storage.errors import ConstraintError
from storage.media import media_store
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


@dataclass(slots=True)
class Tally:
    threads: int = 0
    posts: int = 0
    added: int = 0
    files: int = 0
    skipped: int = 0


@dataclass
class Import:
    archive: Archive
    options: Options
    tally: Tally
    skip: ReportFault  # reports a fault, and counts it in the tally
    progress: Callable[[int, int | None], None] = lambda done, total: None
    _done: int = 0  # items of the source that have been read
    _committed_at: float = 0

    def run(self, source: Source) -> None:
        """An interrupted run of the same file with the same options goes on from where it got to."""
        fingerprint, skipped_before = self._fingerprint(source), self.tally.skipped
        bookmark = self.archive.state.import_progress(fingerprint) if fingerprint else None
        self._done, skipped = (bookmark.get() if bookmark else None) or (0, 0)
        if self._done:
            self.tally.skipped += skipped
            self.options.report(
                f"Resuming {source.path} after {self._done:,} threads, with {skipped:,} skipped so far."
            )
        with tuned_for_import(self.archive), _seldom_collecting():
            for batch in self._batches(source):
                self._store_files(self._store(batch))
                if bookmark:
                    bookmark.set((self._done, self.tally.skipped - skipped_before))
                self._committed_at = time.monotonic()
        if bookmark:
            bookmark.clear()
        scrub_or_warn(self.archive)  # it may have brought something that was removed or blocked

    def _fingerprint(self, source: Source) -> str | None:
        # The candidates for a named thread wait in memory, so a run that resumed would miss them.
        if not source.path.is_file() or self.options.selection.thread_names:
            return None
        log = source.path.with_name(f"{source.path.name}-wal")
        stats = [path.stat() for path in (source.path, log) if path.exists()]
        facts = source.path.resolve(), [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]
        return hashlib.sha256(ascii((facts, self.options)).encode()).hexdigest()[:16]

    def _batches(self, source: Source) -> Iterator[Batch]:
        batch: Batch = []
        posts = characters = 0
        for item in islice(source.items, self._done, None):
            if job := self._load(item):
                batch.append((item.place, job))
                posts, characters = posts + job.size, characters + item.characters
            self._done += 1
            self.progress(item.progress, source.total)
            if posts >= BATCH_POSTS or len(batch) >= BATCH_THREADS or characters >= BATCH_CHARACTERS:
                yield batch
                batch, posts, characters = [], 0, 0
        yield batch

    def _load(self, item: Item) -> Job | None:
        try:
            return item.load(self.skip)
        except (ValueError, OSError) as error:
            self.skip(item.place, getattr(error, "strerror", None) or str(error))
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
            self.skip(batch[0][0], f"it contradicts itself or what the archive holds ({error})")
            return []
        self.tally.threads += len(batch)
        self.tally.posts += sum(job.size for _, job in batch)
        self.tally.added += sum(outcome.added for outcome in outcomes)
        return outcomes

    def _store_files(self, outcomes: list[Outcome]) -> None:
        if not (waiting := [local for outcome in outcomes for local in outcome.local_files]):
            return
        store = media_store(self.archive)
        for local in waiting:
            try:
                self.tally.files += store_local_file(self.archive, store, local, time.time())
            except ValueError as error:
                self.skip(str(local.path), str(error))
            except OSError as error:
                if error.filename != str(local.path):  # the store has failed, not the file
                    raise
                self.skip(str(local.path), error.strerror or str(error))
