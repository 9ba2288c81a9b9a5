"""Who took a post down."""

from __future__ import annotations

from chancore import MessageId
from storage.database import Archive
from storage.read.lookup import find_message


def removed_by(archive: Archive, id: MessageId, authority: str) -> str:
    """For a tombstone, return the authority that took it down. As in `boards`, '' stands for this archive."""
    if not authority or not (found := find_message(archive, id, authority)):
        return ""
    ours = archive.value(
        """SELECT 1 FROM posts p JOIN boards b ON b.id = first_board_id JOIN removals r
        ON (r.supplier, r.board) = (b.supplier, b.name)
            AND (r.number, r.sub_number, r.time) = (p.first_number, p.sub_number, p.time)
        WHERE p.id = ?1
        UNION ALL SELECT 1 FROM withheld_posts WHERE post_id = ?1 AND reason = 'hidden'
        UNION ALL SELECT 1 FROM posts p JOIN boards b ON b.id = first_board_id JOIN hidden_boards h
        ON (h.supplier, h.name) = (b.supplier, b.name) WHERE p.id = ?1""",
        found.post_id,
    )
    return "" if ours else authority
