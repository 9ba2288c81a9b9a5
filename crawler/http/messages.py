"""Requests and responses as the crawler's core sees them, with no network in sight."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import formatdate, parsedate_to_datetime
from functools import cache
from importlib.metadata import version
from urllib.parse import urljoin

import orjson

MAX_PAGE_SIZE = 32 * 1024**2  # after decompression; the largest real catalogs and threads are a tenth of it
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


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int  # 0 if nothing usable came, and `error` says why
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    error: str | None = None
    too_large: bool = False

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
        start = self.body[:256].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
        return start.startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<title", b"<h1", b"<meta"))

    @property
    def is_challenge(self) -> bool:
        return "cf-mitigated" in self.headers or (self.is_html and b"_cf_chl_opt" in self.body)

    def modified(self, now: float) -> float | None:
        """A date in the future is a fault of the site's, and would make every later copy look stale."""
        date = parse_date(self.headers.get("last-modified"))
        return date if date and date < (parse_date(self.headers.get("date")) or now) + _CLOCK_SLACK else None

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


class Unusable(ValueError):
    """The response says nothing about what was asked for."""


class Job:
    """One request, and what to do with its answer. `finish` and `fail` run inside that answer's transaction."""

    url: str
    what: str  # for messages: "lain/a"
    validator: str | None = None
    max_size: int = MAX_PAGE_SIZE
    wants_json = True

    def headers(self) -> dict[str, str]:
        return orjson.loads(self.validator) if self.validator else {}

    def owns(self, url: str) -> bool:
        """Whether a redirect may be followed there."""
        raise NotImplementedError

    def understands(self, response: Response) -> bool:
        """Whether `finish` wants this redirect or refusal itself."""
        return False

    def prepare(self, response: Response) -> Callable[[], None] | None:
        """Slow work that must be done before `finish`, outside its transaction and off the event loop."""
        return None

    def finish(self, response: Response, now: float) -> None:
        """Takes 200, 304 and "not found". Raises a ValueError, before any write, if the body is no use."""
        raise NotImplementedError

    def fail(self, reason: str, now: float) -> int:
        """Plan another try. Returns how many tries in a row have failed."""
        raise NotImplementedError
