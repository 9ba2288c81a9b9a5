"""The row types that writers and readers share, and the plain look-ups that load them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson

from chancore import Evidence, Place, Quote, State
from chancore.posts import quote_of
from storage.database import Archive

# Why a post is no longer in its thread.
Fate = Literal["deleted", "rolled off", "left behind", "removed"]


class Board(NamedTuple):
    id: int
    supplier: str
    name: str
    authority: str  # '' for our own captures
    title: str | None
    has_archive: bool | None


class Hop(NamedTuple):
    id: int
    thread_id: int
    position: int
    board_id: int
    board: str
    number: int
    ts: int | None

    @property
    def place(self) -> Place:
        return Place(self.board, self.number)


@dataclass(frozen=True, slots=True)
class Lead:
    """A site's unconfirmed claim that a thread has moved."""

    evidence: Evidence
    board: str
    number: int | None
    by_staff: bool = False
    notice: int | None = None  # the number of the post that says so
    via: tuple[tuple[str, int], ...] = ()  # redirects that were passed on the way
    guessed: int | None = None  # the last number that we tried, where the site named only a board
    refuted: bool = False


@dataclass(frozen=True, slots=True)
class Thread:
    id: int
    supplier: str
    authority: str
    uri: str
    ts: int
    archives: str
    opener_id: int | None
    state: State
    locked: bool
    last_post_time: int | None
    first_seen: float | None
    last_seen: float | None
    open_at: float | None
    lead: Lead | None
    hops: tuple[Hop, ...]

    @property
    def here(self) -> Hop:
        return self.hops[-1]


def find_board(archive: Archive, supplier: str, name: str, authority: str = "") -> Board | None:
    row = archive.one("SELECT * FROM boards WHERE (supplier, name, authority) = (?, ?, ?)", supplier, name, authority)
    return Board(*row) if row else None


def get_board(archive: Archive, id: int) -> Board:
    return Board(*archive.all("SELECT * FROM boards WHERE id = ?", id)[0])


def all_boards(archive: Archive) -> list[Board]:
    return [Board(*row) for row in archive.all("SELECT * FROM boards ORDER BY supplier, name, authority")]


def get_thread(archive: Archive, id: int) -> Thread | None:
    row = archive.one(
        """SELECT t.id, b.supplier, b.authority, uri, ts, archives, opener_id, state, locked, last_post_time,
            first_seen, last_seen, open_at, lead
        FROM threads t JOIN boards b ON b.id = t.board_id WHERE t.id = ?""",
        id,
    )
    if not row:
        return None
    columns: dict[str, Any] = dict(row, hops=tuple(_hops(archive, "thread_id = ?", id)))
    if row["lead"]:
        lead = orjson.loads(row["lead"])
        columns["lead"] = Lead(**lead | {"via": tuple(map(tuple, lead["via"]))})
    return Thread(**columns)


def load_thread(archive: Archive, id: int) -> Thread:
    """Return a thread that is known to exist."""
    thread = get_thread(archive, id)
    assert thread, f"no thread {id}"
    return thread


def _hops(archive: Archive, where: str, *parameters: object) -> list[Hop]:
    rows = archive.all(
        f"""SELECT h.id, thread_id, position, board_id, b.name, number, ts
        FROM hops h JOIN boards b ON b.id = board_id WHERE {where} ORDER BY position, h.id""",
        *parameters,
    )
    return [Hop(*row) for row in rows]


def last_stored_post(archive: Archive) -> int:
    """Return the highest id that a post has had. None is given twice, so it tells which posts are stored later."""
    return max(archive.value("SELECT coalesce(max(id), 0) FROM posts"), archive.state.last_post_id.get() or 0)


def hops_at(archive: Archive, board_id: int, number: int) -> list[Hop]:
    """Return one hop for each thread that has had this number on this board."""
    return _hops(archive, "board_id = ? AND number = ?", board_id, number)


def write_quotes(quotes: Iterable[Quote], written_on: str) -> str | None:
    """Words such as `12`, `g/12` for another board, and `12_1` for a ghost post."""
    words = (_quote_word(quote, written_on) for quote in quotes)
    return " ".join(dict.fromkeys(word for word in words if " " not in word)) or None


def _quote_word(quote: Quote, written_on: str) -> str:
    number = f"{quote.number}_{quote.sub_number}" if quote.sub_number else str(quote.number)
    return number if quote.board in (None, written_on) else f"{quote.board}/{number}"


def read_quotes(quotes: str | None) -> list[Quote]:
    parts = (word.rpartition("/") for word in (quotes or "").split(" ") if word)
    return [quote_of(board or None, *map(int, number.split("_"))) for board, _, number in parts]
