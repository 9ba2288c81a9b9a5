"""One budget of one host: whose turn it is, and what an answer means. No I/O but the database's."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field

from chancore import Supplier
from crawler.http import rate_limit
from crawler.http.messages import Job, Response
from crawler.http.rate_limit import Trouble
from crawler.http.robots import Robots
from crawler.jobs.context import Crawl
from crawler.jobs.queues import ATTEMPTS, Queue
from storage.queue import hosts
from storage.queue.hosts import Budget, Host

log = logging.getLogger(__name__)

MOST_REDIRECTS = 3
LONGEST_LOAN = 5  # seconds
PATIENCE = 60  # seconds that a single pass waits when a site asks it to
GIVE_UP_AT = 2 * ATTEMPTS  # failures of a host in a row, in a single pass


@dataclass(slots=True)
class Turn:
    """A request on its way: a job's own URL, or one that it was redirected to."""

    job: Job
    url: str
    redirects: int = 0
    origin: Lane | None = None  # the lane that chose the job, and would choose it again if it went on meanwhile

    def release(self) -> None:
        if self.origin:
            self.origin.lent = False


@dataclass(slots=True)
class Lane:
    crawl: Crawl
    host: Host
    queue: Queue
    lane_for: Callable[[str, Budget], Lane]  # by the URL of a redirect
    interval: float = 0
    robots: Robots | None = None  # None while every supplier here has published rules of its own
    redirected: list[Turn] = field(default_factory=list)
    lent: bool = False  # its job is with another lane
    failures_here: int = 0  # in a row, during this crawl
    problems: dict[str, str] = field(default_factory=dict)  # what failed at its last try, and why

    def serve(self, supplier: Supplier) -> None:
        """Suppliers that share a host share its budget, at the slowest of their rates."""
        rate = supplier.requests_per_second if self.host.budget == "pages" else supplier.media_requests_per_second
        self.interval = max(self.interval, 1 / rate)
        if not supplier.api_rules and not self.robots:
            self.robots = Robots(self.crawl.archive, self.host, supplier)

    def free_at(self) -> float:
        """The earliest time of the next request. Someone who asks for a pass has overruled our own caution."""
        host, gap = self.host, max(self.interval, self.robots.delay if self.robots else 0)
        paused = host.paused_until if host.told_to_wait or not self.crawl.scope.one_pass else 0
        return max(host.last_request + gap, paused)

    def given_up(self, now: float) -> bool:
        """Whether a single pass should end without this host."""
        limit = ATTEMPTS if self.robots and self.robots.is_due(now) else GIVE_UP_AT
        return self.failures_here >= limit or (self.host.told_to_wait and self.host.paused_until > now + PATIENCE)

    def is_resting(self, now: float) -> bool:
        """Whether another lane would wait too long for a turn here."""
        return self.given_up(now) if self.crawl.scope.one_pass else self.host.paused_until > now + LONGEST_LOAN

    def report(self, now: float) -> list[str]:
        """After a single pass: one line if the host failed, else one for each thing that did."""
        host = self.host
        if host.told_to_wait and self.given_up(now) and (self.problems or self.has_work(now)):
            return [f"{host.host}: {host.error}; it asks us to wait {host.paused_until - now:.0f} s more"]
        if self.failures_here > 1 and self.problems:
            return [f"{host.host}: {host.error}"]
        return [f"{what}: {reason}" for what, reason in self.problems.items()]

    def has_work(self, now: float) -> bool:
        return bool(self.redirected) or (not self.lent and self.queue.waiting(now))

    def next(self, now: float) -> Turn | None:
        if self.redirected:
            turn = self.redirected.pop()
        elif not self.lent and (job := self._choose(now)):
            turn = Turn(job, job.url)
        else:
            return None
        if not self.robots or turn.url.endswith("/robots.txt"):
            return turn
        if self.robots.is_due(now) or not self.robots.allows(turn.url):
            turn.release()
        if self.robots.is_due(now):
            job = self.robots.job(turn.job)
            return Turn(job, job.url)
        if self.robots.allows(turn.url):
            return turn
        with self.crawl.archive.transaction():
            self._fail(turn.job, "the site's robots.txt forbids it", now)
        return None

    def _choose(self, now: float) -> Job | None:
        in_doubt = self.host.failures > rate_limit.SCATTERED and not self.crawl.scope.one_pass
        return self.queue.likeliest(now) if in_doubt else self.queue.next(now)

    def spend_turn(self, sent: float, answered: float) -> None:
        """`answered` is when the response's headers came."""
        self.host.last_request = rate_limit.counted_from(sent, answered, self.interval)
        self.crawl.tally["requests"] += 1

    def finish(self, turn: Turn, response: Response, now: float) -> None:
        """One response, one transaction."""
        job, archive = turn.job, self.crawl.archive
        understood = job.understands(response)
        if not understood and self._redirect(turn, response, now):
            return
        turn.release()
        found = None if understood else rate_limit.trouble(response, job.wants_json, now)
        self._note_health(found, now)
        if not found:
            try:
                with archive.transaction():
                    hosts.save(archive, self.host)
                    job.finish(response, now)
            except (sqlite3.OperationalError, OSError):
                raise
            except ValueError as error:
                found = Trouble(str(error), of_host=False)
            except (sqlite3.IntegrityError, ArithmeticError, LookupError, TypeError, AssertionError) as error:
                log.exception("%s: a bug in chanvault; the rest goes on", job.what)
                found = Trouble(f"internal error: {error!r}", of_host=False)
        if found:
            with archive.transaction():
                hosts.save(archive, self.host)
                self._fail(job, found.reason, now)
        else:
            self.problems.pop(job.what, None)
            log.debug("%s: %d", turn.url, response.status)

    def _redirect(self, turn: Turn, response: Response, now: float) -> bool:
        """A redirect spends a turn of the host that it leads to, while the lane that it came from waits."""
        url = response.location
        if not url or not turn.job.owns(url) or turn.redirects >= MOST_REDIRECTS:
            return False
        if turn.url.startswith("https:") and not url.startswith("https:"):
            return False
        origin, target = turn.origin or self, self.lane_for(url, self.host.budget)
        if target is not origin and target.is_resting(now):
            return False
        origin.lent = True
        target.redirected.append(Turn(turn.job, url, turn.redirects + 1, origin))
        return True

    def _note_health(self, found: Trouble | None, now: float) -> None:
        host, was_sick = self.host, self.host.failures > rate_limit.SCATTERED
        rate_limit.note_answer(host, found, now)
        self.failures_here = 0 if not found else self.failures_here + found.of_host
        if self.crawl.scope.one_pass:
            return
        if was_sick and not host.failures:
            log.info("%s answers again", host.host)
        elif (
            found
            and found.of_host
            and (host.failures == rate_limit.SCATTERED + 1 or host.paused_until > now + PATIENCE)
        ):
            log.warning("%s: %s; pausing for %.0f s", host.host, found.reason, host.paused_until - now)

    def _fail(self, job: Job, reason: str, now: float) -> None:
        failures = job.fail(reason, now)
        log.debug("%s: %s", job.url, reason)
        if self.crawl.scope.one_pass:
            self.problems[job.what] = reason
        elif failures == ATTEMPTS and self.host.failures < ATTEMPTS:  # else the host's own warning says it
            log.warning("%s: %s", job.what, reason)
