"""A check's requests, which keep to capture's manners: the rate limit, robots.txt, and the supplier's own hosts."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from chancore import Supplier
from crawler.http import rate_limit, robots
from crawler.http.messages import MAX_PAGE_SIZE, NOT_FOUND, Response, may_follow
from storage.queue import Budget, host_of

LONGEST_CRAWL_DELAY = 30  # seconds; at a slower pace, capture can't keep up with a board
FORBIDDEN = "the site's robots.txt forbids it"

Fetch = Callable[[str, dict[str, str], int], Awaitable[Response]]  # from a URL, its headers and a limit on its size


class Answer(NamedTuple):
    response: Response
    problem: str | None = None  # why capture could not use it
    at: float = 0  # by our clock

    @property
    def is_missing(self) -> bool:
        """Whether the site answers, but has no such thing at this address."""
        return self.response.status in NOT_FOUND or (self.response.status == 200 and bool(self.problem))

    def describe(self) -> str:
        """The problem, with the HTTP status and the URL."""
        status, url = self.response.status, self.response.url
        if not status or (self.problem or "").startswith("HTTP "):
            return f"{self.problem} at {url}"
        return f"HTTP {status} at {url}" + (f": {self.problem}" if self.problem else "")


class HostRules(NamedTuple):
    answer: Answer  # to the request for robots.txt; it has a problem if the rules can't be known
    rules: robots.Rules


@dataclass
class Recorder:
    """Keeps each response in a folder, as two files that are named by its turn."""

    folder: Path

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def keep(self, response: Response) -> None:
        head = next(path for turn in count(1) if not (path := self.folder / f"{turn:02}.headers").exists())
        lines = [response.url, response.error or f"HTTP {response.status}"]
        lines += [f"{name}: {value}" for name, value in response.headers.items() if name != "set-cookie"]
        head.write_text("\n".join(lines) + "\n", "utf-8")
        head.with_suffix(".body").write_bytes(response.body)


@dataclass
class Client:
    fetch: Fetch
    recorder: Recorder | None = None
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    _answers: dict[str, Answer] = field(default_factory=dict)  # of pages, so that none is asked for twice
    _rules: dict[str, HostRules] = field(default_factory=dict)
    _last_request: dict[tuple[str, Budget], float] = field(default_factory=dict)
    _reached: set[str] = field(default_factory=set)
    _refusals: dict[str, Answer] = field(default_factory=dict)  # a host that turns us away is asked nothing more

    async def page(self, supplier: Supplier, url: str, wants_json: bool = True) -> Answer:
        if url not in self._answers:
            self._answers[url] = await self._get(supplier, url, "pages", {}, MAX_PAGE_SIZE, wants_json)
        return self._answers[url]

    async def page_again(self, supplier: Supplier, url: str, headers: dict[str, str], wants_json: bool) -> Answer:
        return await self._get(supplier, url, "pages", headers, MAX_PAGE_SIZE, wants_json)

    async def file(self, supplier: Supplier, url: str, max_size: int) -> Answer:
        return await self._get(supplier, url, "media", {}, max_size, wants_json=False)

    def has_reached(self, url: str) -> bool:
        """Whether the URL's host has answered any request."""
        return host_of(url) in self._reached

    async def rules(self, supplier: Supplier, url: str) -> HostRules | None:
        """The robots.txt of a URL's host, or None where the supplier's API rules govern instead."""
        if supplier.api_rules:
            return None
        if (host := host_of(url)) not in self._rules:
            owns = partial(robots.is_robots_url, supplier)
            response, redirects = await self._send(supplier, f"{host}/robots.txt", "pages", {}, robots.MAX_SIZE), 0
            while response.location and may_follow(response, redirects, owns):
                response = await self._send(supplier, response.location, "pages", {}, robots.MAX_SIZE)
                redirects += 1
            no_rules = robots.means_no_rules(supplier, response)
            answer = Answer(response, None, self.clock()) if no_rules else self._judge(response, wants_json=False)
            rules = robots.Rules(robots.text_of(response))
            if rules.delay > LONGEST_CRAWL_DELAY:
                answer = answer._replace(
                    problem=f"it asks for {rules.delay:.0f} s between requests, too slow to keep up"
                )
            self._rules[host] = HostRules(answer, rules)
        return self._rules[host]

    async def _get(
        self, supplier: Supplier, url: str, budget: Budget, headers: dict[str, str], max_size: int, wants_json: bool
    ) -> Answer:
        redirects = 0
        while True:
            if refusal := self._refusals.get(host_of(url)):
                return refusal
            known = await self.rules(supplier, url)
            if known and known.answer.problem:
                return known.answer
            if known and not known.rules.allows(url):
                return Answer(Response(url, 0), FORBIDDEN)
            response = await self._send(supplier, url, budget, headers, max_size)
            if not response.location or not may_follow(response, redirects, supplier.owns):
                return self._judge(response, wants_json)
            url, redirects = response.location, redirects + 1

    async def _send(self, supplier: Supplier, url: str, budget: Budget, headers: dict[str, str], size: int) -> Response:
        host = host_of(url)
        rate = supplier.requests_per_second if budget == "pages" else supplier.media_requests_per_second
        interval = max(1 / rate, self._rules[host].rules.delay if host in self._rules else 0)
        # The last request may have been for robots.txt, which counts against both budgets.
        last = self._last_request.get((host, budget), self._last_request.get((host, "pages")))
        if last is not None:
            await self.sleep(min(max(last + interval - self.clock(), 0), interval))
        response = await self.fetch(url, headers, size)
        self._last_request[host, budget] = self.clock()
        if response.status:
            self._reached.add(host)
        if self.recorder:
            self.recorder.keep(response)
        return response

    def _judge(self, response: Response, wants_json: bool) -> Answer:
        failure = rate_limit.find_failure(response, wants_json, now := self.clock())
        not_found = f"HTTP {response.status}" if response.status in NOT_FOUND else None
        answer = Answer(response, failure.reason if failure else not_found, now)
        if failure and (failure.retry_after or response.status == 429 or response.is_challenge):
            self._refusals[host_of(response.url)] = answer
        return answer
