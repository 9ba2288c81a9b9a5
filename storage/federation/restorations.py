"""Threads in which something hidden is shown again. A mirror has erased it, and so takes the whole thread anew."""

from __future__ import annotations

from chancore import TagURI, ThreadRecord
from storage.database import Archive, to_json
from storage.federation import tags
from storage.read.visibility import Visibility


def restored_at(archive: Archive, thread_id: int) -> float | None:
    time: float | None = archive.value("SELECT time FROM restorations WHERE thread_id = ?", thread_id)
    return time


def note_restoration(archive: Archive, thread_id: int, time: float) -> None:
    archive.run("INSERT OR REPLACE INTO restorations VALUES (?, ?)", thread_id, time)


def awaits_restoration(archive: Archive, thread_id: int, time: float) -> bool:
    """Whether a copy has tombstones, and has not been taken anew since its peer restored something at this time."""
    return restored_at(archive, thread_id) != time and bool(Visibility(archive).threads_with_tombstones([thread_id]))


def forget_withdrawals(archive: Archive, record: ThreadRecord, authority: str) -> None:
    """Forget that the issuer withdrew anything which this record of its own shows."""
    if record["state"] == "removed":
        return
    names = [record["tag"]]
    for post in (post for post in record["posts"] if not post.get("removed")):
        files = [file for file in post["files"] if not file["removed"]]
        hashes = [hash for file in files for hash in (file["key"], file["md5"], file["sha256"]) if hash]
        for id in (post["message_id"], *post.get("aliases", ())):
            names += [tags.withdrawal(TagURI.mint(authority, "post", id), hash) for hash in (None, *hashes)]
            if post["message_id"] == record["message_id"]:
                names.append(str(TagURI.mint(authority, "thread", id)))
        for sha256 in filter(None, (hash for file in files for hash in (file["sha256"], file["thumb_sha256"]))):
            names.append(str(TagURI.mint(authority, "file", sha256)))
            archive.run("DELETE FROM withdrawn_files WHERE (sha256, authority) = (?, ?)", sha256, authority)
    archive.run("DELETE FROM withdrawn_tags WHERE tag IN (SELECT value FROM json_each(?))", to_json(names))
