"""The columns of a dataset's tables, with their Table Schema types."""

from __future__ import annotations

from typing import NamedTuple


class Field(NamedTuple):
    name: str
    type: str
    description: str


POSTS = (
    Field("message_id", "string", "The post's lasting name: site/board/number.time, where it was first posted."),
    Field("supplier", "string", "The site that it was posted on."),
    Field("board", "string", "The board where it last stood."),
    Field("thread", "integer", "The number of its thread on that board."),
    Field("number", "integer", "Its number on that board."),
    Field("time", "datetime", "When it was posted, in UTC."),
    Field("captured_at", "datetime", "When the archive first stored it, in UTC."),
    Field("name", "string", "The poster's name."),
    Field("trip", "string", "The poster's tripcode."),
    Field("capcode", "string", "The mark of a member of the site's staff."),
    Field("poster_id", "string", "The id that some boards give a poster within one thread."),
    Field("country", "string", "The country code that some boards show."),
    Field("subject", "string", "The post's subject."),
    Field("text", "string", "The latest text, without markup, neither escaped nor cut."),
    Field("opens_thread", "boolean", "Whether it is its thread's first post."),
    Field("deleted", "boolean", "Whether the archive saw that its board deleted it."),
    Field("deleted_at", "datetime", "When that was noticed, in UTC."),
    Field("ghost", "boolean", "Whether it was written on a third-party archive, and not on the board."),
    Field("edits", "integer", "How many earlier versions the archive holds."),
    Field("file_names", "array", "The uploaders' names for its files, as JSON."),
    Field("file_md5s", "array", "Their MD5 hashes in hex, as the site states them; null where it does not."),
    Field("file_sha256s", "array", "Their SHA-256 hashes; null where the file was not fetched."),
    Field("uri", "string", "The post's chan URI."),
    Field("thread_uri", "string", "Its thread's chan URI, which is the column to group threads by."),
    Field("thread_subject", "string", "Its thread's subject."),
    Field("thread_state", "string", "live, archived, pruned, deleted, gone or merged."),
    Field("labels", "array", "The labels that the archive's operator put on its thread, as JSON."),
    Field("mirrored_from", "string", "The archive that this copy came from, if it is not the archive's own capture."),
    Field("canonical_url", "string", "An address to cite the post by, if its archive is public."),
)
MARKS = {
    "matched": Field("matched", "boolean", "Whether the query or the sample took it, and not only its thread."),
    "hidden": Field("hidden", "boolean", "Whether the archive's operator has hidden it, or one of its files."),
}
QUOTES = (
    Field("source", "string", "The message id of the post that quotes."),
    Field("target", "string", "The message id of the quoted post or, if it is not held, its site/board/number."),
    Field("held", "boolean", "Whether the archive holds the quoted post, which may still lie outside this dataset."),
    Field("board", "string", "The board that the quote names."),
    Field("number", "integer", "The number that the quote names."),
    Field("time", "datetime", "When the quoting post was made, in UTC."),
)
COVERAGE = (
    Field("board", "string", "The site and board where the posts were first made."),
    Field("period", "date", "The day, in UTC."),
    Field("posts", "integer", "The day's posts in this dataset."),
    Field("all_posts", "integer", "The day's posts in the archive."),
    Field("threads", "integer", "The threads in the archive that began on that day."),
    Field("coverage", "number", "The share of the day's post numbers that the archive holds; empty if unknown."),
    Field("watched", "number", "The share of the day for which the board was being watched; empty if not recorded."),
)
