"""A post as a page shows it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from chancore import MessageId, PostRecord, Quote, Registry, Revision
from chancore.post_marks import Marks, marks_of
from publish.pages import paths
from publish.pages.comments import Attachment, attachment, comment, engine_of
from publish.pages.links import Link, Links
from publish.pages.render import format_time


@dataclass(slots=True)
class PostView:
    record: PostRecord
    anchor: str
    href: str
    number: str
    posted: str
    subject: str | None
    body: Markup
    files: list[Attachment]
    revisions: list[tuple[Revision, Markup]]
    marks: Marks
    backlinks: Sequence[Link] = ()
    opens: bool = False


def number_of(post: PostRecord) -> str:
    return f"{post['number']},{post['sub_number']}" if "sub_number" in post else str(post["number"])


def view_post(
    post: PostRecord, authority: str, links: Links, registry: Registry, address: Callable[[str], str | None]
) -> PostView:
    """`address` says where a quoted post is to be found, by its message id."""

    def link(quote: Quote) -> str | None:
        quoted = _quoted(post, quote)
        return address(quoted) if quoted else None

    engine = engine_of(post["suppliers"], registry)
    return PostView(
        record=post,
        anchor=paths.anchor(post["message_id"]),
        href=links.message("msg", post["message_id"], authority),
        number=number_of(post),
        posted=format_time(post["time"]),
        subject=post["subject"],
        body=comment(post["html"], post["text"], engine, link),
        files=[attachment(file, links) for file in post["files"]],
        revisions=[(old, comment(old["html"], old["text"], engine, link)) for old in post["revisions"]],
        marks=marks_of(post["extra"]),
    )


def _quoted(post: PostRecord, quote: Quote) -> str | None:
    """A bare number is on the post's first board or, if it was edited after a move, on a later one."""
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
