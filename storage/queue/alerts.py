"""The queue of alerts: new posts that wait for the queries, and events that wait for delivery."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from storage.database import Archive, to_json

_LISTED = "(SELECT value FROM json_each(?))"


class Baseline(NamedTuple):
    """A post's place in its thread. Time comes first, since a move changes numbers."""

    time: int
    number: int


@dataclass(frozen=True, slots=True)
class NewPosts:
    archive: Archive

    def baseline(self, thread_id: int) -> Baseline | None:
        row = self.archive.one("SELECT time, number FROM alert_baselines WHERE thread_id = ?", thread_id)
        return Baseline(*row) if row else None

    def set_baseline(self, thread_id: int, baseline: Baseline) -> None:
        self.archive.run("INSERT OR REPLACE INTO alert_baselines VALUES (?, ?, ?)", thread_id, *baseline)

    def last_post(self, thread_id: int, besides: Collection[int] = (), before: float | None = None) -> Baseline:
        row = self.archive.one(
            f"""SELECT time, number FROM posts WHERE thread_id = ? AND id NOT IN {_LISTED} AND time < coalesce(?, 9e99)
            ORDER BY time DESC, number DESC LIMIT 1""",
            *(thread_id, to_json(list(besides)), before),
        )
        return Baseline(*row) if row else Baseline(0, 0)

    def add(self, post_ids: Collection[int], after: Baseline) -> None:
        sql = f"INSERT OR IGNORE INTO new_posts SELECT id FROM posts WHERE id IN {_LISTED} AND (time, number) > (?, ?)"
        self.archive.run(sql, to_json(list(post_ids)), *after)

    def first(self, limit: int) -> list[int]:
        return self.archive.column("SELECT post_id FROM new_posts ORDER BY 1 LIMIT ?", limit)

    def drop(self, post_ids: Collection[int]) -> None:
        self.archive.run(f"DELETE FROM new_posts WHERE post_id IN {_LISTED}", to_json(list(post_ids)))


class AlertEvent(NamedTuple):
    id: int
    post_id: int | None
    text: str | None


class DeliveryState(NamedTuple):
    sent_through: int = 0
    failures: int = 0
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Outbox:
    """One alert's events. A destination that is new to it gets all that some other has yet to get."""

    archive: Archive
    alert: str

    def add_posts(self, post_ids: Iterable[int]) -> None:
        self.archive.run_many(
            "INSERT INTO alert_events (alert, post_id) VALUES (?, ?)", ((self.alert, id) for id in post_ids)
        )

    def add_text(self, text: str) -> None:
        self.archive.insert("alert_events", alert=self.alert, text=text)

    def after(self, event_id: int, limit: int) -> list[AlertEvent]:
        sql = "SELECT id, post_id, text FROM alert_events WHERE alert = ? AND id > ? ORDER BY id LIMIT ?"
        return list(map(AlertEvent._make, self.archive.all(sql, self.alert, event_id, limit)))

    def state(self, digest: str) -> DeliveryState:
        sql = "SELECT sent_through, failures, error FROM alert_destinations WHERE alert = ? AND digest = ?"
        return DeliveryState(*(self.archive.one(sql, self.alert, digest) or ()))

    def save(self, digest: str, state: DeliveryState, all_digests: Collection[str]) -> None:
        """Also forget the destinations that are no longer the alert's, and the events that all the others have had."""
        with self.archive.transaction():
            run = self.archive.run
            run("INSERT OR REPLACE INTO alert_destinations VALUES (?, ?, ?, ?, ?)", self.alert, digest, *state)
            run(
                f"DELETE FROM alert_destinations WHERE alert = ? AND digest NOT IN {_LISTED}",
                self.alert,
                to_json(list(all_digests)),
            )
            sent = min(self.state(each).sent_through for each in all_digests)
            run("DELETE FROM alert_events WHERE alert = ? AND id <= ?", self.alert, sent)

    def errors(self) -> list[str]:
        return self.archive.column("SELECT error FROM alert_destinations WHERE alert = ? AND failures", self.alert)


def count_stranded_events(archive: Archive, alerts: Collection[str]) -> dict[str, int]:
    """The events of alerts other than these, which wait in case the alert comes back."""
    sql = f"SELECT alert, count(*) FROM alert_events WHERE alert NOT IN {_LISTED} GROUP BY alert"
    return dict(map(tuple, archive.all(sql, to_json(list(alerts)))))
