"""Threads as the tiles of a catalog."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from chancore import Registry
from publish.pages.attachments import picture
from publish.pages.comments import comment, engine_of
from publish.pages.links import Links
from publish.pages.posts import view_post
from storage.read import ThreadSummary


class Tile(NamedTuple):
    summary: ThreadSummary
    body: Markup
    cover: str | None
    spoiler: bool


def tiles(thread_ids: Sequence[int], links: Links, registry: Registry) -> list[Tile]:
    found, quoting = [], quoting_comments(thread_ids, links, registry)
    for summary in links.lists.summaries(thread_ids):
        body = quoting.get(summary.id) or comment(summary.html, summary.text, engine_of(summary.suppliers, registry))
        cover = links.lists.thumbnail(summary.id)
        href = picture(cover.sha256, cover.type, links) if cover else None
        found.append(Tile(summary, body, href, bool(cover and cover.spoiler)))
    return found


def quoting_comments(thread_ids: Sequence[int], links: Links, registry: Registry) -> dict[int, Markup]:
    """Return, by thread, those opening comments that have quotes. Only they depend on other threads."""
    lists, comments = links.lists, {}
    openers = lists.quoting_openers(thread_ids)
    for summary in lists.summaries(list(openers)) if openers else ():
        if post := lists.reader.post(openers[summary.id]):
            address = partial(links.post, authority=summary.board.authority)
            comments[summary.id] = view_post(post, summary.board.authority, links, registry, address).body
    return comments
