"""When a host may be asked again, and which answers count as failures. Pure; capture and mirrors both go by it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from crawler.http.messages import NOT_FOUND, Response, parse_date
from storage.queue import Host

TOLERATED_FAILURES = 3  # in a row: so few may be chance, and cause no pause
SERVING_ALLOWANCE = 0.09  # the share of the interval that the host is assumed to spend on its answer
LONGEST_PAUSE = 900
LONGEST_RETRY_AFTER = 86400

_CHALLENGE = "the site answers with a browser challenge"
_WEB_PAGE = "the site answers with a web page in place of JSON"
# The failures by which a host shuts programs out. The others pass by themselves.
REFUSALS = (_CHALLENGE, _WEB_PAGE, "HTTP 401 (login required)", "HTTP 403 (blocked)")


class Failure(NamedTuple):
    reason: str
    affects_host: bool = True  # False if only the one URL is at fault
    retry_after: float | None = None


def find_failure(response: Response, wants_json: bool, now: float) -> Failure | None:
    """What is wrong with a response, as far as can be told without parsing its body."""
    status, wait = response.status, retry_after(response.headers, now)
    if response.error:
        return Failure(response.error, affects_host=not response.too_large)
    if response.is_challenge:
        return Failure(_CHALLENGE, retry_after=wait)
    if status == 200 and wants_json and response.is_html:
        return Failure(_WEB_PAGE)
    if status in (200, 304, *NOT_FOUND):
        return None
    if location := response.location:
        return Failure(f"redirected to {location[:200]}, which is not followed", affects_host=False)
    meaning = {401: " (login required)", 403: " (blocked)", 429: " (too many requests)"}.get(status, "")
    return Failure(f"HTTP {status}{meaning}", status >= 500 or bool(meaning), wait)


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """The seconds that a Retry-After header asks for, whether it gives a number or a date."""
    text = headers.get("retry-after", "").strip()
    if text.isascii() and text.isdecimal():
        return min(float(text[:20]), LONGEST_RETRY_AFTER)
    date = parse_date(text)
    return date and min(max(0, date - (parse_date(headers.get("date")) or now)), LONGEST_RETRY_AFTER)


def next_request_at(host: Host, interval: float, skip_back_off: bool = False) -> float:
    """The earliest time for the host's next request. A pause that the host itself asked for is never skipped."""
    paused_until = 0 if skip_back_off and not host.told_to_wait else host.paused_until
    return max(host.last_request + interval, paused_until)


def record_request(host: Host, sent: float, answered: float, interval: float) -> None:
    """Start the next interval from about when the headers came, since the request may have reached the host late."""
    host.last_request = max(host.last_request, sent, answered - SERVING_ALLOWANCE * interval)


def record_outcome(host: Host, failure: Failure | None, now: float, skip_back_off: bool = False) -> None:
    """A success ends the host's pause. Past the tolerated failures, each one doubles it."""
    if failure is None:
        host.failures, host.paused_until, host.told_to_wait, host.error, host.error_at = 0, 0, False, None, None
    elif failure.affects_host:
        host.failures += 1
        host.error, host.error_at = failure.reason, now
        our_pause = back_off(host.failures - TOLERATED_FAILURES, first=2, longest=LONGEST_PAUSE)
        their_pause = failure.retry_after or 0
        host.paused_until = now + (their_pause if skip_back_off and their_pause else max(our_pause, their_pause))
        host.told_to_wait = their_pause > 0


def back_off(failures: int, first: float, longest: float) -> float:
    return min(first * 2.0 ** min(failures - 1, 30), longest) if failures > 0 else 0
