"""Carries in a record the digests that its text would not give again.

LynxChan and jschan tell what a poster typed, and a post's digest is made from that. Only the marked-up text is kept,
so without its digest a restored post would not be known after a move.
"""

from __future__ import annotations

from chancore import MessageId, ThreadRecord
from storage.database import Archive, to_json
from storage.write import digest_of

_TELL_WHAT_WAS_TYPED = ("lynxchan", "jschan")


def with_digests(archive: Archive, record: ThreadRecord) -> ThreadRecord:
    origin = record["suppliers"][0]
    if record["registry"].get(origin, {}).get("engine") not in _TELL_WHAT_WAS_TYPED or "mirrored_from" in record:
        return record
    posts = [post for post in record["posts"] if not post.get("removed") and not post["ghost"]]
    for index, digest in archive.all(
        """SELECT key, digest FROM json_each(?2) CROSS JOIN boards b CROSS JOIN posts p
        WHERE (supplier, b.name, authority) = (?1, json_extract(value, '$[1]'), '') AND digest IS NOT NULL
            AND (first_board_id, first_number, sub_number, time)
                = (b.id, json_extract(value, '$[2]'), 0, json_extract(value, '$[3]'))""",
        *(origin, to_json([tuple(MessageId.parse(post["message_id"])) for post in posts])),
    ):
        if digest != digest_of(posts[index]):
            posts[index]["digest"] = digest.to_bytes(8, signed=True).hex()
    return record
