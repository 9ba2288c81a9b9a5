"""The request for a file or a thumbnail."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from w3lib.html import get_meta_refresh
from w3lib.url import add_or_replace_parameter

from config.file_rules import extension_of
from crawler.http import rate_limit
from crawler.http.lane import ATTEMPTS
from crawler.http.messages import NOT_FOUND, Job, Response, Unusable, redirect
from crawler.ingest.files import IncomingFile
from crawler.jobs import failover
from crawler.jobs.context import Crawl
from crawler.schedule import address_forms, media_order
from storage.losses import Cause, Ledger
from storage.media import MediaStore
from storage.queue import GONE, CaptureOptions, MediaHosts, MediaJob
from storage.rows import get_thread
from storage.write import Attachment, get_file, waiting_reposts, withdraw_placeholder

MAX_THUMB_SIZE = 8 * 1024**2
LARGEST_REDIRECT_PAGE = 64 * 1024
MAX_FAILURES = 8
SECOND_TRY = 300  # seconds; a file can lag behind its post


def _meta_refresh(response: Response) -> str | None:
    """Return the address that a small web page sends its reader to, as archives do for the files that they lack."""
    if not response.is_html or response.is_challenge or len(response.body) > LARGEST_REDIRECT_PAGE:
        return None
    try:
        return get_meta_refresh(response.body.decode(errors="replace"), response.url)[1]
    except ValueError:  # it is no URL
        return None


@dataclass
class FileJob(Job):
    crawl: Crawl
    store: MediaStore
    job: MediaJob
    file: Attachment
    interval: float  # the host's
    is_probe: bool  # its post is gone, so the answer shows whether files outlive their posts here
    wants_json = False

    def __post_init__(self) -> None:
        archive, job = self.crawl.archive, self.job
        self._archive, self._jobs, self._host = archive, self.crawl.media_jobs, MediaHosts(archive).get(job.host)
        self._extension = extension_of(self.file.url, self.file.name)
        if len(job.urls) > 1 and not job.failures:
            self.job = job._replace(urls=address_forms.likeliest_first(self._host, job.kind, self._extension, job.urls))
        self.url = self.description = self.job.urls[0]
        self.supplier = archive.config.registry[job.supplier]
        self._traits = self.crawl.traits(self.supplier)
        self.max_size = (job.max_size or archive.config.max_file_size) if job.kind == "full" else MAX_THUMB_SIZE
        self.spool_folder = archive.folder if job.kind == "full" else None
        self._incoming: IncomingFile | None = None
        self._recompressed: IncomingFile | None = None  # what came first, while the original is asked for
        self._next_url: str | None = None
        self._is_refused_video = False

    def owns(self, url: str) -> bool:
        return self.crawl.may_serve_files(self.supplier, url)

    def interpret(self, response: Response) -> Response:
        return redirect(response, self._next_url) if self._next_url else response

    def handles_itself(self, response: Response) -> bool:
        """None of these says that the host is failing. A Retry-After is left to the lane, to pause all media."""
        if self._recompressed and not self._next_url:
            return response.status not in (403, 429) and "retry-after" not in response.headers
        videos_only = self._is_refused_video and "retry-after" not in response.headers
        return response.too_large or videos_only or (response.location is not None and not self.owns(response.location))

    def prepare(self, response: Response) -> Callable[[], None] | None:
        self._is_refused_video = self.job.is_video and response.status == 429 and not response.is_challenge
        self._next_url = self._incoming = None
        if response.status == 200:
            self._read(response)
        if self._recompressed and not self._next_url and not (self._incoming and self._incoming.offer.is_proven):
            self._incoming = self._recompressed
        incoming = self._incoming
        return incoming.write if incoming and not incoming.flaw() and incoming.needs_writing() else None

    def _read(self, response: Response) -> None:
        """Take the body for the file, or find the address to ask next."""
        incoming = IncomingFile(self._archive, self.store, self.file, self.job.kind, response.file or response.body)
        if self._recompressed or incoming.offer.is_proven:
            self._incoming = incoming
        elif self.supplier.archives and (url := _meta_refresh(response)):
            self._next_url = url
        elif self._was_recompressed(incoming, response):
            # A fixed query string would be cached, and recompressed, in its turn.
            self._recompressed = incoming
            self._next_url = add_or_replace_parameter(response.url, "original", secrets.token_hex(8))
        else:
            self._incoming = incoming

    def _was_recompressed(self, incoming: IncomingFile, response: Response) -> bool:
        is_suspect = self._traits.has_recompressing_cdn or "cf-polished" in response.headers
        could_be = (
            is_suspect and not self._traits.alters_uploads and incoming.offer.is_altered and incoming.offer.is_picture
        )
        return could_be and not incoming.flaw()

    def finish(self, response: Response, now: float) -> None:
        self._incoming = self._incoming or self._recompressed
        if self._incoming and (reason := self._incoming.flaw()):
            raise Unusable(reason)
        self._update_host(now)
        if self._is_refused_video:
            return
        if self._incoming:
            self._keep(self._incoming, now)
        elif not self._jobs.is_queued(self.job):
            return
        elif response.too_large:
            cause = Cause.FILE_SIZE_NOT_WANTED if self.job.max_size else Cause.FILE_TOO_LARGE
            self._jobs.give_up(self.job, cause, f"larger than {self.max_size} bytes, the limit", now)
        else:
            self._not_found(response, now)

    def put_off(self, until: float) -> None:
        self._jobs.put_off(self.job, until)

    def fail(self, reason: str, now: float) -> int:
        self._update_host(now)
        if self._is_refused_video:
            return self.job.failures
        if self._recompressed:
            self._keep(self._recompressed, now)
            return 0
        if self._incoming and self._incoming.offer.stands_for_many(self._archive):
            self._requeue_holders(self._incoming, now)
        if not self._jobs.is_queued(self.job):
            return 0
        job, cause = self.job, Cause.FILE_REFUSED if self._incoming and self._incoming.flaw() else Cause.FILE_FAILED
        if (failures := job.failures + 1) >= MAX_FAILURES:
            self._jobs.give_up(job, cause, reason, now)
        else:
            self._jobs.postpone(job, now + rate_limit.back_off(failures - 1, 60, 6 * 3600), reason)
            if self.crawl.scope.one_pass or failures >= ATTEMPTS:
                Ledger(self._archive).report_file(cause, job.file_id, job.kind, now, reason)
        if failures == 2:
            self._ask_archives(now)
        return failures

    def _keep(self, incoming: IncomingFile, now: float) -> None:
        archive, kind = self._archive, self.job.kind
        if self.is_probe:
            media_order.record_probe(self._host, True, now)
        if len(self.job.urls) > 1:
            address_forms.remember(self._host, kind, self._extension, self.url)
        if self.is_probe or len(self.job.urls) > 1:
            MediaHosts(archive).save(self._host)
        if incoming.keep(now):
            self.crawl.tally["files"] += 1
            for id in waiting_reposts(archive, self.file, kind):
                if repost := get_file(archive, id):
                    self.crawl.reuse_held_copy(repost, kind)
        elif self._jobs.is_queued(self.job):
            self._jobs.drop(self.job.file_id, kind)

    def _requeue_holders(self, placeholder: IncomingFile, now: float) -> None:
        """The first files that came as this placeholder were taken for real."""
        for file, kind in withdraw_placeholder(self._archive, self.store, placeholder.blob):
            if (url := file.url if kind == "full" else file.thumb_url) and self.owns(url):
                self._jobs.add(file.id, kind, self.supplier.id, [url], now, self.job.failover)

    def _not_found(self, response: Response, now: float) -> None:
        job, tries = self.job, self.job.failures + 1
        reason = "not found" if response.status in NOT_FOUND else "kept on another site"
        if tries % len(job.urls):
            self._jobs.postpone(job, now, reason)
        elif self.is_probe:
            media_order.record_probe(self._host, False, now)
            MediaHosts(self._archive).save(self._host)
            self._jobs.give_up(job, Cause.FILE_GONE, GONE, now)
        elif tries == len(job.urls):
            self._jobs.postpone(job, now + SECOND_TRY, reason)
            Ledger(self._archive).report_file(Cause.FILE_NOT_FOUND, job.file_id, job.kind, now, reason)
            self._ask_archives(now)
        else:
            self._jobs.give_up(job, Cause.FILE_NOT_FOUND, reason, now)

    def _update_host(self, now: float) -> None:
        """Set the time of the host's next video."""
        self._host = MediaHosts(self._archive).get(self.job.host)  # other requests may have ended meanwhile
        if not self.job.is_video:
            return
        name, refused, ledger = self.job.host, self._is_refused_video, Ledger(self._archive)
        media_order.record_video(self._host, refused, self.interval, self._traits.throttles_videos, now)
        MediaHosts(self._archive).save(self._host)
        self.crawl.video_refusals[name] = self.crawl.video_refusals[name] + 1 if refused else 0
        if refused:
            ledger.report(Cause.VIDEOS_REFUSED, name, f"videos of {name}", now, "HTTP 429")
        else:
            ledger.clear(f"videos of {name}")

    def _ask_archives(self, now: float) -> None:
        thread = get_thread(self._archive, self.job.thread_id)
        if self.job.failover and thread and thread.state != "live":  # a live one asks when it ends
            options = CaptureOptions("full" if self.job.kind == "full" else "thumbs", True, [])
            failover.ask(self.crawl, self.supplier, thread.here.place, options, None, now, thread.here.ts)
