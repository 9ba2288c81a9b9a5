"""Fetching files, and checking that they are what they claim."""

from __future__ import annotations

import mimetypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from chancore import Snapshot
from crawler.http import rate_limit
from crawler.http.messages import NOT_FOUND, Job, Response, Unusable
from crawler.ingest import diff
from crawler.jobs import failover
from crawler.jobs.context import Crawl, Site
from crawler.schedule.scope import Terms
from storage.media import UNKNOWN_TYPE, Blob, Kind, MediaStore, blob_path, is_blocked, is_stored, measure, record_blob
from storage.media import store as media_store
from storage.queue import media_jobs
from storage.queue.media_jobs import MediaJob
from storage.queue.tracks import Track
from storage.rows import get_thread
from storage.write import files

MAX_THUMB_SIZE = 8 * 1024**2
HOPELESS = 8  # failures
SECOND_TRY = 300  # seconds; a file can lag behind its post
_SIGNED = ("image/jpeg", "image/png", "image/gif", "image/webp", "video/mp4", "video/webm", "application/pdf")


def queue_files(site: Site, track: Track, snapshot: Snapshot, post_ids: Sequence[int | None], now: float) -> None:
    with_files = {id: post.files for id, post in zip(post_ids, snapshot.posts, strict=True) if id and post.files}
    if track.media == "none" or not with_files:
        return
    for post_id, held in files.of_posts(site.archive, list(with_files)).items():
        for mine, file in zip(diff.pair_files(held, with_files[post_id]), with_files[post_id], strict=True):
            if not mine or mine.banned or mine.removed or file.deleted:
                continue
            wanted: list[tuple[Kind, Sequence[str]]] = [] if mine.thumb_sha256 else [("thumb", file.thumb_urls)]
            if track.media == "full" and not mine.sha256:
                wanted.append(("full", file.urls))
            for kind, urls in wanted:
                if urls := [url for url in urls if site.supplier.owns(url)]:
                    media_jobs.queue(site.archive, mine.id, kind, site.supplier.id, urls, now, track.failover)


def needs_no_request(crawl: Crawl, job: MediaJob) -> bool:
    """Settle a job whose file is blocked, banned or held already."""
    archive = crawl.archive
    if is_blocked(archive, job.md5, job.key) or media_jobs.is_banned(archive, job):
        media_jobs.drop(archive, job)
    elif sha256 := media_jobs.held_copy(archive, job):
        media_store.attach(archive, job.file_id, job.kind, sha256)
    else:
        return False
    return True


def suffix(url: str) -> str:
    return PurePosixPath(urlsplit(url).path).suffix.lower()


def flaw(response: Response, blob: Blob, job: MediaJob) -> str | None:
    """Why these bytes can't be the file. A wrong MD5 is no flaw: CDNs recompress."""
    if job.kind == "full" and (blob.md5 == job.md5 or blob.sha256 == job.key):
        return None
    if not response.body.strip(b"\0"):
        return "the file is empty, or all zeros"
    if response.is_html:
        return "a web page came in place of the file"
    claimed = mimetypes.types_map.get(suffix(job.urls[0]), "image/webp" if suffix(job.urls[0]) == ".webp" else None)
    if blob.type == UNKNOWN_TYPE and (claimed in _SIGNED or job.kind == "thumb"):
        return "the bytes are no picture or video"
    return None


@dataclass
class FileJob(Job):
    crawl: Crawl
    store: MediaStore
    job: MediaJob
    wants_json = False

    def __post_init__(self) -> None:
        self.url = self.what = self.job.urls[0]
        self.supplier = self.crawl.archive.config.registry[self.job.supplier]
        self.max_size = self.crawl.archive.config.max_file_size if self.job.kind == "full" else MAX_THUMB_SIZE
        self._blob: Blob | None = None
        self._written = False

    def owns(self, url: str) -> bool:
        return self.supplier.owns(url)

    def understands(self, response: Response) -> bool:
        """Neither is worth another try: archives send us to each other for files that they lack."""
        return response.too_large or (response.location is not None and not self.owns(response.location))

    def prepare(self, response: Response) -> Callable[[], None] | None:
        if response.status != 200:
            return None
        archive = self.crawl.archive
        blob = self._blob = measure(response.body)
        unwanted = flaw(response, blob, self.job) or is_blocked(archive, blob.sha256, blob.md5)
        if unwanted or is_stored(archive, blob.sha256):
            return None
        self._written = True
        return lambda: self.store.put(blob_path(blob.sha256, blob.type), response.body)

    def finish(self, response: Response, now: float) -> None:
        archive, job, blob = self.crawl.archive, self.job, self._blob
        if response.too_large:
            media_jobs.postpone(archive, job, None, f"larger than {self.max_size} bytes, the limit")
        elif blob is None:
            self._not_found(response, now)
        elif reason := flaw(response, blob, job):
            raise Unusable(reason)
        elif is_blocked(archive, blob.sha256, blob.md5) or not media_jobs.is_queued(archive, job):
            if media_jobs.is_queued(archive, job):  # else it was removed while on its way
                media_jobs.drop(archive, job)
            if self._written and not is_stored(archive, blob.sha256):
                self.store.delete(blob_path(blob.sha256, blob.type))
        elif self._written or is_stored(archive, blob.sha256):
            record_blob(archive, blob, now)
            media_store.attach(archive, job.file_id, job.kind, blob.sha256)
            if job.kind == "full" and job.md5 not in (None, blob.md5):
                media_jobs.note_mismatch(archive, job.file_id, blob.md5)
            self.crawl.tally["files"] += 1

    def _not_found(self, response: Response, now: float) -> None:
        job, tries = self.job, self.job.failures + 1
        due = now if tries % len(job.urls) else now + SECOND_TRY if tries == len(job.urls) else None
        reason = "not found" if response.status in NOT_FOUND else "kept on another site"
        media_jobs.postpone(self.crawl.archive, job, due, reason)
        if tries == len(job.urls):
            self._ask_archives(now)

    def _ask_archives(self, now: float) -> None:
        thread = get_thread(self.crawl.archive, self.job.thread_id)
        if self.job.failover and thread and thread.state != "live":  # a live one asks when it ends
            terms = Terms("full" if self.job.kind == "full" else "thumbs", True, [])
            failover.ask(self.crawl, self.supplier, thread.here.place, terms, None, now, thread.here.ts)

    def fail(self, reason: str, now: float) -> int:
        failures = self.job.failures + 1
        due = now + rate_limit.back_off(failures - 1, 60, 6 * 3600) if failures < HOPELESS else None
        media_jobs.postpone(self.crawl.archive, self.job, due, reason)
        if failures == 2:
            self._ask_archives(now)
        return failures
