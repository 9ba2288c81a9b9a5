"""The tables that Asagi and its successors keep for each board."""

from __future__ import annotations

from collections.abc import Sequence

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

FUUKA_COLUMNS = (
    "doc_id", "id", "num", "subnum", "parent", "timestamp", "preview", "preview_w", "preview_h", "media", "media_w",
    "media_h", "media_size", "media_hash", "media_filename", "spoiler", "deleted", "capcode", "email", "name", "trip",
    "title", "comment", "delpass", "sticky",
)  # fmt: skip
UNKNOWN_COLUMN = "?"

_FROM_FUUKA = {
    "parent": "thread_num",
    "preview": "preview_orig",
    "media": "media_filename",
    "media_filename": "media_orig",
}
_FIRST_POST_TIME = 10**9  # 2001, before any imageboard that these archive


def asagi_columns(columns: Sequence[str]) -> list[str]:
    """Asagi's names for the columns of a table, which may be Fuuka's. Its `_local` table has no comments."""
    is_fuuka = "parent" in columns and "comment" in columns and "thread_num" not in columns
    return [_FROM_FUUKA.get(name, name) for name in columns] if is_fuuka else list(columns)


def usual_columns(is_images: bool) -> list[tuple[str, ...]]:
    """The columns that a dump may have if it does not name them."""
    if is_images:
        return [IMAGE_COLUMNS]
    archived_moe = (*PUBLIC_COLUMNS[:25], *[UNKNOWN_COLUMN] * 7)
    return [POST_COLUMNS, PUBLIC_COLUMNS, (*POST_COLUMNS, "unix_timestamp"), FUUKA_COLUMNS, archived_moe]


def fits_by_position(columns: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether a row has as many cells, begins with a number, and has a time where these columns have one."""
    if len(cells) != len(columns) or not cells[0].isdecimal():
        return False
    time = cells[columns.index("timestamp")] if "timestamp" in columns else None
    return time is None or (time.isdecimal() and len(time) < 19 and int(time) >= _FIRST_POST_TIME)


def quoted(name: str) -> str:
    """A name as an SQL identifier. Boards have names such as `3` and `int`."""
    return '"' + name.replace('"', '""') + '"'


def media_path(board: str, folder: str, name: str) -> str:
    """Where a file lies under the media root. `folder` is "image" or "thumb"."""
    return f"{board}/{folder}/{name[:4]}/{name[4:6]}/{name}"
