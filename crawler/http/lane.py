"""A lane is one rate limit on one host. It hands out requests and records their outcomes, and touches no socket."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from chancore import Supplier
from crawler.http import rate_limit
from crawler.http.messages import Job, Response, may_follow
from crawler.http.rate_limit import TOLERATED_FAILURES, Failure
from crawler.http.robots import Robots
from storage.database import Archive
from storage.errors import ConstraintError
from storage.losses import Ledger
from storage.queue import Budget, Host, Hosts
from storage.search import batched_indexing

log = logging.getLogger(__name__)

ATTEMPTS = 3  # at one job, in a single pass
MAX_HOST_FAILURES = 2 * ATTEMPTS  # in a row, after which a single pass leaves the host out
MAX_PASS_WAIT = 60  # seconds that a single pass waits when a site asks it to
MAX_REDIRECT_WAIT = 5  # seconds that a redirect may wait for a paused host
MAX_SLOW = 2  # slow requests that may be left running while the lane goes on
SLOW_RECHECK = 5  # seconds by which a job is put off while its request is still running

_BUGS = (ConstraintError, ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError)


class Queue(Protocol):
    """Where a lane's jobs come from."""

    def next(self, now: float) -> Job | None: ...

    def health_check(self, now: float) -> Job | None:
        """The job most likely to succeed. After a run of failures, it shows whether the whole host is down."""

    def has_work(self, now: float) -> bool:
        """Whether a single pass has more to do here, now or shortly."""


@dataclass(slots=True)
class Request:
    """A request for a job's own URL, or for one that it was redirected to."""

    job: Job
    url: str
    redirects: int = 0
    first_lane: Lane | None = None  # after a redirect: the lane that chose the job

    def release(self) -> None:
        """Let the first lane choose jobs again."""
        if self.first_lane:
            self.first_lane.awaiting_redirect = False


@dataclass(slots=True)
class Lane:
    archive: Archive
    host: Host
    queue: Queue
    one_pass: bool
    tally: Counter[str]
    lane_for: Callable[[str, Budget], Lane]  # finds the lane for the URL of a redirect
    interval: float = 0
    robots: Robots | None = None  # None while every supplier here has published API rules
    redirected: list[Request] = field(default_factory=list)
    awaiting_redirect: bool = False  # until that ends, the queue would only offer the same job again
    slow: list[Request] = field(default_factory=list)  # still running, while the lane has gone on
    failures_in_crawl: int = 0  # in a row; `host.failures` also counts those of earlier crawls
    problems: dict[str, str] = field(default_factory=dict)  # what failed at its last try, and why

    def add_supplier(self, supplier: Supplier) -> None:
        """Suppliers that share a host share its budget, at the slowest of their rates."""
        rate = supplier.requests_per_second if self.host.budget == "pages" else supplier.media_requests_per_second
        self.interval = max(self.interval, 1 / rate)
        if not supplier.api_rules and not self.robots:
            self.robots = Robots(self.archive, self.host, supplier)

    @property
    def gap(self) -> float:
        """Seconds between requests, which robots.txt may lengthen."""
        return max(self.interval, self.robots.delay if self.robots else 0)

    def free_at(self) -> float:
        """The earliest time of the next request. A single pass skips our back-off, since a person is waiting for it."""
        return rate_limit.next_request_at(self.host, self.gap, skip_back_off=self.one_pass)

    def given_up(self, now: float) -> bool:
        """Whether a single pass should end without this host."""
        limit = ATTEMPTS if self.robots and self.robots.is_due(now) else MAX_HOST_FAILURES
        must_wait_long = self.host.told_to_wait and self.host.paused_until > now + MAX_PASS_WAIT
        return self.failures_in_crawl >= limit or must_wait_long

    def takes_redirects(self, now: float) -> bool:
        """Whether a redirect from another lane would be served soon enough."""
        return not self.given_up(now) if self.one_pass else self.host.paused_until <= now + MAX_REDIRECT_WAIT

    def host_failure(self, now: float) -> str | None:
        """After a single pass: why the host as a whole failed, if it did."""
        host = self.host
        if host.told_to_wait and self.given_up(now) and (self.problems or self.has_work(now)):
            return f"{host.host}: {host.error}; it asks us to wait {host.paused_until - now:.0f} s more"
        if self.failures_in_crawl > 1 and self.problems:
            return f"{host.host}: {host.error}"
        return None

    def has_work(self, now: float) -> bool:
        return bool(self.redirected) or (not self.awaiting_redirect and self.queue.has_work(now))

    def next(self, now: float) -> Request | None:
        """The request to send now. If robots.txt is due, that comes first, and the job is chosen again later."""
        if self.redirected:
            request = self.redirected.pop()
        elif not self.awaiting_redirect and (job := self._choose(now)):
            if self.is_running(job):
                job.put_off(now + SLOW_RECHECK)
                return None
            request = Request(job, job.url)
        else:
            return None
        if not self.robots or request.url.endswith("/robots.txt"):
            return request
        if self.robots.is_due(now):
            request.release()
            job = self.robots.job(request.job)
            return Request(job, job.url)
        if self.robots.allows(request.url):
            return request
        request.release()
        with self.archive.transaction():
            self._fail(request.job, "the site's robots.txt forbids it", now)
        return None

    def _choose(self, now: float) -> Job | None:
        may_be_down = self.host.failures > TOLERATED_FAILURES and not self.one_pass
        return self.queue.health_check(now) if may_be_down else self.queue.next(now)

    def leave_running(self, request: Request, sent: float) -> bool:
        """Go on to other jobs while a slow request runs, if that is allowed. `forget_slow` must follow."""
        chooser = request.first_lane or self
        if len(chooser.slow) >= MAX_SLOW:
            return False
        request.release()
        chooser.slow.append(request)
        self.host.last_request = max(self.host.last_request, sent)
        return True

    def is_running(self, job: Job) -> bool:
        return any(job.description == running.job.description for running in self.slow)

    def forget_slow(self, request: Request) -> None:
        (request.first_lane or self).slow.remove(request)

    def record_request(self, sent: float, answered: float) -> None:
        """Count a request against the rate limit. `answered` is when the response's headers came."""
        rate_limit.record_request(self.host, sent, answered, self.interval)
        self.tally["requests"] += 1

    def finish(self, request: Request, response: Response, now: float) -> None:
        """Commit all that follows from a response in one transaction, or queue its redirect."""
        job, archive = request.job, self.archive
        response = job.interpret(response)
        handled = job.handles_itself(response)
        if not handled and self._queue_redirect(request, response, now):
            return
        request.release()
        failure = None if handled else rate_limit.find_failure(response, job.wants_json, now)
        self._record_outcome(failure, now)
        if not failure:
            try:
                with batched_indexing(archive):
                    Hosts(archive).save(self.host)
                    if job.failure_cause:
                        Ledger(archive).clear_request(job.description)
                    job.finish(response, now)
            except OSError:
                raise
            except ValueError as error:
                failure = Failure(str(error), affects_host=False)
            except _BUGS as error:
                log.exception("%s: a bug in chanvault; the rest goes on", job.description)
                failure = Failure(f"internal error: {error!r}", affects_host=False)
        if failure:
            with archive.transaction():
                Hosts(archive).save(self.host)
                self._fail(job, failure.reason, now)
        else:
            self.problems.pop(job.description, None)
            log.debug("%s: %d", request.url, response.status)

    def _queue_redirect(self, request: Request, response: Response, now: float) -> bool:
        """Give a redirect to the lane of the host that it leads to. Returns False if it is not to be followed."""
        url = response.location
        if not url or not may_follow(response, request.redirects, request.job.owns):
            return False
        first_lane, target = request.first_lane or self, self.lane_for(url, self.host.budget)
        if target is not first_lane and not target.takes_redirects(now):
            return False
        first_lane.awaiting_redirect = True
        target.redirected.append(Request(request.job, url, request.redirects + 1, first_lane))
        return True

    def _record_outcome(self, failure: Failure | None, now: float) -> None:
        """Update the host's back-off. The daemon also logs when a pause begins or is long, and when it ends."""
        host, was_down = self.host, self.host.failures > TOLERATED_FAILURES
        rate_limit.record_outcome(host, failure, now, skip_back_off=self.one_pass)
        self.failures_in_crawl = self.failures_in_crawl + failure.affects_host if failure else 0
        if self.one_pass:
            return
        just_went_down, pause = host.failures == TOLERATED_FAILURES + 1, host.paused_until - now
        if was_down and not failure:
            log.info("%s answers again", host.host)
        elif failure and failure.affects_host and (just_went_down or pause > MAX_PASS_WAIT):
            log.warning("%s: %s; pausing for %.0f s", host.host, failure.reason, pause)

    def _fail(self, job: Job, reason: str, now: float) -> None:
        failures = job.fail(reason, now)
        log.debug("%s: %s", job.url, reason)
        if self.one_pass:
            self.problems[job.description] = reason
        if job.failure_cause and (self.one_pass or failures >= ATTEMPTS):
            Ledger(self.archive).report_request(job.failure_cause, self.host.host, job.description, now, reason)
