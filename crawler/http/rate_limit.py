"""When a host may be asked again, and what its answers say of its health. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from crawler.http.messages import NOT_FOUND, Response, parse_date
from storage.queue.hosts import Host

SCATTERED = 3  # failures in a row that may be chance, and cost no pause
SERVING_ALLOWANCE = 0.09  # of the gap between requests: time that the host itself spends on an answer
LONGEST_PAUSE = 900
LONGEST_RETRY_AFTER = 86400


class Trouble(NamedTuple):
    reason: str
    of_host: bool = True  # as opposed to one URL
    retry_after: float | None = None


def trouble(response: Response, wants_json: bool, now: float) -> Trouble | None:
    """What is wrong with a response, before its body is read."""
    status = response.status
    if response.error:
        return Trouble(response.error, of_host=not response.too_large)
    if response.is_challenge:
        return Trouble("the site answers with a browser challenge", retry_after=retry_after(response.headers, now))
    if status == 200 and wants_json and response.is_html:
        return Trouble("the site answers with a web page in place of JSON")
    if status in (200, 304, *NOT_FOUND):
        return None
    if location := response.location:
        return Trouble(f"redirected to {location[:200]}, which is not followed", of_host=False)
    meaning = {401: " (login required)", 403: " (blocked)", 429: " (too many requests)"}.get(status, "")
    return Trouble(f"HTTP {status}{meaning}", status >= 500 or bool(meaning), retry_after(response.headers, now))


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    text = headers.get("retry-after", "").strip()
    if text.isascii() and text.isdecimal():
        return min(float(text[:20]), LONGEST_RETRY_AFTER)
    date = parse_date(text)
    return date and min(max(0, date - (parse_date(headers.get("date")) or now)), LONGEST_RETRY_AFTER)


def note_answer(host: Host, found: Trouble | None, now: float) -> None:
    """Scattered errors cost nothing; a run of them doubles the pause each time."""
    if found is None:
        host.failures, host.paused_until, host.told_to_wait, host.error, host.error_at = 0, 0, False, None, None
    elif found.of_host:
        host.failures += 1
        host.error, host.error_at = found.reason, now
        ours = back_off(host.failures - SCATTERED, first=2, longest=LONGEST_PAUSE)
        host.paused_until = now + max(ours, found.retry_after or 0)
        host.told_to_wait = (found.retry_after or 0) >= ours and bool(found.retry_after)


def counted_from(sent: float, answered: float, interval: float) -> float:
    """When a request is taken to have reached its host. It may have been held up, so that is near its answer."""
    return max(sent, answered - SERVING_ALLOWANCE * interval)


def back_off(failures: int, first: float, longest: float) -> float:
    return min(first * 2.0 ** min(failures - 1, 30), longest) if failures > 0 else 0
