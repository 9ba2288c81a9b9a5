"""The HTML of one post, which is the same on every page.

A template would take most of a thread's time here, so this is plain Python, and nothing escapes values for it.
Whatever comes from a record must pass through `escape`. Addresses from `Links`, anchors and numbers need none.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from html import escape

import markupsafe
from markupsafe import Markup

from publish.pages.links import Links
from publish.pages.periods import format_time
from publish.pages.posts import PostView
from storage.read import ListedPost

HUES = 12  # of poster ids, as in posts.css


def posts_html(views: Iterable[PostView]) -> Markup:
    return Markup("".join([_post(view) for view in views]))


def number_links(posts: Iterable[ListedPost], links: Links, authority: str) -> Markup:
    """Link to posts by their numbers alone, as a day's page does for thousands."""
    lines = [
        f'<a href="{links.message("msg", message_id, authority)}">{number}{f",{sub}" if sub else ""}</a>\n'
        for _, message_id, number, sub in posts
    ]
    return Markup("".join(lines))


def _post(view: PostView) -> str:
    record, marks = view.record, view.marks
    names = f'id="{view.anchor}" data-message-id="{escape(record["message_id"])}">'
    for alias in view.short_anchors:
        names += f'<span id="{alias}"></span>'
    if "removed" in record:
        sentence = f"No. {view.number} was removed by {escape(view.removed_by)}."
        return f'<article class="post tombstone" {names}{sentence}</article>\n'

    classes = f"{' opener' * view.opens}{' deleted' * record['deleted']}{' ghost' * record['ghost']}"
    above, below = view.files, ""
    if marks.embed:
        url = escape(marks.embed)
        above += (
            f'<p class="embed">Embedded: <a href="{url}" rel="nofollow noreferrer noopener"><bdi>{url}</bdi></a></p>'
        )
    for notice in marks.notices:
        below += f'<p class="ban" dir="auto">{escape(notice)}</p>'
    if view.revisions:
        below += _revisions(view)
    if view.backlinks:
        below += backlinks(view.backlinks)
    names_of_author = record["name"], record["trip"], record["capcode"], record["poster_id"], record["country"]
    heading = with_subject(view.subject, author(*names_of_author, marks.flag, view.same_trip, view.same_poster))
    return article(
        classes, names, heading, view.posted, view.href, view.number, _badges(view), view.report, escape(record["uri"]),
        above, str(view.body), below,
    )  # fmt: skip


def article(
    classes: str, names: str, heading: str, posted: str, href: str, number: int | str, badges: str, report: str | None,
    uri: str, above: str, body: str, below: str,
) -> str:  # fmt: skip
    """Put a post together. All parts but the address `report` are HTML already."""
    report = f'<a class="report" href="{escape(report)}" rel="nofollow">Report</a>' if report else ""
    return (
        f'<article class="post{classes}" {names}<header>{heading}\n'
        f'<time datetime="{posted}Z">{posted}</time> <a class="number" href="{href}">No. {number}</a>{badges} {report}'
        f'<details class="uri"><summary>URI</summary><div><code>{uri}</code>'
        '<button type="button" class="copy">Copy</button></div></details></header>\n'
        f'{above}<div class="comment" dir="auto">{body}</div>{below}</article>\n'
    )


def reply_link(number: str, href: str | None) -> str:
    return f' <a class="quote" href="{href}">&gt;&gt;{number}</a>'


def backlinks(reply_links: Iterable[str]) -> str:
    return f'<footer class="backlinks">Replies:{"".join(reply_links)}</footer>'


def with_subject(subject: str | None, author: str) -> str:
    """The subject is `Markup` already where a search has highlighted it."""
    return f'<bdi class="subject">{markupsafe.escape(subject)}</bdi> {author}' if subject else author


def author(
    name: str | None, trip: str | None, capcode: str | None, id: str | None, country: str | None, flag: str | None,
    same_trip: str, same_poster: str,
) -> str:  # fmt: skip
    html = f'<bdi class="name">{escape(name) if name else "" if trip else "Anonymous"}</bdi>'
    if trip:
        html += " " + _linked(f'<bdi class="trip">{escape(trip)}</bdi>', same_trip, "Posts with this tripcode")
    if capcode:
        html += f' <bdi class="capcode">## {escape(capcode.removesuffix("_highlight"))}</bdi>'
    if id:
        badge = f'<bdi class="poster-id hue-{zlib.crc32(id.encode()) % HUES}">{escape(id)}</bdi>'
        html += " " + _linked(badge, same_poster, "This poster’s posts in the thread")
    if flag := flag or country:
        html += f' <bdi class="country" title="Flag {escape(country or "")}">{escape(flag)}</bdi>'
    return html


def _linked(html: str, href: str, title: str) -> str:
    return f'<a href="{href}" title="{title}" rel="nofollow">{html}</a>' if href else html


def _badges(view: PostView) -> str:
    record, html = view.record, ""
    if view.mirrored:
        html += _badge("mirrored copy", "mirrored", "Copied from another archive: it may be out of date or altered")
    for state in view.marks.states:
        html += _badge(state)
    if record["deleted"]:
        html += deleted_badge(record["deleted_at"])
    if record["ghost"]:
        html += _badge("ghost post", "ghost", "Written on an archive, not on the board")
    if view.revisions:
        html += _badge("edited", "edited")
    if "rolled_off_at" in record:
        html += _badge("rolled off", title="Dropped by a cyclic thread to make room")
    if "left_behind_at" in record:
        html += _badge("left behind", title="It stayed on the old board when the thread moved")
    if "stops" in record:
        for stop in record["stops"][:-1]:
            html += f' <bdi class="former">was /{escape(stop["board"])}/{stop["number"]}</bdi>'
    return html


def deleted_badge(time: int | None) -> str:
    return _badge(f"deleted {format_time(time)}" if time else "deleted", "deleted")


def _badge(text: str, kind: str = "", title: str = "") -> str:
    attribute = title and f' title="{title}"'
    return f' <span class="badge {kind}"{attribute}>{escape(text)}</span>'


def _revisions(view: PostView) -> str:
    count = len(view.revisions)
    html = f'<details class="revisions"><summary>{count} earlier version{"s" * (count != 1)}</summary>'
    for old, body in view.revisions:
        names = "".join(f" · <bdi>{escape(part)}</bdi>" for part in (old["subject"], old["name"], old["trip"]) if part)
        html += f'<div class="revision"><p>Until {format_time(old["replaced_at"])}{names}</p>'
        html += f'<div class="comment" dir="auto">{body}</div></div>'
    return html + "</details>"
