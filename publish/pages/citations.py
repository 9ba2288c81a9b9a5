"""The names of a thread or a post, and a sentence to cite it by."""

from __future__ import annotations

from typing import NamedTuple

from chancore import PostRecord, TagURI, ThreadRecord
from publish.pages.links import Links, TagLink
from publish.pages.periods import day_of, to_datetime
from publish.pages.posts import number_of


class Citation(NamedTuple):
    text: str
    uri: str
    message_id: str | None
    tag: TagLink | None


def cite_thread(thread: ThreadRecord, title: str, site: str, tag: TagLink | None) -> Citation:
    what = f"“{title}.” Thread {thread['ids'][-1]} on /{thread['boards'][-1]}/"
    return _cite(what, site, thread["ts"], thread["uri"], thread["message_id"], tag)


def cite_post(post: PostRecord, board: str, title: str, site: str, tag: TagLink | None) -> Citation:
    author = " ".join(filter(None, (post["name"], post["trip"]))) or "Anonymous"
    what = f"{author}. Post {number_of(post)} in “{title}” on /{board}/"
    return _cite(what, site, post["time"], post["uri"], post["message_id"], tag)


def tags_of_files(post: PostRecord, links: Links) -> list[TagLink]:
    """Return a tag for each of the post's files whose SHA-256 is known, under the post's own authority."""
    if "tag" not in post:
        return []
    authority = TagURI.parse(post["tag"]).authority
    hashes = (file["sha256"] for file in post["files"] if not file["removed"])
    return [tag for sha256 in hashes if sha256 and (tag := links.tag_link(TagURI.mint(authority, "file", sha256)))]


def _cite(what: str, site: str, time: int, uri: str, message_id: str | None, tag: TagLink | None) -> Citation:
    text = f"{what}, {site}, {day_of(time).title}, {to_datetime(time):%H:%M} UTC. <{uri}>."
    return Citation(f"{text} Archived at <{tag.canonical_url}>." if tag else text, uri, message_id, tag)
