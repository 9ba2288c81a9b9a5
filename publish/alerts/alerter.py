"""Tries the alerts' queries on new posts, and delivers what is waiting."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Iterator

from chancore import ChanURI
from config import Config, ConfigError
from publish.alerts import health
from publish.alerts.destinations import Destination, destinations_of
from publish.alerts.messages import Entry, Message, compose
from storage.database import Archive
from storage.queue import DeliveryState, NewPosts, Outbox, Source, StoredWatches, count_stranded_events
from storage.read import PostSearch
from storage.rows import get_thread
from storage.search import Query, QueryError, parse_query

log = logging.getLogger(__name__)

POSTS_AT_ONCE = 5000
EVENTS_IN_DIGEST = 500
HEALTH_EVERY, FIRST_RETRY, LONGEST_RETRY = 10, 5, 900  # seconds
HEALTH_SHARE = 0.02  # of the time, at most, goes to measuring health


class Alerter:
    """Only the process that holds the crawler's lock may run one. A bad query or URL raises a ConfigError here."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._queries = [(alert, _parse(alert.query)) for alert in config.alerts if alert.query]
        self._destinations: defaultdict[str, dict[str, Destination]] = defaultdict(dict)  # by alert, then by digest
        for alert in config.alerts:
            self._destinations[alert.name] |= {each.digest: each for each in destinations_of(alert)}
        if len({(alert.name, alert.query) for alert in config.alerts}) > len(self._destinations):
            raise ConfigError("two alerts with different queries have one name: rename one")
        self._gaps = {alert.name: alert.every for alert in config.alerts}
        self._due: dict[object, float] = {}  # by the monotonic clock, so a restart tries everything at once
        self._is_first_run = True

    def run(self) -> list[str]:
        """Do all that is due, and return what went wrong."""
        with Archive.write(self._config, create=False) as archive:
            if self._is_first_run:
                self._is_first_run = False
                for name, count in count_stranded_events(archive, self._destinations).items():
                    log.warning("%d unsent messages wait for an alert named %r, which the config lacks", count, name)
            while post_ids := NewPosts(archive).first(POSTS_AT_ONCE):
                self._match(archive, post_ids)
            self._check_health(archive)
            errors = (
                self._deliver(Outbox(archive, name), destination)
                for name, destinations in self._destinations.items()
                for destination in destinations.values()
            )
            return list(filter(None, errors))

    def send_tests(self, only: str | None) -> Iterator[tuple[str, str | None]]:
        """Send a test to each destination of one alert or of all, and yield its name with what went wrong."""
        for name, destinations in self._destinations.items():
            message = Message(f"chanvault: {name}", [Entry("This is a test. The alert can reach you here.")])
            for destination in destinations.values() if only in (None, name) else ():
                yield destination.name, destination.send(message)

    def _match(self, archive: Archive, post_ids: list[int]) -> None:
        stored, new = range(post_ids[0], post_ids[-1] + 1), set(post_ids)
        matched: dict[str, list[int]] = {}
        threads: set[int] = set()
        for alert, query in self._queries:
            found = PostSearch(archive, query, stored=stored, must_hold=False).hits(oldest_first=True)
            hits = [hit for hit in found if hit.post_id in new]
            matched[alert.name] = [hit.post_id for hit in hits]
            threads.update(hit.thread_id for hit in hits if alert.follow)
        with archive.transaction():
            waiting = set(NewPosts(archive).first(POSTS_AT_ONCE))  # a move may have merged some away meanwhile
            for name, ids in matched.items():
                Outbox(archive, name).add_posts(id for id in ids if id in waiting)
            for thread in filter(None, (get_thread(archive, id) for id in sorted(threads))):
                StoredWatches(archive).add_if_new(ChanURI.parse(thread.uri), Source.ALERT, {"media": "full"})
            NewPosts(archive).drop(post_ids)

    def _check_health(self, archive: Archive) -> None:
        names, began = {alert.name for alert in self._config.alerts if alert.health}, time.monotonic()
        if not names or began < self._due.get("health", 0):
            return
        problems = health.current_problems(archive, time.time())
        with archive.transaction():
            for line in health.take_changes(archive, problems):
                for name in names:
                    Outbox(archive, name).add_text(line)
        self._due["health"] = began + max(HEALTH_EVERY, (time.monotonic() - began) / HEALTH_SHARE)

    def _deliver(self, outbox: Outbox, destination: Destination) -> str | None:
        """A message is marked as sent only after it is, so a kill can repeat one but never lose it."""
        key, digests = (outbox.alert, destination.digest), self._destinations[outbox.alert].keys()
        if time.monotonic() < self._due.get(key, 0):
            return None
        state = outbox.state(destination.digest)
        while events := outbox.after(state.sent_through, EVENTS_IN_DIGEST):
            message = compose(outbox.archive, outbox.alert, events)
            if error := message and destination.send(message):
                outbox.save(destination.digest, DeliveryState(state.sent_through, state.failures + 1, error), digests)
                self._due[key] = time.monotonic() + min(FIRST_RETRY * 2 ** min(state.failures, 16), LONGEST_RETRY)
                return f"{error}; it will be tried again"
            outbox.save(destination.digest, state := DeliveryState(events[-1].id), digests)
            self._due[key] = time.monotonic() + self._gaps[outbox.alert]
        return None


def _parse(query: str) -> Query:
    try:
        return parse_query(query)
    except QueryError as error:
        raise ConfigError(f"the query of the alert {query!r}: {error}") from None
