"""What a crawl was asked to take, and on what terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, get_args

from chancore import Place, Supplier
from config import Media, Watch
from storage.database import to_json
from storage.queue.tracks import Reach, Track
from storage.write.boards import Board


class Terms(NamedTuple):
    media: Media
    failover: bool
    labels: list[str]

    @classmethod
    def of(cls, watch: Watch, by_hand: bool) -> Terms:
        media = watch.media or ("full" if by_hand else "thumbs")
        return cls(media, by_hand if watch.failover is None else watch.failover, [watch.label] if watch.label else [])

    @classmethod
    def widest(cls, each: Iterable[Terms | Track]) -> Terms:
        media, failover, labels = zip(*((terms.media, terms.failover, terms.labels) for terms in each), strict=True)
        return cls(max(media, key=get_args(Media).index), any(failover), sorted(set().union(*labels)))

    def apply(self, track: Track) -> None:
        track.media, track.failover, track.labels = self


@dataclass(slots=True)
class Scope:
    one_pass: bool
    thorough: bool = False  # recheck every thread, whatever its catalog says
    all_by_hand: bool = False  # also follow the threads that were named to earlier crawls
    boards: dict[int, list[Watch]] = field(default_factory=dict)
    sites: dict[str, list[Watch]] = field(default_factory=dict)  # watched whole
    suppliers: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)  # whole sites whose pass has begun, for boards that are learnt late
    named: set[Place] = field(default_factory=set)
    scheduled: set[Place] = field(default_factory=set)  # named threads that wait for their schedule
    _watched: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # boards, by supplier
    _continuous: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def terms(self, board_id: int | None, subject: str | None, text: str | None) -> Terms | None:
        """None if no watch of the board wants a thread that opens like this."""
        taking = [Terms.of(watch, False) for watch in self.boards.get(board_id or 0, ()) if watch.wants(subject, text)]
        return Terms.widest(taking) if taking else None

    def watch(self, board: Board, watch: Watch) -> bool:
        """Whether this is news."""
        if is_new := watch not in (watches := self.boards.setdefault(board.id, [])):
            watches.append(watch)
            self._watched[board.supplier].add(board.id)
            if watch.continuous and not self.one_pass:
                self._continuous[board.supplier].add(board.id)
        return is_new

    def lists_often_enough(self, track: Track) -> bool:
        """Whether a catalog will show the thread's changes as soon as they are wanted."""
        continuous = self._continuous[track.supplier]
        wanted_at_once = track.watch_board_id is None or track.watch_board_id in continuous
        return track.listed and track.board_id in (continuous if wanted_at_once else self.boards)

    def continuous_boards(self) -> list[int]:
        return sorted(chain(*self._continuous.values()))

    def reach(self, supplier: Supplier) -> Reach:
        """For visits that are owed."""
        named = () if self.all_by_hand else self.named
        return Reach(supplier.id, _boards_of(supplier, self._watched), self.all_by_hand, places_json(named))

    def continuous_reach(self, supplier: Supplier) -> Reach:
        """For polls and sweeps, which a watch with a schedule has only when its time comes."""
        return Reach(
            supplier.id, _boards_of(supplier, self._continuous), not self.one_pass, places_json(self.scheduled)
        )


def _boards_of(supplier: Supplier, by_supplier: defaultdict[str, set[int]]) -> str:
    """An archive is also sent threads from the watches of the sites that it holds."""
    return to_json([id for each in (supplier.id, *supplier.archives) for id in by_supplier[each]])


def places_json(places: Iterable[Place]) -> str:
    return to_json(list(map(list, places)))
