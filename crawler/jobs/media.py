"""Queuing and fetching files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chancore import File, Snapshot
from config.file_rules import extension_of, size_limit
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Job, Response, Unusable
from crawler.ingest.files import IncomingFile, held_files, takes_bytes
from crawler.jobs import failover
from crawler.jobs.context import Crawl, Site
from storage.media import Kind, MediaStore
from storage.queue import CaptureOptions, MediaJob, MediaJobs, Track
from storage.rows import get_thread
from storage.write import attach_blob, get_file

MAX_THUMB_SIZE = 8 * 1024**2
MAX_FAILURES = 8
SECOND_TRY = 300  # seconds; a file can lag behind its post


def queue_files(site: Site, track: Track, snapshot: Snapshot, post_ids: Sequence[int | None], now: float) -> None:
    with_files = {id: post.files for id, post in zip(post_ids, snapshot.posts, strict=True) if id and post.files}
    if track.options.media == "none" or not with_files:
        return
    keys = {id: [file.key for file in files] for id, files in with_files.items()}
    for post_id, index, held in held_files(site.archive, keys):
        shown = with_files[post_id][index]
        if held.banned or held.removed or shown.deleted:
            continue
        wanted: dict[Kind, Sequence[str]] = {
            "thumb": shown.thumb_urls,
            "full": shown.urls if _wants_full(site, track.options, shown) else (),
        }
        for kind, urls in wanted.items():
            if not held.blob(kind) and (urls := [url for url in urls if site.supplier.owns(url)]):
                MediaJobs(site.archive).add(held.id, kind, site.supplier.id, urls, now, track.options.failover)


def _wants_full(site: Site, options: CaptureOptions, file: File) -> bool:
    extension = extension_of(*file.urls[:1], file.name)
    limit = size_limit(options.file_rules, extension, site.archive.config.max_file_size)
    return options.media == "full" and limit is not None and (file.size or 0) <= limit


def needs_no_request(crawl: Crawl, job: MediaJob) -> bool:
    """Finish a job whose file is blocked, banned or held already, and return whether it was one."""
    archive, jobs, file = crawl.archive, MediaJobs(crawl.archive), get_file(crawl.archive, job.file_id)
    if not file or not takes_bytes(archive, file):
        jobs.drop(job)
    elif sha256 := jobs.held_copy(job):
        attach_blob(archive, file.id, job.kind, sha256)
    else:
        return False
    return True


@dataclass
class FileJob(Job):
    crawl: Crawl
    store: MediaStore
    job: MediaJob
    wants_json = False

    def __post_init__(self) -> None:
        self.url = self.description = self.job.urls[0]
        self.supplier = self.crawl.archive.config.registry[self.job.supplier]
        self.max_size = self.crawl.archive.config.max_file_size if self.job.kind == "full" else MAX_THUMB_SIZE
        self._jobs, self._file = MediaJobs(self.crawl.archive), get_file(self.crawl.archive, self.job.file_id)
        self._incoming: IncomingFile | None = None

    def owns(self, url: str) -> bool:
        return self.supplier.owns(url)

    def handles_itself(self, response: Response) -> bool:
        """Neither is worth another try: archives send us to each other for files that they lack."""
        return response.too_large or (response.location is not None and not self.owns(response.location))

    def prepare(self, response: Response) -> Callable[[], None] | None:
        if response.status != 200 or not self._file:
            return None
        self._incoming = IncomingFile(self.crawl.archive, self.store, self._file, self.job.kind, response.body)
        return self._incoming.write if not self._incoming.flaw() and self._incoming.needs_writing() else None

    def finish(self, response: Response, now: float) -> None:
        if response.too_large:
            self._jobs.postpone(self.job, None, f"larger than {self.max_size} bytes, the limit")
        elif not self._incoming:
            self._not_found(response, now)
        elif reason := self._incoming.flaw():
            raise Unusable(reason)
        elif self._incoming.keep(now):
            self.crawl.tally["files"] += 1
        elif self._jobs.is_queued(self.job):
            self._jobs.drop(self.job)

    def _not_found(self, response: Response, now: float) -> None:
        job, tries = self.job, self.job.failures + 1
        due = now if tries % len(job.urls) else now + SECOND_TRY if tries == len(job.urls) else None
        reason = "not found" if response.status in NOT_FOUND else "kept on another site"
        self._jobs.postpone(job, due, reason)
        if tries == len(job.urls):
            self._ask_archives(now)

    def _ask_archives(self, now: float) -> None:
        thread = get_thread(self.crawl.archive, self.job.thread_id)
        if self.job.failover and thread and thread.state != "live":  # a live one asks when it ends
            terms = CaptureOptions("full" if self.job.kind == "full" else "thumbs", True, [])
            failover.ask(self.crawl, self.supplier, thread.here.place, terms, None, now, thread.here.ts)

    def fail(self, reason: str, now: float) -> int:
        failures = self.job.failures + 1
        due = now + rate_limit.back_off(failures - 1, 60, 6 * 3600) if failures < MAX_FAILURES else None
        self._jobs.postpone(self.job, due, reason)
        if failures == 2:
            self._ask_archives(now)
        return failures
