"""From the parts of a path back to what they name."""

from __future__ import annotations

from typing import NamedTuple

from chancore import MessageId, decode_message_id
from publish.pages import paths
from publish.pages.site import Pages
from storage.read import ThreadSummary, find_message, thread_opened_by


class PageTarget(NamedTuple):
    """The thread and post that a path refers to, and the current path of their page."""

    summary: ThreadSummary
    post_id: int
    message_id: str  # the post's
    path: str
    anchor: str | None = None  # where the name was that of a post further down the thread


def read_name(name: str) -> str | None:
    try:
        return decode_message_id(name).decode()
    except ValueError:
        return None


def find_page(pages: Pages, kind: paths.Kind, name: str, authority: str | None = None) -> PageTarget | None:
    """Look up a page by its file name: a current message id, an alias, or a thread's former first post."""
    if not (id := _message_id(pages, name)) or not (found := find_message(pages.archive, id, authority)):
        return None
    summaries = pages.lists.summaries([found.thread_id if kind == "msg" else thread_opened_by(pages.archive, found)])
    if not summaries or not found.post_id:
        return None
    summary, current = pages.merge_target(summaries[0]) or summaries[0], str(id)
    if current != summary.message_id and (post := pages.reader.post_names(found.post_id)):
        current = post.message_id  # `id` may be an alias
    named = current if kind == "msg" else summary.message_id
    anchor = None if named == current else paths.anchor(current)
    return PageTarget(summary, found.post_id, current, pages.links.path(kind, named, summary.board.authority), anchor)


def _message_id(pages: Pages, name: str) -> MessageId | None:
    text = read_name(name) or ""
    if text.startswith("~"):
        digest, _, post = text.partition("/")
        places = (
            f"{supplier}/{board.name}"
            for board in pages.lists.all_boards()
            for supplier in (board.supplier, *(site.id for site in pages.registry if site.archives))
        )
        text = next((f"{place}/{post}" for place in places if paths.digest(place) == digest), "")
    try:
        return MessageId.parse(text)
    except ValueError:
        return None


def find_authority(pages: Pages, folder: str) -> str | None:
    held = (board.authority for board in pages.lists.all_boards())
    return next((authority for authority in held if paths.folder_name(authority) == folder), None)
