"""What a takedown leaves public that its complainant may care about."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from storage.database import Archive, to_json
from storage.read import PostSearch, Reader
from storage.rows import read_quotes
from storage.search import parse_query
from storage.takedowns.erase import LISTED
from storage.takedowns.removals import plan_hash_removal
from storage.write.withheld import places_of_posts

NUMBERS_PER_QUERY = 40  # a query may have only so many parts


class Leftovers(NamedTuple):
    """The URIs of other posts."""

    same_file: list[str]
    quoting: list[str]


def hashes_of_attachments(archive: Archive, file_ids: Sequence[int]) -> list[str]:
    """The hashes of their full files. A thumbnail's is left out, since unrelated files can share one."""
    rows = archive.all(f"SELECT md5, sha256, key FROM files WHERE id IN {LISTED}", to_json(file_ids))
    return sorted({hash for row in rows for hash in row if hash and len(hash) in (32, 64) and hash.isalnum()})


def find_leftovers(archive: Archive, post_ids: Collection[int], file_ids: Collection[int]) -> Leftovers:
    """Call it before these posts and attachments are taken down."""
    reader = Reader(archive)
    twins = set(plan_hash_removal(archive, hashes_of_attachments(archive, list(file_ids))).files) - set(file_ids)
    with_file = archive.column(
        f"SELECT DISTINCT post_id FROM files f WHERE id IN {LISTED} AND {reader.visibility.file('f')}",
        to_json(list(twins)),
    )
    same_file = [names.uri for id in with_file if (names := reader.post_names(id))]
    gone = {names.message_id for id in post_ids if (names := reader.post_names(id))}
    replies = filter(None, map(reader.post, _possible_replies(archive, post_ids)))
    return Leftovers(same_file, [post["uri"] for post in replies if not gone.isdisjoint(post["quotes"])])


def _possible_replies(archive: Archive, post_ids: Collection[int]) -> list[int]:
    """The other posts that quote a board and number of these. It spares making a record of each that has the number."""
    sql = f"SELECT board, number FROM ({places_of_posts(f'p.id IN {LISTED}')})"
    places = set(archive.tuples(sql, to_json(list(post_ids))))
    numbers = sorted({str(number) for _, number in places})
    mentioning: set[int] = set()
    for start in range(0, len(numbers), NUMBERS_PER_QUERY):
        query = parse_query(" OR ".join(numbers[start : start + NUMBERS_PER_QUERY]))
        # SQLite finds a number at once, and a takedown must not wait for a cluster.
        hits = PostSearch(archive, query, use_cluster=False).hits(oldest_first=True)
        mentioning.update(hit.post_id for hit in hits)
    rows = archive.tuples(
        f"SELECT p.id, b.name, quotes FROM posts p JOIN boards b ON b.id = first_board_id WHERE p.id IN {LISTED}",
        to_json(list(mentioning.difference(post_ids))),
    )
    return sorted(
        id
        for id, board, quotes in rows
        if any((quote.board or board, quote.number) in places for quote in read_quotes(quotes))
    )
