"""The boards and threads that a crawl was asked to take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

from chancore import Place, Supplier
from config import Watch
from config.file_rules import FileRule
from crawler.schedule.track_state import widest
from storage.queue import CaptureOptions, Reason, Track, TrackFilter

UNDECIDED = CaptureOptions("none", False, [])  # until the filters have seen the opening post


def capture_options(watch: Watch, named: bool = False) -> CaptureOptions:
    """A watch's options with their defaults, which are wider for a thread that the operator named."""
    rule = FileRule(watch.file_types, watch.max_file_size)
    media = watch.media or ("full" if named or any(rule) else "thumbs")
    failover = named if watch.failover is None else watch.failover
    return CaptureOptions(media, failover, [watch.label] if watch.label else [], (rule,))


@dataclass(slots=True)
class Scope:
    one_pass: bool
    thorough: bool = False  # recheck every thread, whatever its catalog says
    all_named: bool = False  # also follow the threads that were named to earlier crawls
    boards: dict[int, list[Watch]] = field(default_factory=dict)
    sites: dict[str, list[Watch]] = field(default_factory=dict)  # watched whole
    suppliers: set[str] = field(default_factory=set)
    sites_in_pass: set[str] = field(default_factory=set)  # a board that is discovered later joins its site's pass
    named: set[Place] = field(default_factory=set)
    scheduled: set[Place] = field(default_factory=set)  # named threads that wait for their schedule
    _watched: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # boards, by supplier
    _continuous: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def options_for(
        self, board_id: int, subject: str | None, text: str | None, on_timeout: Callable[[str], None] | None = None
    ) -> CaptureOptions | None:
        """How to capture a thread that opens like this, or None if no watch of the board wants it."""
        watches = self.boards.get(board_id, ())
        wanting = [capture_options(watch) for watch in watches if watch.wants(subject, text, on_timeout)]
        return widest(wanting) if wanting else None

    def add_board(self, supplier: str, board_id: int, watch: Watch) -> bool:
        """Returns False if the board had this watch already."""
        if is_new := watch not in (watches := self.boards.setdefault(board_id, [])):
            watches.append(watch)
            self._watched[supplier].add(board_id)
            if watch.continuous and not self.one_pass:
                self._continuous[supplier].add(board_id)
        return is_new

    def clear_boards(self) -> None:
        """Forget every board and site, so that the watches that remain can add theirs again."""
        for each in (self.boards, self.sites, self._watched, self._continuous):
            each.clear()

    def lists_often_enough(self, track: Track) -> bool:
        """Whether a catalog will show the thread's changes as soon as they are wanted."""
        continuous = self._continuous[track.supplier]
        wanted_at_once = track.reason is Reason.NAMED or track.watch_board_id in continuous
        return track.listed and track.board_id in (continuous if wanted_at_once else self.boards)

    def continuous_boards(self) -> list[int]:
        return sorted(chain(*self._continuous.values()))

    def tracks(self, supplier: Supplier) -> TrackFilter:
        """The tracks whose urgent visits and back-fill this crawl takes."""
        named = () if self.all_named else self.named
        return TrackFilter(supplier.id, _boards_of(supplier, self._watched), self.all_named, named)

    def continuous_tracks(self, supplier: Supplier) -> TrackFilter:
        """The tracks that are also polled and swept. A watch with a schedule has that done only in its passes."""
        return TrackFilter(supplier.id, _boards_of(supplier, self._continuous), not self.one_pass, self.scheduled)


def _boards_of(supplier: Supplier, by_supplier: defaultdict[str, set[int]]) -> list[int]:
    """A third-party archive is also sent threads from the watches of the origins that it holds."""
    return [id for each in (supplier.id, *supplier.archives) for id in by_supplier[each]]
