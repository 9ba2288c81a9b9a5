"""One pull from one peer: its feed to the end, then its files, then its labels."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from chancore import TagURI, ThreadRecord
from chancore.hosts import domain_of
from chancore.limits import MAX_RECORD_SIZE
from config import Config, Mirror
from crawler.ingest.validate import validate_record
from crawler.mirrors import files
from crawler.mirrors.client import Client, PeerError, Stopped, TooLarge, json_object
from crawler.mirrors.labels import check_match
from crawler.mirrors.lookup import ask_webfinger, confirmed_url
from crawler.mirrors.trust import Peer
from storage.database import Archive
from storage.errors import ConstraintError
from storage.federation import Labels, PeerState
from storage.losses import Cause, Ledger
from storage.takedowns import scrub_or_warn

MAX_ERRORS = 20  # reported in one pull

log = logging.getLogger(__name__)


@dataclass(slots=True)
class PullResult:
    threads: int = 0
    errors: list[str] = field(default_factory=list)


class _Tombstone(BaseModel):
    tag: str
    file: str | None = None


class _Page(BaseModel):
    version: Literal[1]
    domain: str | None
    moved_to: str | None = None
    offer: list[str]
    threads: list[Any]  # checked one by one, so that a bad one doesn't hold up the rest
    tombstones: list[_Tombstone] = []
    too_large: list[str] = []
    restored: dict[str, float] = {}
    cursor: str
    more: bool


def pull(config: Config, mirror: Mirror, stop: threading.Event) -> PullResult:
    """Bring our copy of what `mirror` offers up to date. Stopped or killed at any point, the next call goes on."""
    with Archive.write(config) as archive, Client(config, mirror.url, stop) as client:
        session = _Pull(archive, mirror, client, stop)
        with suppress(Stopped):
            session.run()
        return PullResult(session.threads, [f"mirror {mirror.domain}: {problem}" for problem in session.problems])


@dataclass
class _Pull:
    archive: Archive
    mirror: Mirror
    client: Client
    stop: threading.Event
    threads: int = 0
    problems: list[str] = field(default_factory=list)
    asked_webfinger: bool = False

    def run(self) -> None:
        archive, domain = self.archive, self.mirror.domain
        if (wait := PeerState(archive, domain).progress().retry_at - time.time()) > 0:
            self._report(f"it asked us to wait, and {wait:.0f} s remain")
            return
        with self._reporting_failure():
            self._catch_up()
        for label, tag in Labels(archive).all_matches():
            if (theirs := TagURI.parse(tag)).domain.lower() == domain:
                check_match(archive, label, theirs, self.stop)
        archive.state.mirror_error(domain).set(next(iter(self.problems), None))

    def _catch_up(self) -> None:
        """Read the feed, then fetch files. During a long backlog the feed is read again, as it may bring takedowns."""
        started, next_reading = time.time(), 0.0
        while True:
            if time.time() >= next_reading:
                try:
                    self._read_feed()
                finally:
                    scrub_or_warn(self.archive)
                next_reading = time.time() + self.mirror.every
            if not (due := PeerState(self.archive, self.mirror.domain).due_files(started)):
                return
            for problem in files.fetch(self.archive, self.client, self.mirror.domain, due):
                self._report(problem)

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except PeerError as error:
            PeerState(self.archive, self.mirror.domain).set_retry_at(time.time() + error.wait)
            self._report(str(error))
        except OSError as error:
            self._report(f"cannot store or erase a file: {error}")

    def _report(self, problem: str) -> None:
        if len(self.problems) < MAX_ERRORS:
            self.problems.append(problem)

    def _read_feed(self) -> None:
        """The cursor is saved after its page, and storing a record twice changes nothing."""
        cursor, media, _ = PeerState(self.archive, self.mirror.domain).progress()
        if media != self.mirror.media:  # the threads behind the cursor may have files that are wanted now
            cursor = None
        seen_cursors = {cursor}
        while True:
            page = self._page(cursor)
            if not cursor and not page.offer:
                log.warning("mirror %s offers nothing: its config needs offer, domain and founded", self.mirror.domain)
            peer = Peer(self.archive, self.mirror.domain, time.time())
            for tombstone in page.tombstones:  # first, so that a flood of threads cannot delay a takedown
                with self._skipping_if_invalid(tombstone.tag), self.archive.transaction():
                    peer.take_tombstone(TagURI.parse(tombstone.tag), tombstone.file)
            for data in page.threads:
                with self._skipping_if_invalid(data.get("uri") if isinstance(data, dict) else data):
                    self._store_thread(peer, validate_record(data), page.restored)
            for uri in page.too_large:
                self._note_too_large(uri)
            PeerState(self.archive, self.mirror.domain).save_cursor(page.cursor, self.mirror.media)
            if not page.more:
                break
            if page.cursor in seen_cursors:
                raise PeerError("its feed promises more, but does not advance")
            seen_cursors.add(cursor := page.cursor)
        if page.moved_to and page.moved_to != domain_of(self.mirror.url):
            log.warning(
                'mirror %s has moved: to follow it, set url = "https://%s" and domain = "%s" in its [[mirror]]',
                *(self.mirror.domain, page.moved_to, self.mirror.domain),
            )

    def _note_too_large(self, uri: str) -> None:
        """The feed names it only when it changes, so the ledger keeps it in `status` after this pull."""
        name, reason = f"{uri!r:.200}", f"its record is past the limit of {MAX_RECORD_SIZE:,} bytes"
        self._report(f"left out {name}: {reason}")
        item = f"{name} from {self.mirror.domain}"
        Ledger(self.archive).report(Cause.THREAD_TOO_LARGE_TO_MIRROR, self.mirror.domain, item, time.time(), reason)

    @contextmanager
    def _skipping_if_invalid(self, name: object) -> Iterator[None]:
        if self.stop.is_set():
            raise Stopped
        try:
            yield
        except (ValueError, ConstraintError) as error:
            self._report(f"refused {name!r:.200}: {error}")

    def _page(self, cursor: str | None) -> _Page:
        query = {"cursor": cursor} if cursor else {}
        try:
            answer = self.client.get("/mirror/feed", query)
        except TooLarge:  # chanvault 1.0 bounds a page only by its number of posts
            answer = self.client.get("/mirror/feed", {**query, "limit": "1"})
        if answer.status == 400 and cursor:
            return self._page(None)
        if answer.status != 200:
            raise PeerError(f"{self.mirror.url}/mirror/feed answers {answer.status}: is that a `chanvault serve`?")
        try:
            page = _Page.model_validate(json_object(answer))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise PeerError(f"its feed is not one that this chanvault reads ({place}: {fault['msg']})") from None
        if page.domain and page.domain != self.mirror.domain:
            raise PeerError(
                f"refused, since it says that it is {page.domain!r:.100}; "
                "if it is, make that the domain of its [[mirror]]"
            )
        if page.domain and page.domain == self.archive.config.domain:
            raise PeerError("refused, since it says that it is this archive")
        return page

    def _store_thread(self, peer: Peer, record: ThreadRecord, restored: dict[str, float]) -> None:
        with self.archive.transaction():
            if not peer.take_thread(record, restored.get(record.get("tag", ""))):
                return
            PeerState(self.archive, peer.domain).queue_files(files.wanted(record, self.mirror.media))
        self.threads += 1
        if not self.asked_webfinger and peer.issued(tag := TagURI.parse(record["tag"])):
            self.asked_webfinger = True
            self._learn_canonical_base(tag)

    def _learn_canonical_base(self, tag: TagURI) -> None:
        """Learn where the peer's canonical URLs lie. Without WebFinger, they are taken to be in the usual place."""
        with suppress(PeerError):
            if (url := confirmed_url(ask_webfinger(self.client, tag), tag)) and url.endswith(str(tag)):
                PeerState(self.archive, self.mirror.domain).set_canonical_base(url.removesuffix(str(tag)))
