"""A thread or a post, formatted for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, cast

from chancore import ChanURI, PostRecord, Registry, ThreadRecord
from chancore.printable import printable
from publish.pages import paths

Facts = Iterator[tuple[str, str | None]]


def describe(record: dict[str, Any], registry: Registry, read_at: str | None = None) -> str:
    """`record` is what `resolve --json` prints. `read_at` is its URL, if it is not from our own archive."""
    post: PostRecord | None = record.get("post")
    facts = [*_names(record), ("read at", read_at)]
    if "uri" in record:
        thread = cast(ThreadRecord, record)
        facts += [*_thread_facts(thread), *(_post_facts(post) if post else ())]
        facts += _addresses(thread, post, registry, held=not read_at)
    else:
        facts += _other_facts(record)
    lines = [f"{key:<11}{value}" for key, value in facts if value]
    if post and post["text"]:
        lines += ["", *(f"    {line}" for line in post["text"].expandtabs(4).splitlines())]
    return "\n".join(map(printable, lines))


def _names(record: dict[str, Any]) -> Facts:
    """These come first, since the canonical URL is where a reader should go."""
    if "tag" in record:
        tag = record.get("post", record).get("tag", record["tag"])
        yield "canonical", record.get("canonical_url", "").replace(record["tag"], tag)
        yield "tag", tag
    yield "mirrored", record.get("mirrored_from") and f"from {record['mirrored_from']}: a copy, not the original"


def _other_facts(record: dict[str, Any]) -> Facts:
    """The fields of a record of a board, a file, a label or a tombstone."""
    for key, value in record.items():
        for item in () if key in ("tag", "canonical_url") else value if isinstance(value, list) else [value]:
            yield key, " ".join(map(str, item.values())) if isinstance(item, dict) else item and str(item)


def _when(time: int) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"


def _thread_facts(thread: ThreadRecord) -> Facts:
    yield "thread", thread["uri"]
    yield "subject", thread["subject"]
    yield "state", thread["state"] + (f" since {_when(thread['ended_at'])}" if thread["ended_at"] else "")
    yield "merged to", thread["merged_into"]
    yield "started", _when(thread["ts"])
    yield "posts", str(len(thread["posts"])) if thread["posts"] else None
    yield "route", f"/{thread['boards'][0]}/{thread['ids'][0]}"
    for move in thread["moves"]:
        yield "", f"moved to /{move['board']}/{move['id']} (evidence: {move['evidence'] or 'not recorded'})"
    yield "labels", ", ".join(thread["labels"])


def _post_facts(post: PostRecord) -> Facts:
    yield "post", post["uri"]
    yield "message id", post["message_id"]
    yield "posted", _when(post["time"])
    yield "by", " ".join(filter(None, (post["name"], post["trip"], post["capcode"])))
    marks = {"deleted at the source": post["deleted"], "ghost": post["ghost"], "edited": post["revisions"]}
    yield "marks", "removed" if post.get("removed") else ", ".join(mark for mark, applies in marks.items() if applies)
    for file in post["files"]:
        yield "file", " ".join(filter(None, (file["name"], file["sha256"] or file["md5"])))


def _addresses(thread: ThreadRecord, post: PostRecord | None, registry: Registry, held: bool) -> Facts:
    named = post or thread
    if thread["state"] == "removed" or named.get("removed"):
        return
    uri = ChanURI.parse(named["uri"])
    origin = registry.get(uri.suppliers[0])
    live = origin and origin.thread_url(*uri.hops[-1], uri.post)
    for url in registry.urls_for(uri):
        yield "live" if url == live else "archive", url
    if held and (id := named["message_id"]):
        yield "page", paths.message("msg" if post else "thread", id)
