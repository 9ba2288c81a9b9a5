"""A thread's page in time order, which is most of what a server is asked for, made without a record for each post.

Building records and views takes half of a page's time. Here only the unusual posts get them, and the others go straight
from their rows to HTML. A test holds the result to be exactly that of `ThreadPages.in_time_order`.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from html import escape

import orjson

from chancore import Quote, Registry, ThreadRecord
from chancore.markup import safe_html
from chancore.markup_simple import simple_comments
from chancore.post_marks import NO_MARKS, marks_of
from publish.pages import paths, post_html
from publish.pages.attachments import files_html
from publish.pages.comments import engine_of
from publish.pages.links import Links
from publish.pages.posts import PostView, view_post
from publish.pages.render import Page
from publish.pages.threads import ThreadPages
from storage.read import DAY, PlainPosts, ThreadSummary, read_plain_posts


def plain_thread_page(summary: ThreadSummary, links: Links, registry: Registry) -> Page | None:
    """Return None for a thread that cannot be shown this way."""
    if summary.board.authority or not (posts := read_plain_posts(links.lists.reader, summary.id)):
        return None
    thread = _PlainThread(summary, posts, links, registry)
    if not (record := links.lists.reader.thread(summary.id, thread.recorded)):
        return None
    return ThreadPages(summary, record, links, registry).with_posts(thread.html(record))


class _PlainThread:
    def __init__(self, summary: ThreadSummary, posts: PlainPosts, links: Links, registry: Registry) -> None:
        self._summary, self._posts, self._links, self._registry = summary, posts, links, registry
        self._place = f"{summary.board.supplier}/{summary.board.name}/"
        self._by_number = {row[2]: row for row in reversed(posts.rows)}  # ghost posts follow their numbers' owners
        self._flags: dict[int, str | None] = {}
        self._unusual: set[int] = set()
        self.recorded: set[int] = set()  # the unusual posts, and those that they quote
        known = self._by_number
        for id, plain, _, _, _, _, quotes, _, extra, _, _, _, _, _ in posts.rows:
            if (marks := marks_of(orjson.loads(extra))) is not NO_MARKS:
                self._flags[id], plain = marks.flag, plain and not (marks.notices or marks.embed or marks.states)
            if quotes and quotes not in known:
                plain = plain and known.keys() >= set(quotes.split())
            if not plain:
                self._unusual.add(id)
                self.recorded.update([id], (known[each][0] for each in (quotes or "").split() if each in known))

    def html(self, record: ThreadRecord) -> list[str]:
        links, place, rows, board = self._links, self._place, self._posts.rows, self._summary.board.name
        anchor, escaped_place, escaped_uri = paths.anchor(place), escape(place), escape(record["uri"])
        hrefs = {number: f"#{anchor}{number}-{row[3]}" for number, row in self._by_number.items()}
        views = self._views(record)
        backlinks = self._backlinks(views, hrefs)
        contact, files, flags = links.contact, self._posts.files, self._flags
        opener_id = self._posts.opener_id

        def link(quoted_board: str | None, number: str) -> str | None:
            return hrefs.get(number) if not quoted_board or quoted_board == board else None

        def link_quote(quote: Quote) -> str | None:
            return link(quote.board, str(quote.number))

        @cache
        def author(flag: str | None, name: str, trip: str, capcode: str, id: str, country: str) -> str:
            same_trip = links.search(("trip", trip)) if trip else ""
            same_poster = links.search(("id", id), ("thread", record["uri"])) if id else ""
            return post_html.author(name, trip, capcode, id, country, flag, same_trip, same_poster)

        engine = engine_of(record["suppliers"], self._registry)
        bodies = simple_comments(["" if row[0] in views else row[7] for row in rows], engine, link)
        written: list[str] = []
        starts: dict[str, str | None] = {}  # of the addresses of posts, by month
        for row, body in zip(rows, bodies, strict=True):
            id, _, number, time, posted, deleted_at, _, html, _, name, trip, capcode, poster, country = row
            if id in views:
                views[id].backlinks = backlinks.get(f"#{views[id].anchor}", ())
                written.append(post_html.posts_html([views[id]]))
                continue
            if (month := posted[:7]) not in starts:
                starts[month] = links.before_number("msg", place[:-1], int(time) // DAY)
            href, start, opens, deleted = hrefs[number], starts[month], id == opener_id, deleted_at is not None
            heading = author(flags.get(id), name, trip, capcode, poster, country)
            written.append(
                post_html.article(
                    " opener" * opens + " deleted" * deleted,
                    f'id="{anchor}{number}-{time}" data-message-id="{escaped_place}{number}.{time}">'
                    f'<span id="{number}"></span><span id="p{number}"></span>',
                    post_html.with_subject(record["subject"], heading) if opens else heading,
                    posted,
                    f"{start}{number}.{time}.html" if start else links.message("msg", f"{place}{number}.{time}"),
                    number,
                    post_html.deleted_badge(deleted_at) if deleted else "",
                    contact and links.report(f"{record['uri']}#{number}"),
                    f"{escaped_uri}#{number}",
                    files_html(files[id], links) if id in files else "",
                    safe_html(html, engine, link_quote) if body is None else body,
                    post_html.backlinks(backlinks[href]) if href in backlinks else "",
                )
            )
        return written

    def _views(self, record: ThreadRecord) -> dict[int, PostView]:
        if not self._unusual:
            return {}
        here = {post["message_id"] for post in record["posts"]}

        def address(message_id: str) -> str | None:
            link = f"#{paths.anchor(message_id)}" if message_id in here else self._links.post(message_id, "")
            return link and link.removeprefix(own_page)

        own_page, views = self._links.thread(self._summary), {}
        ids = (row[0] for row in self._posts.rows if row[0] in self.recorded)
        for id, post in zip(ids, record["posts"], strict=True):
            if id in self._unusual:
                view = views[id] = view_post(post, "", self._links, self._registry, address, {})
                view.opens = post["message_id"] == self._summary.message_id
                view.short_anchors = (number := view.number.replace(",", "_"), f"p{number}")
        return views

    def _backlinks(self, views: dict[int, PostView], hrefs: dict[str, str]) -> dict[str, list[str]]:
        """Return the links to each post's replies, by its own address."""
        found: dict[str, list[str]] = defaultdict(list)
        for id, _, number, _, _, _, quotes, _, _, _, _, _, _, _ in self._posts.rows:
            if view := views.get(id):
                for quoted in view.record["quotes"]:
                    found[f"#{paths.anchor(quoted)}"].append(post_html.reply_link(view.number, f"#{view.anchor}"))
            elif quotes:
                reply = post_html.reply_link(number, hrefs[number])
                for quoted in quotes.split():
                    found[hrefs[quoted]].append(reply)
        return found
