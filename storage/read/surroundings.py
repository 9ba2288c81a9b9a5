"""The posts that one post's page links to, found without reading its whole thread."""

from __future__ import annotations

from chancore import MessageId
from storage.database import Archive, to_json
from storage.read.lookup import find_message
from storage.read.records import Reader
from storage.search.index import ID_BITS, ID_MASK, LAST_TIME

LONG_THREAD = 1000  # posts; in a longer thread, replies are found through the search index


def surrounding_posts(reader: Reader, thread_id: int, post_id: int, authority: str) -> set[int]:
    """Return the ids of the post, its neighbours in time, the posts that it quotes, and those that may quote it."""
    archive = reader.archive
    if not (post := reader.post(post_id)):
        return set()
    quoted = (find_message(archive, MessageId.parse(id), authority) for id in post["quotes"])
    numbers = {post["number"], *(stop["number"] for stop in post.get("stops", ()))}
    neighbours = archive.column(
        """SELECT id FROM posts WHERE thread_id = ?1 AND time
        BETWEEN coalesce((SELECT max(time) FROM posts WHERE thread_id = ?1 AND time < ?2), ?2)
        AND coalesce((SELECT min(time) FROM posts WHERE thread_id = ?1 AND time > ?2), ?2)""",
        *(thread_id, post["time"]),
    )
    return {
        *neighbours,
        *(found.post_id for found in quoted if found and found.post_id),
        *_quoting(archive, thread_id, numbers, post["time"]),
    }


def _quoting(archive: Archive, thread_id: int, numbers: set[int], time: int) -> list[int]:
    """Return the thread's posts whose quotes hold one of the numbers, on whichever board."""
    count, last = archive.all("SELECT post_count, last_post_time FROM threads WHERE id = ?", thread_id)[0]
    quotes = """EXISTS (SELECT 1 FROM json_each(?2)
        WHERE instr(' ' || replace(replace(quotes, '/', ' '), '_', ' ') || ' ', ' ' || value || ' '))"""
    if count <= LONG_THREAD:
        sql = f"SELECT id FROM posts WHERE thread_id = ?1 AND quotes IS NOT NULL AND {quotes}"
        return archive.column(sql, thread_id, to_json(list(numbers)))
    return archive.column(
        f"""SELECT p.id FROM search s CROSS JOIN posts p ON p.id = s.rowid & {ID_MASK}
        WHERE search MATCH ?3 AND s.rowid BETWEEN ?4 AND ?5 AND +thread_id = ?1 AND {quotes}""",
        *(thread_id, to_json(list(numbers)), " OR ".join(f'"{number}"' for number in numbers)),
        *(min(time, LAST_TIME) << ID_BITS, min(last, LAST_TIME) << ID_BITS | ID_MASK),
    )
