"""Where a media lane's next job comes from."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from chancore import Place
from crawler.http.lane import ATTEMPTS, MAX_PASS_WAIT
from crawler.http.messages import Job
from crawler.ingest.files import takes_bytes
from crawler.jobs.context import Crawl
from crawler.jobs.media import FileJob
from crawler.schedule import media_order
from storage.losses import Cause
from storage.media import MediaStore, is_full
from storage.queue import GONE, Head, MediaHosts, MediaJob
from storage.write import get_file

log = logging.getLogger(__name__)

SKIPPED_AT_ONCE = 50  # jobs that need no request; after this many, other lanes get a turn
UPKEEP_INTERVAL, WARNING_INTERVAL = 10, 3600  # seconds


@dataclass(slots=True)
class FileQueue:
    """A host's requests for files and thumbnails."""

    crawl: Crawl
    store: MediaStore
    host: str
    interval: Callable[[], float]  # seconds between the lane's requests
    _upkeep_at: float = 0
    _warned_at: float = 0
    _boards_in_pass: set[int] = field(default_factory=set)
    _places_in_pass: set[Place] = field(default_factory=set)

    def next(self, now: float) -> Job | None:
        order = self.crawl.media_orders[self.host]
        if not self.crawl.scope.one_pass and abs(now - self._upkeep_at) >= UPKEEP_INTERVAL:
            self._keep_up(now)
        for _ in range(SKIPPED_AT_ONCE):
            if not (head := order.choose(self._heads(now, video_wait=0), 1 / self.interval(), now)):
                break
            if job := self._request_for(head, now):
                order.note_request(head.tier)
                return job
        return None

    def health_check(self, now: float) -> Job | None:
        newest = self.crawl.media_jobs.newest_untried(self.host, now)
        return (newest and self._request_for(newest, now)) or self.next(now)

    def has_work(self, now: float) -> bool:
        return bool(self._heads(now, video_wait=MAX_PASS_WAIT))

    def _heads(self, now: float, video_wait: float) -> list[Head]:
        """The candidates, without the videos if their turn is more than `video_wait` seconds away."""
        if is_full(self.crawl.archive):
            return []
        self._widen_pass()
        heads = self.crawl.media_jobs.heads(self.host, now)
        if any(head.is_video for head in heads):
            has_given_up = self.crawl.scope.one_pass and self.crawl.video_refusals[self.host] >= ATTEMPTS
            if has_given_up or MediaHosts(self.crawl.archive).get(self.host).next_video_at > now + video_wait:
                return [head for head in heads if not head.is_video]
        return heads

    def _widen_pass(self) -> None:
        """A pass over targets also takes the older jobs of its boards and threads, and it finds more as it goes."""
        scope, jobs = self.crawl.scope, self.crawl.media_jobs
        if jobs.in_pass is not None:
            boards, places = scope.boards.keys() - self._boards_in_pass, scope.named - self._places_in_pass
            jobs.take_into_pass(boards, places)
            self._boards_in_pass |= boards
            self._places_in_pass |= places

    def _request_for(self, chosen: Head | MediaJob, now: float) -> FileJob | None:
        """Return None if the job could be finished without a request."""
        archive, jobs = self.crawl.archive, self.crawl.media_jobs
        with archive.transaction():
            job, file = jobs.get(chosen.file_id, chosen.kind), get_file(archive, chosen.file_id)
            if not job:
                return None
            registry, host = archive.config.registry, MediaHosts(archive).get(self.host)
            if job.supplier not in registry:
                jobs.give_up(job, Cause.FILE_FAILED, f"{job.supplier} is no longer in the config", now)
            elif not file or not takes_bytes(archive, file):
                jobs.drop(job.file_id, job.kind)
            elif not self.crawl.reuse_held_copy(file, job.kind):
                is_probe = job.is_gone and not registry[job.supplier].archives
                if not is_probe or media_order.may_probe(host, now):
                    return FileJob(self.crawl, self.store, job, file, self.interval(), is_probe)
                jobs.give_up(job, Cause.FILE_GONE, GONE, now)
        return None

    def _keep_up(self, now: float) -> None:
        """Let the files that are no longer new join the backlog, and store the demand for `status`."""
        archive, jobs, hosts = self.crawl.archive, self.crawl.media_jobs, MediaHosts(self.crawl.archive)
        demand = sum(self.crawl.media_orders[self.host].demand(now).values())
        with archive.transaction():
            jobs.move_to_backlog(self.host, now - media_order.NEW_FOR)
            jobs.forget_old_counts(now)
            host = replace(hosts.get(self.host), demand=demand, budget=1 / self.interval(), measured_at=now)
            hosts.save(host)
        self._upkeep_at = now
        if host.shortfall and now - self._warned_at >= WARNING_INTERVAL and jobs.heads(self.host, now):
            log.warning("%s", host.shortfall)
            self._warned_at = now
