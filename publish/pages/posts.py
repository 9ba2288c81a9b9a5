"""A post as a page shows it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from chancore import MessageId, PostRecord, Quote, Registry, Revision
from chancore.post_marks import Marks, marks_of
from publish.pages import paths
from publish.pages.attachments import files_html
from publish.pages.comments import comment, engine_of
from publish.pages.links import Links
from publish.pages.periods import format_time
from storage.takedowns import removed_by

_LINKED_QUOTE = re.compile(r'<a class="quote" href="([^"]*)">([^<]*)</a>')


@dataclass(slots=True)
class PostView:
    record: PostRecord
    anchor: str
    href: str
    number: str
    posted: str
    subject: str | None
    body: Markup
    files: str  # HTML
    marks: Marks
    mirrored: bool
    revisions: Sequence[tuple[Revision, Markup]] = ()
    backlinks: Sequence[str] = ()  # HTML
    opens: bool = False
    short_anchors: Sequence[str] = ()  # further ids, by which imageboards and other archives link to a post
    removed_by: str = ""
    # These addresses are empty where the post has no such link.
    report: str = ""
    same_trip: str = ""
    same_poster: str = ""


def number_of(post: PostRecord) -> str:
    return f"{post['number']},{post['sub_number']}" if "sub_number" in post else str(post["number"])


def view_post(
    post: PostRecord,
    authority: str,
    links: Links,
    registry: Registry,
    address: Callable[[str], str | None],
    new_numbers: Mapping[str, int] | None = None,
) -> PostView:
    """`address` says where a quoted post is to be found, by its message id.

    `new_numbers` has the present number of each moved post that may be quoted. Without it, they are looked up.
    """

    def link(quote: Quote) -> str | None:
        quoted = _quoted(post, quote)
        return address(quoted) if quoted else None

    message_id, engine = post["message_id"], engine_of(post["suppliers"], registry)
    view = PostView(
        post,
        paths.anchor(message_id),
        links.message("msg", message_id, authority),
        number_of(post),
        format_time(post["time"]),
        post["subject"],
        comment(post["html"], post["text"], engine, link),
        files_html(post["files"], links) if post["files"] else "",
        marks_of(post["extra"]),
        bool(authority),
    )
    if new_numbers is None and "stops" in post:
        found = ((id, links.lists.locate(id, authority)) for id in post["quotes"])
        new_numbers = {id: place.number for id, place in found if place}
    if new_numbers:
        view.body = _renumbered(view.body, post, new_numbers, address)
    if post["revisions"]:
        view.revisions = [(old, comment(old["html"], old["text"], engine, link)) for old in post["revisions"]]
    if "removed" in post:
        view.removed_by = remover(links, message_id, authority)
    if links.contact:
        view.report = links.report(post["uri"])
    if post["trip"] and links.served:
        view.same_trip = links.search(("trip", post["trip"]))
    if post["poster_id"] and links.served:
        view.same_poster = links.search(("id", post["poster_id"]), ("thread", post["uri"].partition("#")[0]))
    return view


def remover(links: Links, message_id: str, authority: str) -> str:
    """Say who took a post down, in words that can follow "removed by"."""
    if not (other := removed_by(links.lists.archive, MessageId.parse(message_id), authority)):
        return "this archive’s operator"
    return f"{other.partition(',')[0]}, the archive that it was mirrored from"


def _renumbered(
    body: Markup, post: PostRecord, new_numbers: Mapping[str, int], address: Callable[[str], str | None]
) -> Markup:
    """Make the quotes of moved posts show the numbers that those posts bear now."""
    numbers = {
        escape(address(id) or ""): new_numbers[id]
        for reference in post["references"]
        if (id := reference["message_id"]) in new_numbers and id and new_numbers[id] != reference["number"]
    }

    def rewritten(quote: re.Match[str]) -> str:
        href, text = quote.groups()
        if href not in numbers:
            return quote[0]
        return f'<a class="quote" href="{href}" title="Written as {text}">&gt;&gt;{numbers[href]}</a>'

    return Markup(_LINKED_QUOTE.sub(rewritten, str(body))) if numbers else body


def _quoted(post: PostRecord, quote: Quote) -> str | None:
    """A bare number is on the post's first board or, if it was edited after a move, on a later one."""
    if len(references := post["references"]) == 1 and not quote.board and not quote.sub_number:  # the usual case
        only = references[0]
        return only["message_id"] if only["number"] == quote.number and "sub_number" not in only else None
    meant = {
        ref["board"]: ref["message_id"]
        for ref in post["references"]
        if ref["number"] == quote.number and ref.get("sub_number", 0) == quote.sub_number
    }
    if quote.board or not meant:
        return meant.get(quote.board or "")
    if len(meant) == 1:
        return next(iter(meant.values()))
    return meant.get(MessageId.parse(post["message_id"]).board)
