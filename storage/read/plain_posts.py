"""A quick way to read the posts of a thread that has never moved, for a page that shows them all."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from chancore import FileRecord
from storage.read.post_records import FILE_COLUMNS, file_record
from storage.read.records import Reader

_Text = str | None
# id, whether the row is plain, number, time, its date and time, when it was deleted (0 if unknown), quotes, html and
# extra; then name, trip, capcode, poster_id and country
PlainRow = tuple[int, bool, str, str, str, int | None, _Text, str, str, _Text, _Text, _Text, _Text, _Text]

# A page shows neither a file's addresses at the source nor its `extra`.
_FILE_COLUMNS = FILE_COLUMNS.replace("url, thumb_url, banned, extra", "NULL, NULL, banned, NULL")


class PlainPosts(NamedTuple):
    """A row is plain if it and its files say all that there is to show. For any other post, use its record."""

    rows: list[PlainRow]  # in the order of the thread's record
    files: dict[int, list[FileRecord]]  # by post id
    opener_id: int  # of the plain posts, it alone can have a subject, which is the thread's


def read_plain_posts(reader: Reader, thread_id: int) -> PlainPosts | None:
    """Return None for a thread that may not be shown, or in which anything has moved."""
    archive, shown = reader.archive, reader.visibility
    thread = archive.one(
        f"""SELECT board_id, archives, opener_id, subject FROM threads t WHERE id = ? AND {shown.thread("t")}
        AND (SELECT count(*) FROM hops WHERE thread_id = t.id) = 1
        AND NOT EXISTS (SELECT 1 FROM hops h JOIN stops s ON s.hop_id = h.id WHERE h.thread_id = t.id)""",
        thread_id,
    )
    if not thread:
        return None
    rows = archive.tuples(
        f"""SELECT id, {shown.post("p")} AND (fate IS NULL OR fate = 'deleted') AND NOT sub_number AND archives = ?3
                AND subject IS iif(id = ?4, ?5, NULL) AND first_board_id = ?2 AND first_number = number
                AND (html != '' OR coalesce(text, '') = '') IS TRUE
                AND time BETWEEN 0 AND 1e11 AND NOT EXISTS (SELECT 1 FROM revisions WHERE post_id = p.id),
            CAST(number AS TEXT), CAST(time AS TEXT), datetime(time, 'unixepoch'),
            iif(fate = 'deleted', CAST(coalesce(fate_at, 0) AS INTEGER), NULL),
            quotes, coalesce(html, ''), coalesce(extra, '{{}}'), name, trip, capcode, poster_id, country
        FROM posts p WHERE thread_id = ?1 ORDER BY time, number""",
        *(thread_id, *thread),
    )
    if len({row[2] for row in rows}) < len(rows):  # a ghost post has the number of the post that it follows
        ghosts = dict(archive.tuples("SELECT id, sub_number FROM posts WHERE thread_id = ? AND sub_number", thread_id))
        if len({row[2] for row in rows if row[0] not in ghosts}) < len(rows) - len(ghosts):
            return None  # the site has used a number twice
        rows.sort(key=lambda row: (int(row[3]), int(row[2]), ghosts.get(row[0], 0)))
    files = defaultdict(list)
    for row in archive.tuples(
        f"""SELECT {_FILE_COLUMNS}, {shown.file("f")} FROM (SELECT id FROM posts WHERE thread_id = ?) p
        CROSS JOIN files f INDEXED BY files_by_post ON post_id = p.id""",
        thread_id,
    ):
        files[row[0]].append(file_record(row))
    return PlainPosts(rows, files, thread["opener_id"])
