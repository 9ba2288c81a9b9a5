"""Jobs and responses as plain values, and the limits on redirects and size that every request keeps to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import formatdate, parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO
from urllib.parse import urljoin

import orjson

from storage.losses import Cause

MAX_PAGE_SIZE = 32 * 1024**2  # after decompression; the largest real catalogs and threads are a tenth of it
MAX_REDIRECTS = 3
NOT_FOUND = (404, 410)
_CLOCK_SLACK = 60  # seconds by which a site's machines may disagree


@cache
def user_agent(contact: str | None) -> str:
    return f"chanvault/{version('chanvault')} (imageboard archiver{f'; +{contact}' if contact else ''})"


def parse_date(text: str | None) -> float | None:
    try:
        return parsedate_to_datetime(text or "").timestamp()
    except (ValueError, OverflowError):
        return None


def is_web_page(body: bytes) -> bool:
    start = body[:256].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    return start.startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<title", b"<h1", b"<meta"))


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int  # 0 if nothing usable came, and `error` says why
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    error: str | None = None
    too_large: bool = False
    file: IO[bytes] | None = None  # all of a large file, of which `body` is then only the start

    @property
    def location(self) -> str | None:
        if self.status not in (301, 302, 303, 307, 308) or "location" not in self.headers:
            return None
        try:
            return urljoin(self.url, self.headers["location"])
        except ValueError:
            return None

    @property
    def is_html(self) -> bool:
        return is_web_page(self.body)

    @property
    def is_challenge(self) -> bool:
        return "cf-mitigated" in self.headers or (self.is_html and b"_cf_chl_opt" in self.body)

    def modified(self, now: float) -> float | None:
        """Last-Modified as a Unix time. A date in the future is ignored, or every later copy would look stale."""
        date = parse_date(self.headers.get("last-modified"))
        return date if date and date < (parse_date(self.headers.get("date")) or now) + _CLOCK_SLACK else None

    def predates(self, modified: float | None) -> bool:
        """Whether the site's clock is now behind a date that it gave before, so that a 304 means nothing."""
        date = parse_date(self.headers.get("date"))
        return bool(date and modified and date + _CLOCK_SLACK < modified)

    def validator(self, now: float) -> str | None:
        """The headers, as JSON, that ask for this URL again only if it has changed."""
        headers, modified = {}, self.modified(now)
        if modified and (parse_date(self.headers.get("date")) or int(now)) == modified:
            # Dates count whole seconds, so a second change in this one would hide behind a 304.
            return orjson.dumps({"If-Modified-Since": formatdate(modified - 1, usegmt=True)}).decode()
        if modified:
            headers["If-Modified-Since"] = self.headers["last-modified"]
        if "etag" in self.headers:
            headers["If-None-Match"] = self.headers["etag"]
        return orjson.dumps(headers).decode() if headers else None


def too_large(url: str, max_size: int) -> Response:
    """What stands in for a response whose body, once decompressed, is past the limit."""
    return Response(url, 0, error=f"the answer is larger than {max_size:,} bytes, the limit", too_large=True)


def redirect(response: Response, url: str) -> Response:
    return Response(response.url, 302, headers={"location": url})


def may_follow(response: Response, redirects: int, is_allowed: Callable[[str], bool]) -> bool:
    """Whether to follow this response after `redirects` others: only to an allowed URL, and never out of HTTPS."""
    url = response.location
    if not url or redirects >= MAX_REDIRECTS:
        return False
    leaves_https = response.url.startswith("https:") and not url.startswith("https:")
    return is_allowed(url) and not leaves_https


class Unusable(ValueError):
    """The response says nothing about what was asked for."""


class Job:
    """One request, and what to do with its answer. `finish` and `fail` run inside that answer's transaction."""

    url: str
    description: str  # for messages: "lain/a"
    failure_cause: Cause | None = None  # for the lane's reports of its failures; None if the job makes its own
    validator: str | None = None
    max_size: int = MAX_PAGE_SIZE
    spool_folder: Path | None = None  # for a full file, which may take long and is kept there while it arrives
    wants_json = True

    def headers(self) -> dict[str, str]:
        return orjson.loads(self.validator) if self.validator else {}

    def owns(self, url: str) -> bool:
        """Whether a redirect may be followed there."""
        raise NotImplementedError

    def interpret(self, response: Response) -> Response:
        """The response as the lane is to take it. A job that needs one more request gives a redirect."""
        return response

    def handles_itself(self, response: Response) -> bool:
        """Whether `finish` takes this response although it is a redirect or an error."""
        return False

    def prepare(self, response: Response) -> Callable[[], None] | None:
        """Slow work that must be done before `finish`, outside its transaction and off the event loop."""
        return None

    def put_off(self, until: float) -> None:
        """Keep the queue from offering this job before then. It counts no failure."""
        raise NotImplementedError

    def finish(self, response: Response, now: float) -> None:
        """Store a 200, a 304 or a "not found". Raises a ValueError, before any write, if the body is unusable."""
        raise NotImplementedError

    def fail(self, reason: str, now: float) -> int:
        """Plan another try. Returns how many tries in a row have failed."""
        raise NotImplementedError
