"""The tables that Asagi and its successors keep for each board."""

from __future__ import annotations

POST_COLUMNS = (
    "doc_id", "media_id", "poster_ip", "num", "subnum", "thread_num", "op", "timestamp", "timestamp_expired",
    "preview_orig", "preview_w", "preview_h", "media_filename", "media_w", "media_h", "media_size", "media_hash",
    "media_orig", "spoiler", "deleted", "capcode", "email", "name", "trip", "title", "comment", "delpass", "sticky",
    "locked", "poster_hash", "poster_country", "exif",
)  # fmt: skip
IMAGE_COLUMNS = ("media_id", "media_hash", "media", "preview_op", "preview_reply", "total", "banned")
THREAD_COLUMNS = (
    "thread_num", "time_op", "time_last", "time_bump", "time_ghost", "time_ghost_bump", "time_last_modified",
    "nreplies", "nimages", "sticky", "locked",
)  # fmt: skip

# The others are a database's own keys, or private: the address and the password of whoever wrote a ghost post.
PUBLIC_COLUMNS = tuple(name for name in POST_COLUMNS if name not in ("doc_id", "media_id", "poster_ip", "delpass"))
ESSENTIAL_COLUMNS = frozenset({"num", "thread_num", "timestamp"})
TEXT_COLUMNS = frozenset({
    "poster_ip", "preview_orig", "media_filename", "media_hash", "media_orig", "capcode", "email", "name", "trip",
    "title", "comment", "delpass", "poster_hash", "poster_country", "exif", "media", "preview_op", "preview_reply",
})  # fmt: skip
SIDE_TABLES = ("_deleted", "_images", "_threads", "_daily", "_users")

CAPCODES = {"M": "mod", "A": "admin", "D": "developer", "F": "founder", "V": "verified", "G": "manager"}


def quoted(name: str) -> str:
    """A name as an SQL identifier. Boards have names such as `3` and `int`."""
    return '"' + name.replace('"', '""') + '"'


def media_path(board: str, folder: str, name: str) -> str:
    """Where a file lies under the media root. `folder` is "image" or "thumb"."""
    return f"{board}/{folder}/{name[:4]}/{name[4:6]}/{name}"
