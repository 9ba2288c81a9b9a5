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
from chancore.markup_simple import simple_html
from chancore.post_marks import marks_of
from publish.pages import paths, post_html
from publish.pages.comments import attachment, engine_of
from publish.pages.links import Links
from publish.pages.periods import format_time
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
        self._by_number = {str(row[2]): row for row in reversed(posts.rows)}  # ghost posts follow their numbers' owners
        self._flags: dict[int, str | None] = {}
        self._unusual: set[int] = set()
        self.recorded: set[int] = set()  # the unusual posts, and those that they quote
        known = self._by_number
        for row in posts.rows:
            id, plain, number, _, quotes, _, extra = row[:7]
            if extra and any(marks := marks_of(orjson.loads(extra))):
                self._flags[id], plain = marks.flag, plain and not (marks.notices or marks.embed or marks.states)
            if quotes and quotes not in known:
                plain = plain and all(each in known for each in quotes.split())
            if not plain or row is posts.rows[0] or number == summary.number:
                self._unusual.add(id)
                self.recorded.update([id], (known[each][0] for each in (quotes or "").split() if each in known))

    def html(self, record: ThreadRecord) -> list[str]:
        links, place, rows, board = self._links, self._place, self._posts.rows, self._summary.board.name
        anchor, escaped_place, escaped_uri = paths.anchor(place), escape(place), escape(record["uri"])
        anchors = {number: f"#{anchor}{number}-{row[3]}" for number, row in self._by_number.items()}
        views = self._views(record)
        backlinks = self._backlinks(views, anchors)
        engine, contact, files, flags = (
            engine_of(record["suppliers"], self._registry),
            links.contact,
            self._posts.files,
            self._flags,
        )
        quoted: list[str] = []

        def link(quote: Quote) -> str | None:
            here = (number := str(quote.number)) in quoted and quote.board in (None, board) and not quote.sub_number
            return anchors[number] if here else None

        def write_quote(quote: Quote, text: str) -> str:
            return f'<a class="quote" href="{href}">{text}</a>' if (href := link(quote)) else safe_html(text, engine)

        @cache
        def address(day: int) -> str | None:
            return links.before_number("msg", place[:-1], day)

        @cache
        def author(flag: str | None, name: str, trip: str, capcode: str, id: str, country: str) -> str:
            same_trip = links.search(("trip", trip)) if trip else ""
            same_poster = links.search(("id", id), ("thread", record["uri"])) if id else ""
            return post_html.author(name, trip, capcode, id, country, flag, same_trip, same_poster)

        written: list[str] = []
        for row in rows:
            id, _, number, time, quotes, html = row[:6]
            if view := views.get(id):
                view.backlinks = backlinks.get(paths.anchor(view.record["message_id"]), ())
                written.append(post_html.posts_html([view]))
                continue
            quoted = quotes.split() if quotes else []
            own, names, start = f"{anchor}{number}-{time}", f"{number}.{time}", address(time // DAY)
            if (body := simple_html(html, write_quote)) is None:
                body = safe_html(html, engine, link)
            written.append(
                post_html.article(
                    "",
                    f'id="{own}" data-message-id="{escaped_place}{names}">'
                    f'<span id="{number}"></span><span id="p{number}"></span>',
                    author(flags.get(id), *row[7:]),
                    format_time(time),
                    f"{start}{names}.html" if start else links.message("msg", place + names),
                    number,
                    "",
                    contact and links.report(f"{record['uri']}#{number}"),
                    f"{escaped_uri}#{number}",
                    post_html.files([attachment(file, links) for file in files[id]]) if id in files else "",
                    body,
                    post_html.backlinks(backlinks[own]) if own in backlinks else "",
                )
            )
        return written

    def _views(self, record: ThreadRecord) -> dict[int, PostView]:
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

    def _backlinks(
        self, views: dict[int, PostView], anchors: dict[str, str]
    ) -> dict[str, list[tuple[str, str | None]]]:
        """Return the number and address of each post's replies, by its anchor."""
        found: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
        for row in self._posts.rows:
            if view := views.get(row[0]):
                for quoted in view.record["quotes"]:
                    found[paths.anchor(quoted)].append((view.number, f"#{view.anchor}"))
            elif row[4]:
                reply = (number := str(row[2])), anchors[number]
                for quoted in row[4].split():
                    found[anchors[quoted][1:]].append(reply)
        return found
