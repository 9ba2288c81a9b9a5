"""What a peer may change here.

The domain in a tag speaks for it. Any other peer is a relay, which speaks only for the copies that came through it.
Nobody speaks for our own captures.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from chancore import ChanURI, MessageId, TagURI, ThreadRecord, supplier_id_for
from crawler.ingest.record import prepare_posts, restore
from crawler.ingest.record_route import RecordLocator
from storage.database import Archive
from storage.federation import (
    awaits_restoration,
    copy_sources,
    discard_copy,
    erase_copy,
    forget_withdrawals,
    note_restoration,
    withdraw,
)
from storage.read import authority_of, find_message, find_tag
from storage.rows import hops_at
from storage.takedowns import delete_unused_blobs
from storage.write import label_thread, threads_of_posts


@dataclass(frozen=True, slots=True)
class Peer:
    """Call its methods inside a transaction. They raise ValueError for what no honest peer would send."""

    archive: Archive
    domain: str  # whom the operator trusts it to be
    now: float

    def take_thread(self, record: ThreadRecord, restored_at: float | None = None) -> bool:
        """Store a validated record, unless this peer has no say in it.

        `restored_at` is when the peer last showed again something in the thread that it had hidden.
        """
        tag = self._checked_tag(record)
        if not (authority := authority_of(self.archive, tag)) or self._came_through_us(record):
            return False
        touched = self._touched(record, tag)
        others = [id for id, source in touched.items() if source != self.domain]
        if others and not self.issued(tag):
            return False
        if restored_at is not None:
            others += self._make_way_for_restoration(record, tag, restored_at, touched.keys() - others)
        dropped = [discard_copy(self.archive, id) for id in others]  # the original replaces a relay's account

        copy = _passed_on(record, supplier_id_for(self.domain))
        id = restore(self.archive, copy, self.now, authority=authority, mirrored_from=self.domain).thread_id
        if restored_at is not None:
            note_restoration(self.archive, id, restored_at)
        for labels, blobs in dropped:
            label_thread(self.archive, id, labels)
            delete_unused_blobs(self.archive, blobs)
        return True

    def _make_way_for_restoration(self, record: ThreadRecord, tag: TagURI, time: float, held: set[int]) -> list[int]:
        """Return the copy to discard, if its tombstones would keep out what the record shows again."""
        if self.issued(tag):
            forget_withdrawals(self.archive, record, tag.authority)
        found = find_tag(self.archive, tag)
        is_stale = found and found.thread_id in held and awaits_restoration(self.archive, found.thread_id, time)
        return [found.thread_id] if found and is_stale else []

    def take_tombstone(self, tag: TagURI, file: str | None) -> None:
        """With `file`, only that attachment of the post is removed."""
        if not authority_of(self.archive, tag):
            return
        if self.issued(tag):
            withdraw(self.archive, str(tag), file)  # a relay may offer it yet
        if not (found := find_tag(self.archive, tag)):
            return
        if self.issued(tag) or copy_sources(self.archive, [found.thread_id])[found.thread_id] == self.domain:
            erase_copy(self.archive, found, file, self.now)

    def issued(self, tag: TagURI) -> bool:
        return tag.domain == self.domain

    def _checked_tag(self, record: ThreadRecord) -> TagURI:
        if "tag" not in record or not record["message_id"]:
            raise ValueError("it has no tag")
        tag = TagURI.parse(record["tag"])
        if tag != TagURI.mint(tag.authority.lower(), "thread", record["message_id"]) or "@" in tag.domain:
            raise ValueError(f"{tag} is not the tag of a thread that opens with {record['message_id']}")
        if not tag.is_canonical(url := record.get("canonical_url", tag.canonical_url)):
            raise ValueError(f"{url} is not a canonical URL for {tag}")
        if not self.issued(tag) and "mirrored_from" not in record and self.archive.authority != tag.authority:
            raise ValueError(
                f"the peer offers it as its own, under a tag of {tag.domain}; if that is who it is, "
                f'set domain = "{tag.domain}" in its [[mirror]]'
            )
        return tag

    def _came_through_us(self, record: ThreadRecord) -> bool:
        domain = self.archive.config.domain
        return domain is not None and supplier_id_for(domain) in record["suppliers"][1:]

    def _touched(self, record: ThreadRecord, tag: TagURI) -> dict[int, str | None]:
        """Return the held threads that storing this record would change, with the peer that each came through."""
        locator, posts = RecordLocator(self.archive, record["suppliers"][0], tag.authority), prepare_posts(record)
        held = locator.held_posts(posts.unplaced, posts.moved)
        ids = threads_of_posts(self.archive, held.values())
        if opener := find_message(self.archive, MessageId.parse(tag.name), tag.authority):
            ids.add(opener.thread_id)
        ids.update(locator.held_threads(ChanURI.parse(record["uri"]), record["ts"], posts.route, ids))
        if not self.issued(tag):  # a relay may not even say that a post once stood in another's thread
            stops = {(stop["board"], stop["thread"]) for post in posts.moved.values() for stop in post.get("stops", ())}
            for board, number in stops - set(zip(record["boards"], record["ids"], strict=True)):
                ids.update(hop.thread_id for hop in hops_at(self.archive, locator.held_board_id(board) or 0, number))
        return copy_sources(self.archive, ids)


def _passed_on(record: ThreadRecord, supplier: str) -> ThreadRecord:
    """Return the record as our copy has it: through one more archive, and with nothing that reaches beyond it."""

    def extended(uri: str, suppliers: list[str]) -> str:
        return str(replace(ChanURI.parse(uri), suppliers=(*suppliers, supplier)))

    copy = record.copy()
    copy["uri"], copy["suppliers"] = extended(record["uri"], record["suppliers"]), [*record["suppliers"], supplier]
    copy["posts"] = [post | {"suppliers": [*post["suppliers"], supplier]} for post in record["posts"]]
    # An entry that claimed to hold a board would be shown as an archive of our own threads.
    copy["registry"] = {id: entry | {"archives": {}, "file_boards": {}} for id, entry in record["registry"].items()}
    return copy
