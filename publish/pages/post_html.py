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

from publish.pages.comments import Attachment
from publish.pages.periods import format_time
from publish.pages.posts import PostView

HUES = 12  # of poster ids, as in posts.css


def posts_html(views: Iterable[PostView]) -> Markup:
    return Markup("".join([_post(view) for view in views]))


def attachment_html(shown: Attachment) -> Markup:
    return Markup(_attachment(shown))


def _post(view: PostView) -> str:
    record, marks = view.record, view.marks
    names = f'id="{view.anchor}" data-message-id="{escape(record["message_id"])}">'
    for alias in view.short_anchors:
        names += f'<span id="{alias}"></span>'
    if "removed" in record:
        sentence = f"No. {view.number} was removed by {escape(view.removed_by)}."
        return f'<article class="post tombstone" {names}{sentence}</article>\n'

    classes = f"{' opener' * view.opens}{' deleted' * record['deleted']}{' ghost' * record['ghost']}"
    above = below = ""
    if view.files:
        above += files(view.files)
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
    heading = author(*names_of_author, marks.flag, view.same_trip, view.same_poster)
    if view.subject:  # it is Markup already where a search has highlighted it
        heading = f'<bdi class="subject">{markupsafe.escape(view.subject)}</bdi> {heading}'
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


def backlinks(replies: Iterable[tuple[str, str | None]]) -> str:
    links = [f' <a class="quote" href="{href}">&gt;&gt;{number}</a>' for number, href in replies]
    return f'<footer class="backlinks">Replies:{"".join(links)}</footer>'


def files(attachments: Iterable[Attachment]) -> str:
    return f'<div class="files">{"".join(map(_attachment, attachments))}</div>'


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
        html += _badge(f"deleted {format_time(at)}" if (at := record["deleted_at"]) else "deleted", "deleted")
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


def _attachment(shown: Attachment) -> str:
    file = shown.file
    if file["removed"]:
        return '<figure class="file bare"><figcaption>File removed</figcaption></figure>'
    name = escape(file["name"] or "File")
    if shown.href:
        spoiler = ' class="spoiler"' * file["spoiler"]
        caption = f'<a href="{shown.href}"{spoiler}><bdi>{name}</bdi></a>'
    else:
        spoiler = ' class="spoiler" tabindex="0"' * file["spoiler"]
        caption = f"<bdi{spoiler}>{name}</bdi>"
    dimensions = f" {file['width']}×{file['height']}" if shown.shape else ""
    caption += f" <span>{_size(file['size'])}{dimensions}</span>"
    if file["banned"]:
        caption += " <span>banned by the source</span>"
    elif not shown.href:
        caption += " <span>thumbnail only</span>" if shown.thumb else " <span>not stored</span>"
    if file["deleted"]:
        caption += _badge("file deleted", "deleted")
    if shown.same_file:
        caption += f' <a class="same" href="{shown.same_file}" rel="nofollow">Same file</a>'
    bare = "" if shown.thumb or shown.kind else " bare"
    return f'<figure class="file{bare}">{_preview(shown, name)}<figcaption>{caption}</figcaption></figure>'


def _preview(shown: Attachment, escaped_name: str) -> str:
    hidden, picture = " hidden-picture" * shown.file["spoiler"], ""
    if shown.thumb:
        size = f' width="{shown.shape[0]}" height="{shown.shape[1]}"' if shown.shape else ""
        picture = f'<img src="{shown.thumb}" alt="{"Spoiler" if hidden else escaped_name}" loading="lazy"{size}>'
    if shown.kind == "image":
        return f'<a class="thumb expands{hidden}" href="{shown.href}">{picture}</a>'
    if shown.kind == "video":
        return (
            f'<details class="player"><summary class="thumb{hidden}" aria-label="Play the video">{picture}</summary>'
            f'<video src="{shown.href}" controls loop preload="none"></video></details>'
        )
    if shown.kind == "audio":
        return f'<audio src="{shown.href}" controls preload="none"></audio>'
    focusable = hidden and ' tabindex="0"'
    return picture and f'<span class="thumb{hidden}"{focusable}>{picture}</span>'


def _size(size: int | None) -> str:
    if not size or size < 1024:
        return f"{size} B" if size else ""
    power = min((size.bit_length() - 1) // 10, 3)
    return f"{size / 1024**power:.1f} {'KMG'[power - 1]}iB"
