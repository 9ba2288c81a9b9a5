"""Simulated posters and moderators. The same seed always gives the same history."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, count
from random import Random

from chanvault.demo import words
from chanvault.demo.model import Board, Post, Thread
from chanvault.demo.site import Site

_DISTINCT_PICTURES = 100_000  # few enough that some are posted twice
_THREADS_CONSIDERED = 2


@dataclass(frozen=True, slots=True)
class Habits:
    """How often the crowd does each thing, as a share of posts unless a comment says otherwise."""

    new_threads: float = 0.03
    sage: float = 0.05
    quotes: float = 0.5
    pictures: float = 0.0  # of replies; above 0, every opening post has one. Drawing takes a few milliseconds
    deleted_replies: float = 0.02
    deleted_threads: float = 0.05  # of threads
    deletion_delay: float = 180  # mean seconds from posting to deletion
    edits: float = 0.001
    deleted_files: float = 0.001
    moves: float = 0.0


class Crowd:
    """Posts `rate` times a second from `start` on. The nth board gets a share that falls as 1 / n ** `skew`."""

    def __init__(
        self,
        site: Site,
        start: float,
        rate: float,
        *,
        seed: int = 0,
        habits: Habits | None = None,
        skew: float = 1.0,
        boards: Iterable[str] | None = None,
    ) -> None:
        self.site, self.rate, self.habits = site, rate, habits or Habits()
        self._random = Random(seed)
        self._boards = [site.boards[name] for name in boards or site.boards]
        self._weights = list(accumulate(rank**-skew for rank in range(1, len(self._boards) + 1)))
        self._start = start
        self._next_post = start + self._random.expovariate(rate)
        self._pending_deletions: list[tuple[float, int, Post]] = []
        self._serial = count()

    def fill(self, threads: int | None = None, replies: int = 5) -> None:
        """Backdate `threads` threads on each board (by default its capacity), with `replies` each on average."""
        for board in self._boards:
            wanted = board.capacity if threads is None else threads
            for age in range(wanted, 0, -1):
                began = self._start - 60 * age
                thread = self._start_thread(board, began)
                length = self._random.randint(0, 2 * replies)
                for position in range(length):
                    self._reply(thread, began + 60 * position / length)

    def advance(self, now: float) -> None:
        """Do all that happens up to `now`. The outcome does not depend on the steps taken to get there."""
        while True:
            if self._pending_deletions and self._pending_deletions[0][0] <= min(now, self._next_post):
                due, _, post = heapq.heappop(self._pending_deletions)
                self._delete(post, due)
            elif self._next_post <= now:
                self._post(self._next_post)
                self._next_post += self._random.expovariate(self.rate)
            else:
                return

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _post(self, now: float) -> None:
        [board] = self._random.choices(self._boards, cum_weights=self._weights)
        thread = None if self._chance(self.habits.new_threads) else self._pick_thread(board)
        if thread is None:
            post, risk = self._start_thread(board, now).opener, self.habits.deleted_threads
        else:
            self._moderate(thread, now)
            post, risk = self._reply(thread, now), self.habits.deleted_replies
        if self._chance(risk):
            due = now + self._random.expovariate(1 / self.habits.deletion_delay)
            heapq.heappush(self._pending_deletions, (due, next(self._serial), post))

    def _pick_thread(self, board: Board) -> Thread | None:
        """Choose a thread to reply to: one of a few near the top of the board, weighted by popularity."""
        threads = [thread for thread in board.threads.values() if not thread.locked]
        if not threads:
            return None
        seen = [threads[-1 - int(len(threads) * self._random.random() ** 4)] for _ in range(_THREADS_CONSIDERED)]
        return self._random.choices(seen, [_popularity(thread) for thread in seen])[0]

    def _pictures(self, share: float) -> list[int]:
        return [self._random.randrange(_DISTINCT_PICTURES)] if self._chance(share) else []

    def _start_thread(self, board: Board, now: float) -> Thread:
        text, subject = words.comment(self._random), words.subject(self._random)
        pictures = self._pictures(1 if self.habits.pictures else 0)
        return self.site.start(board.name, now, text, subject=subject, pictures=pictures)

    def _reply(self, thread: Thread, now: float) -> Post:
        return self.site.reply(
            thread,
            now,
            words.comment(self._random),
            quotes=[self._random.choice(thread.posts[-8:])] if self._chance(self.habits.quotes) else [],
            name=words.name(self._random),
            pictures=self._pictures(self.habits.pictures),
            sage=self._chance(self.habits.sage),
        )

    def _moderate(self, thread: Thread, now: float) -> None:
        post = self._random.choice(thread.posts)
        if self._chance(self.habits.edits):
            self.site.edit(post, now, words.comment(self._random))
        if self._chance(self.habits.deleted_files) and post.files:
            self.site.delete_file(post, now)
        if self._chance(self.habits.moves) and len(self._boards) > 1:
            destination = self._random.choice([board for board in self._boards if board is not thread.board])
            self.site.move(thread, destination.name, now, notice=self._chance(0.5))

    def _delete(self, post: Post, now: float) -> None:
        if post.fate or post.thread.state != "live":
            return
        if post is post.thread.opener:
            self.site.delete_thread(post.thread, now)
        else:
            self.site.delete_reply(post, now)


def _popularity(thread: Thread) -> float:
    """Fixed for each thread, and very unequal: most die young, and a few reach the bump limit."""
    unpopularity = thread.route[0].number * 0.6180339887 % 1  # the golden ratio scatters any numbers evenly
    return 1 / (0.01 + unpopularity)
