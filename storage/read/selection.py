"""Which threads or posts a command takes: of those that the archive holds, or of those that an import offers."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from chancore import ChanURI, MessageId, State, TagURI
from chancore.names import BoardTarget, Name, board_named, message_named, supplier_of
from chancore.partial_names import FileHash, FileName, Number, PartialName
from storage.database import Archive, to_json
from storage.read.lookup import find_boards, find_name, rank
from storage.read.site_files import stated_stem
from storage.search import Query

_LISTED = "(SELECT value FROM json_each(?))"
_SUPPLIERS = "substr(t.uri, 1, instr(t.uri, '/') - 1)"  # as in chan:4chan-desuarchive.org


class OfferedThread(NamedTuple):
    """What a selection needs to know of a thread that an import offers."""

    uri: ChanURI
    ts: int
    last_alive: float
    state: State
    labels: Collection[str] = ()
    opener_id: str | None = None  # the message id of its first post
    message_ids: Collection[str] = ()  # of its posts, with their aliases
    authority: str | None = None  # of its tags
    files: Collection[str] = ()  # their hashes, and the site's names for them

    @staticmethod
    def names_of_file(hashes: Iterable[str | None], extra: dict[str, Any], url: str | None) -> list[str]:
        return list(filter(None, (*hashes, stated_stem(extra, url))))


@dataclass(frozen=True, slots=True)
class Selection:
    """Empty parts narrow nothing. A board takes every thread that has stood on it, and any other name one thread.

    The parts that test threads are applied twice: to an offered thread by the methods here, and to the archive by
    `thread_condition`. The rest choose among the posts of those threads, and apply to the archive only: see `Selected`.
    """

    targets: tuple[Name, ...] = ()
    since: int | None = None  # threads started at or after this time
    until: int | None = None  # ... and before this one
    states: tuple[State, ...] = ()
    labels: tuple[str, ...] = ()
    query: Query | None = None  # the posts that a search finds
    sample: int | None = None  # at most this many posts, drawn at random
    seed: int = 0
    whole_threads: bool = False  # with the other posts of their threads
    include_hidden: bool = False
    partial_names: tuple[PartialName, ...] = ()  # more targets, for an import, whose source must complete them

    @property
    def takes_posts(self) -> bool:
        """Whether it chooses single posts, and not only threads."""
        return self.query is not None or self.sample is not None

    @property
    def board_names(self) -> list[Name]:
        return [name for name in self.targets if board_named(name)]

    @property
    def thread_names(self) -> list[Name]:
        """The targets that mean one thread, by its own name or that of a post in it."""
        return [name for name in self.targets if not board_named(name)]

    def may_take_board(self, board: str) -> bool:
        """Whether any thread on a board of this name could be taken."""

        def may_be_on_board(name: Name) -> bool:
            if isinstance(name, ChanURI):
                return board in name.boards
            named = board_named(name) or message_named(name)
            return named is not None and named.board in (None, board)

        return not self.targets or bool(self.partial_names) or any(map(may_be_on_board, self.targets))

    def passes_filters(self, thread: OfferedThread) -> bool:
        return (
            (self.since is None or thread.ts >= self.since)
            and (self.until is None or thread.ts < self.until)
            and (not self.states or thread.state in self.states)
            and (not self.labels or not set(self.labels).isdisjoint(thread.labels))
        )

    def takes_outright(self, thread: OfferedThread) -> bool:
        """Whether the thread is taken whichever threads the `thread_names` turn out to mean."""
        takes_all = not (self.targets or self.partial_names)
        in_targets = takes_all or any(_stood_on(name, thread) for name in self.board_names)
        return in_targets and self.passes_filters(thread)

    @property
    def awaited_names(self) -> list[Name | PartialName]:
        """The targets whose threads are known only once an import has read all of its source."""
        return [*self.thread_names, *self.partial_names]

    def ranks(self, thread: OfferedThread) -> dict[Name | PartialName, tuple[float, ...]]:
        """The `awaited_names` that may mean this thread. Each means the thread to which it gives the lowest rank."""
        return {name: found for name in self.awaited_names if (found := _rank(name, thread))}


def _same_authority(name: Name, thread: OfferedThread) -> bool:
    return not isinstance(name, TagURI) or name.authority.lower() == thread.authority


def _stood_on(name: Name, thread: OfferedThread) -> bool:
    target, uri = board_named(name), thread.uri
    on_board = target is not None and target.supplier in uri.suppliers and target.board in (None, *uri.boards)
    return on_board and _same_authority(name, thread)


def _rank_by_number(name: Number, thread: OfferedThread) -> tuple[float, ...] | None:
    """A thread with the number comes before one with such a post, and an earlier holder before a later one."""
    if name.supplier not in (None, *thread.uri.suppliers) or name.thread not in (None, *thread.uri.threads):
        return None
    hops = (hop for hop in thread.uri.hops if hop.number == name.number and name.board in (None, hop.board))
    if not name.ghost and name.time in (None, thread.ts) and any(hops):
        return 0, thread.ts
    ending = f"/{name.number}_{name.ghost}." if name.ghost else f"/{name.number}."
    for id in (MessageId.parse(text) for text in thread.message_ids if ending in text):
        if id.number == name.number and name.board in (None, id.board) and name.time in (None, id.time):
            return 1, id.time
    return None


def _rank(name: Name | PartialName, thread: OfferedThread) -> tuple[float, ...] | None:
    """Orders threads as `find_name` does."""
    if isinstance(name, Number):
        return _rank_by_number(name, thread)
    if isinstance(name, FileHash | FileName):
        return (0,) if (name.hash if isinstance(name, FileHash) else name.stem) in thread.files else None
    if isinstance(name, ChanURI):
        shared_hops = [index for index, hop in enumerate(name.hops) if hop in thread.uri.hops]
        if not shared_hops or name.suppliers[0] != thread.uri.suppliers[0]:
            return None
        return -shared_hops[-1], *rank(name, str(thread.uri), thread.ts, thread.last_alive)
    message_id = str(message_named(name))
    if not _same_authority(name, thread):
        return None
    if isinstance(name, TagURI) and name.kind == "thread" and message_id == thread.opener_id:
        return (0,)
    return (1,) if message_id in thread.message_ids else None


def not_held(archive: Archive, selection: Selection) -> list[Name]:
    return [name for name in selection.targets if not (find_boards(archive, name) or find_name(archive, name))]


def _targets_condition(archive: Archive, selection: Selection) -> tuple[str, list[object]]:
    named = [found.thread_id for name in selection.thread_names if (found := find_name(archive, name))]
    board_ids: dict[str | None, list[int]] = {}  # by the third-party archive that their threads must have come through
    for name in selection.board_names:
        for board in find_boards(archive, name):
            copied = isinstance(name, BoardTarget) and name.supplier != board.supplier
            board_ids.setdefault(supplier_of(name) if copied else None, []).append(board.id)
    alternatives, values = [f"id IN {_LISTED}"], [to_json(named)]
    for through, ids in board_ids.items():
        sql = f"EXISTS (SELECT 1 FROM hops WHERE thread_id = t.id AND +board_id IN {_LISTED})"
        alternatives.append(f"{sql} AND instr({_SUPPLIERS} || '-', ?)" if through else sql)
        values += [to_json(ids), f"-{through}-"] if through else [to_json(ids)]
    return f"({' OR '.join(alternatives)})", [*values]


def thread_condition(archive: Archive, selection: Selection) -> tuple[str, list[object]]:
    """The SQL condition that a thread `t` must meet, with its parameters. It leaves out the query and the sample."""
    parts = [_targets_condition(archive, selection) if selection.targets else ("true", [])]
    if selection.since is not None:
        parts.append(("+ts >= ?", [selection.since]))
    if selection.until is not None:
        parts.append(("+ts < ?", [selection.until]))
    if selection.states:
        parts.append((f"state IN {_LISTED}", [to_json(selection.states)]))
    if selection.labels:
        parts.append(
            (f"id IN (SELECT thread_id FROM thread_labels WHERE label IN {_LISTED})", [to_json(selection.labels)])
        )
    return " AND ".join(sql for sql, _ in parts), [value for _, values in parts for value in values]
