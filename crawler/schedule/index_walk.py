"""When to read a board's numbered index pages, on an engine whose catalog is optional. Pure.

Tinyboard's catalog is a theme that may be missing and, by default, is rebuilt only for a new thread. So it is compared
with the first index page, which is always current. If it lags, or is missing, the index pages take its place.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

COMPARE_EVERY = 30  # seconds
COMPARE_WHEN_CURRENT = 3600  # once the catalog has been seen to change without a new thread
CATALOG_RETRY = 86400  # seconds for which the index pages stand in for the catalog
SHORTEST_WALK_GAP, LONGEST_WALK_GAP = 30, 600  # seconds between two readings of every index page


@dataclass(slots=True)
class Listing:
    """What the pages of one reading of a board have shown so far."""

    numbers: list[int] = field(default_factory=list)
    unchanged: set[int] = field(default_factory=set)
    new_posts: int = 0
    shown: list[tuple[int, int]] = field(default_factory=list)  # the number and time of each post


class WholeListing(NamedTuple):
    """A reading of every index page."""

    at: float
    pages: int
    threads: int


@dataclass(frozen=True, slots=True)
class Counts:
    """The reply count of each thread on a page, in order."""

    replies: Mapping[int, int]
    modified: float | None
    has_next: bool = False


def catalog_lags(catalog: Counts, front: Counts) -> bool:
    """Whether the catalog lacks a change that the first index page shows. That page must have been fetched first."""
    if not catalog.replies:
        return bool(front.replies)
    if not (catalog.modified and front.modified) or catalog.modified == front.modified:
        return any(count > catalog.replies.get(number, count) for number, count in front.replies.items())
    if catalog.modified > front.modified:
        return False
    # A sticky thread that the catalog does not mark can push others off the first page.
    expected = list(catalog.replies)[: len(front.replies) // 2 if front.has_next else None]
    lists_ended_thread = any(number not in front.replies for number in expected)
    return lists_ended_thread or any(catalog.replies.get(number) != count for number, count in front.replies.items())


def hides_changes(before: Sequence[int], listing: Listing) -> bool:
    """Whether the later pages must be read too: more threads were bumped than fit so far, or one is missing."""
    if not listing.numbers or listing.numbers[-1] not in listing.unchanged or listing.numbers[-1] not in before:
        return True
    return not set(before[: before.index(listing.numbers[-1])]).issubset(listing.numbers)


@dataclass(slots=True)
class Walk:
    """What one crawl remembers of a board's pages. None of it is needed after a restart."""

    front: Counts | None = None  # the first index page, until the catalog has been compared with it
    front_status: int | None = None  # 200 if it could be read, 404 if it is missing
    front_validator: str | None = None
    catalog_link: str | None = None
    compared_at: float = -math.inf
    catalog_is_current: bool = False
    has_listed: bool = False  # in this crawl
    page: int = 1  # the next one to read
    listing: Listing = field(default_factory=Listing)
    reads_every_page: bool = False
    last_whole: WholeListing | None = None
    short_walks: int = 0  # since then
    thread_urls: dict[int, str] = field(default_factory=dict)  # of threads that have a slug

    def should_compare(self, now: float) -> bool:
        return abs(now - self.compared_at) >= (COMPARE_WHEN_CURRENT if self.catalog_is_current else COMPARE_EVERY)

    def should_read_every_page(self, now: float) -> bool:
        """Only that shows a reply without a bump further down. It takes at most half of a busy board's requests."""
        if not self.last_whole:
            return True
        gap = abs(now - self.last_whole.at)
        return gap >= LONGEST_WALK_GAP or (gap >= SHORTEST_WALK_GAP and self.short_walks >= self.last_whole.pages)

    def end(self, now: float, read_every_page: bool) -> None:
        if read_every_page:
            self.last_whole, self.short_walks = WholeListing(now, self.page, len(self.listing.numbers)), 0
        else:
            self.short_walks += 1
        self.page = 1
