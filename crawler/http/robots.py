"""robots.txt, to RFC 9309: read daily, and nothing else is asked of a host until it has been."""

from __future__ import annotations

from dataclasses import dataclass

from protego import Protego

from chancore import Supplier
from crawler.http.messages import Job, Response
from storage.database import Archive
from storage.queue import Host, Hosts

AGENT = "chanvault"
MAX_AGE = 86400
RETRY_DELAY = 3600
MAX_SIZE = 512 * 1024
LONGEST_DELAY = 3600


class Rules:
    """What the text of a robots.txt asks of us."""

    def __init__(self, text: str | None) -> None:
        self._parsed = Protego.parse(text or "")
        self.delay = min(float(self._parsed.crawl_delay(AGENT) or 0), LONGEST_DELAY)

    def allows(self, url: str) -> bool:
        return bool(self._parsed.can_fetch(url, AGENT))


def is_robots_url(supplier: Supplier, url: str) -> bool:
    return supplier.owns(url) and url.endswith("/robots.txt")


def means_no_rules(supplier: Supplier, response: Response) -> bool:
    """A 4xx other than 429, an oversized file or a redirect elsewhere means that the host has no rules."""
    refused = 400 <= response.status < 500 and response.status != 429
    leads_elsewhere = response.location is not None and not is_robots_url(supplier, response.location)
    return refused or response.too_large or leads_elsewhere


def text_of(response: Response) -> str | None:
    return response.body.decode("utf-8-sig", "replace") if response.status == 200 else None


class Robots:
    def __init__(self, archive: Archive, host: Host, supplier: Supplier) -> None:
        self.archive, self.host, self.supplier = archive, host, supplier
        self._parse()

    def _parse(self) -> None:
        self._rules = Rules(self.host.robots)
        self.delay = self._rules.delay

    def is_due(self, now: float) -> bool:
        return self.host.robots_at is None or now - self.host.robots_at > MAX_AGE

    def allows(self, url: str) -> bool:
        return self._rules.allows(url)

    def job(self, waiting: Job) -> Job:
        return _RobotsJob(self, waiting)

    def replace(self, text: str | None, now: float) -> None:
        self.host.robots, self.host.robots_at = text, now
        Hosts(self.archive).save(self.host)
        self._parse()


@dataclass
class _RobotsJob(Job):
    robots: Robots
    waiting: Job
    wants_json = False
    max_size = MAX_SIZE

    def __post_init__(self) -> None:
        self.url, self.description = f"{self.robots.host.host}/robots.txt", self.waiting.description
        if self.robots.host.robots_at is None:  # otherwise the waiting job goes on under the old rules
            self.failure_cause = self.waiting.failure_cause

    def owns(self, url: str) -> bool:
        return is_robots_url(self.robots.supplier, url)

    def handles_itself(self, response: Response) -> bool:
        return means_no_rules(self.robots.supplier, response)

    def put_off(self, until: float) -> None:
        self.waiting.put_off(until)

    def finish(self, response: Response, now: float) -> None:
        self.robots.replace(text_of(response), now)

    def fail(self, reason: str, now: float) -> int:
        """Keep the old rules for another hour. If there are none yet, the waiting job fails too."""
        host = self.robots.host
        if host.robots_at is not None:
            self.robots.replace(host.robots, now - MAX_AGE + RETRY_DELAY)
            return 0
        return self.waiting.fail(reason, now)
