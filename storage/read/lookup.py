"""The one look-up from a name to the thread, the post or the boards that the archive holds under it."""

from __future__ import annotations

from typing import NamedTuple

from chancore import ChanURI, MessageId, TagURI
from chancore.names import Name, board_named, message_named
from storage.database import Archive
from storage.rows import Board, all_boards


class Found(NamedTuple):
    thread_id: int
    post_id: int | None = None  # None also when the post that was named isn't held


def find_name(archive: Archive, name: Name) -> Found | None:
    """The thread or the post that a name means. None also for the name of anything else."""
    if isinstance(name, ChanURI):
        return find_uri(archive, name)
    if isinstance(name, TagURI):
        return find_tag(archive, name)
    return find_message(archive, name) if isinstance(name, MessageId) else None


def find_boards(archive: Archive, name: Name) -> list[Board]:
    """The boards that a name means. A third-party archive's board stands for the board that it copies."""
    if not (target := board_named(name)):
        return []
    site = archive.registry.get(target.supplier)
    suppliers = (target.supplier, *(site.archives if site else ()))
    boards = [b for b in all_boards(archive) if b.supplier in suppliers and target.board in (None, b.name)]
    return [b for b in boards if b.authority == authority_of(archive, name)] if isinstance(name, TagURI) else boards


def authority_of(archive: Archive, tag: TagURI) -> str:
    """The `boards.authority` under which this tag's resources are held: '' for our own."""
    authority = f"{tag.domain.lower()},{tag.date}"
    return "" if authority == archive.authority else authority


def find_tag(archive: Archive, tag: TagURI) -> Found | None:
    """The thread or the post that a tag names, in the copy of the archive that issued it."""
    if not (id := message_named(tag)):
        return None
    if tag.kind == "post":
        return find_message(archive, id, authority_of(archive, tag))
    thread_id = find_thread_of_opener(archive, id, authority_of(archive, tag))
    return Found(thread_id) if thread_id else None


def find_uri(archive: Archive, uri: ChanURI) -> Found | None:
    """Any hop finds the thread. A post that has left for another thread is found there."""
    for board, number in reversed(uri.hops):
        holders = archive.all(
            """SELECT t.id, t.ts, t.uri, b.authority, h.id AS hop_id,
                max(t.ts, coalesce(s.last_seen, t.last_post_time, 0)) AS last_alive
            FROM boards b JOIN hops h ON h.board_id = b.id JOIN threads t ON t.id = h.thread_id
                JOIN thread_sightings s ON s.thread_id = t.id
            WHERE b.supplier = ? AND b.name = ? AND h.number = ?""",
            *(uri.suppliers[0], board, number),
        )
        if not holders:
            continue
        best = min(holders, key=lambda row: (rank(uri, row["uri"], row["ts"], row["last_alive"]), row["authority"]))
        if uri.post is None or (board, number) != uri.hops[-1]:
            return Found(best["id"])
        post = archive.one(
            """SELECT thread_id, id FROM posts WHERE (thread_id, hop_id, number, sub_number) = (?1, ?2, ?3, ?4)
            UNION ALL SELECT thread_id, p.id FROM stops s JOIN posts p ON p.id = s.post_id
            WHERE (s.hop_id, s.number, p.sub_number) = (?2, ?3, ?4)""",
            *(best["id"], best["hop_id"], uri.post, uri.ghost or 0),
        )
        return Found(*post) if post else Found(best["id"])
    return None


def rank(name: ChanURI, held_uri: str, started: int, last_alive: float) -> tuple[bool, float, int]:
    """Orders the threads that have had one number, with the one that `name` means first.

    That is the one with all of its hops, then the one alive nearest to its `ts`, then the oldest.
    """
    other_route = len(name.hops) > 1 and not set(name.hops) <= set(ChanURI.parse(held_uri).hops)
    if name.ts is None or name.ts == started:
        return other_route, -1, started
    return other_route, max(started - name.ts, name.ts - last_alive, 0), started


def message_id_of(first_board: Board, first_number: int, sub_number: int, time: int, archives: str) -> str:
    """From a post's columns. A ghost post is named after the archive that it was written on."""
    if not sub_number:  # as MessageId writes it, in a third of the time
        return f"{first_board.supplier}/{first_board.name}/{first_number}.{time}"
    supplier = archives.partition("-")[0] or first_board.supplier
    return str(MessageId(supplier, first_board.name, first_number, time, sub_number))


def find_message(archive: Archive, id: MessageId, authority: str | None = None) -> Found | None:
    """A post by its message id or an alias: our own copy first, or that of one `authority` ('' is ours)."""
    post = archive.one(
        """WITH named AS (
            SELECT * FROM boards WHERE name = ?2 AND (supplier = ?1 OR ?4) AND (?6 IS NULL OR authority = ?6)
        )
        SELECT p.thread_id, p.id, b.authority FROM named b CROSS JOIN posts p ON p.first_board_id = b.id
        WHERE (first_number, sub_number, time) = (?3, ?4, ?5)
            AND (NOT ?4 OR substr(p.archives || '-', 1, length(?1) + 1) = ?1 || '-')
        UNION ALL
        SELECT p.thread_id, p.id, b.authority FROM named b CROSS JOIN stops s ON s.board_id = b.id
            JOIN posts p ON p.id = s.post_id
        WHERE (s.number, p.sub_number, s.time) = (?3, ?4, ?5)
        ORDER BY 3""",
        *(id.supplier, id.board, id.number, id.sub_number, id.time, authority),
    )
    return Found(post[0], post[1]) if post else None


def find_thread_of_opener(archive: Archive, id: MessageId, authority: str | None = None) -> int | None:
    """The thread that a message id names: the one that the post opened, even if a merge has taken the post away."""
    found = find_message(archive, id, authority)
    return thread_opened_by(archive, found) if found else None


def thread_opened_by(archive: Archive, found: Found) -> int:
    """The thread that a post opened or, if it opened none, the one that it is in."""
    opened: int | None = archive.value(
        """SELECT t.id FROM stops s JOIN hops h ON h.id = s.hop_id JOIN threads t ON t.id = h.thread_id
        WHERE s.post_id = ?1 AND t.opener_id = ?1""",
        found.post_id,
    )
    return opened or found.thread_id
