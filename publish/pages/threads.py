"""The pages of one thread: both orders, the gallery, and each post."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

from markupsafe import Markup

from chancore import ChanURI, PostRecord, Registry, ThreadRecord
from publish.pages import paths, periods
from publish.pages.attachments import is_viewable
from publish.pages.citations import cite_post, cite_thread, tags_of_files
from publish.pages.links import Link, Links, site_link
from publish.pages.post_html import posts_html, reply_link
from publish.pages.posts import PostView, number_of, remover, view_post
from publish.pages.render import Page, render
from publish.pages.titles import title_of
from publish.pages.tree import depth_first
from storage.federation import related_threads
from storage.read import ThreadSummary

GONE = 410
_POSTS = Markup("<!-- posts -->")


class ThreadPages:
    """Renders one thread's pages. Their shared data is computed once, since an export writes a page per post."""

    def __init__(self, summary: ThreadSummary, record: ThreadRecord, links: Links, registry: Registry) -> None:
        self.summary, self.record, self._links, self._registry = summary, record, links, registry
        self._authority = summary.board.authority
        self._posts = record["posts"]
        self._positions = {post["message_id"]: position for position, post in enumerate(self._posts)}
        self._replies: defaultdict[str, list[PostRecord]] = defaultdict(list)
        for post in self._posts:
            for quoted in post["quotes"]:
                self._replies[quoted].append(post)
        self._new_numbers = {post["message_id"]: post["number"] for post in self._posts if "stops" in post}
        self._title = title_of(summary, registry)
        self._site = registry.get(summary.board.supplier)
        self._site_name = self._site.name if self._site else summary.board.supplier

    def path(self, kind: paths.Kind, message_id: str | None = None) -> str:
        return self._links.path(kind, message_id or self.summary.message_id, self._authority)

    def in_time_order(self) -> Page:
        return self.with_posts([posts_html(self._views.values())])

    def with_posts(self, html: Iterable[str]) -> Page:
        """Return the page in time order, around the HTML of its posts."""
        page = self._thread_page("thread", "thread.html", lambda: {"posts": _POSTS})
        before, found, after = page.content.partition(_POSTS.encode())  # a template would copy them several times
        return page._replace(content=b"".join([before, *map(str.encode, html), after])) if found else page

    def in_depth_order(self) -> Page:
        def context() -> dict[str, Any]:
            nodes, views = depth_first(self._posts, self.summary.message_id), self._views
            rows = [(views[post["message_id"]], depth, up and views[up["message_id"]]) for post, depth, up in nodes]
            return {"rows": rows}

        return self._thread_page("tree", "tree.html", context)

    def gallery(self) -> Page:
        def context() -> dict[str, Any]:
            files = ((post, file) for post in self._posts for file in post["files"])
            return {"shown": [(post, file) for post, file in files if is_viewable(file, self._links)]}

        return self._thread_page("gallery", "gallery.html", context)

    def post(self, message_id: str) -> Page:
        path, position = self.path("msg", message_id), self._positions.get(message_id)
        if position is None or self._posts[position].get("removed"):
            return self._tombstone(path, "post", message_id)
        post, links = self._posts[position], self._links.relative_to(path)

        def address(message_id: str) -> str | None:
            here = message_id in self._positions
            return (
                links.message("msg", message_id, self._authority) if here else links.post(message_id, self._authority)
            )

        def neighbour(position: int) -> str | None:
            return address(self._posts[position]["message_id"]) if 0 <= position < len(self._posts) else None

        uri = ChanURI.parse(post["uri"])
        return self._render(
            "post.html",
            path,
            post=self._view(post, links, address),
            earlier=neighbour(position - 1),
            later=neighbour(position + 1),
            citation=cite_post(post, uri.boards[-1], self._title, self._site_name, links.tag_link(post.get("tag"))),
            file_tags=tags_of_files(post, links),
            source=Link(self._site_name, self._source(*uri.hops[-1], uri.post)),
        )

    @cached_property
    def _views(self) -> dict[str, PostView]:
        """The posts' views. The thread and tree pages share them, since their relative links are the same."""
        links = self._links.relative_to(self.path("thread"))
        addresses: dict[str, str | None] = {id: f"#{paths.anchor(id)}" for id in self._positions}

        def address(message_id: str) -> str | None:
            if message_id not in addresses:
                addresses[message_id] = links.post(message_id, self._authority)
            return addresses[message_id]

        views = {post["message_id"]: self._view(post, links, address) for post in self._posts}
        if links.served:
            _add_short_anchors(views.values())
        return views

    def _view(self, post: PostRecord, links: Links, address: Callable[[str], str | None]) -> PostView:
        view = view_post(post, self._authority, links, self._registry, address, self._new_numbers)
        view.opens = post["message_id"] == self.summary.message_id
        if replies := self._replies.get(post["message_id"]):
            view.backlinks = [reply_link(number_of(reply), address(reply["message_id"])) for reply in replies]
        return view

    def _thread_page(self, kind: paths.Kind, template: str, context: Callable[[], dict[str, Any]]) -> Page:
        path = self.path(kind)
        if self.record["state"] == "removed":
            return self._tombstone(path, "thread", self.summary.message_id)
        links, lists = self._links.relative_to(path), self._links.lists
        merged_into = self.record["merged_into"] and lists.merged_into(self.summary.id)
        return self._render(
            template,
            path,
            kind=kind,
            citation=cite_thread(self.record, self._title, self._site_name, links.tag_link(self.record.get("tag"))),
            source=Link(self._site_name, self._source(self.record["boards"][-1], self.summary.number)),
            stops=[
                Link(f"/{board}/{number}", self._source(board, number))
                for board, number in zip(self.record["boards"], self.record["ids"], strict=True)
            ],
            labels=self.record["labels"],
            received_labels=lists.received_labels(self.summary.id) if self._authority else (),
            month=periods.month_of(self.record["ts"]),
            suppliers=self._suppliers(),
            merged_into=self._shown([merged_into] if merged_into else []),
            crossposts=self._shown(related_threads(lists.reader, self.summary.id)),
            departed=[
                Link(post["uri"], links.post(post["message_id"], self._authority))
                for post in self.record["moved_posts"]
            ],
            **context(),
        )

    def _source(self, board: str, number: int, post: int | None = None) -> str | None:
        return self._site.thread_url(board, number, post) if self._site else None

    def _suppliers(self) -> list[Link]:
        ids = dict.fromkeys([*self.record["suppliers"], *(id for post in self._posts for id in post["suppliers"])])
        return [site_link(id, self._registry) for id in ids]

    def _shown(self, thread_ids: list[int]) -> list[ThreadSummary]:
        lists = self._links.lists
        return lists.summaries([id for id in thread_ids if lists.includes_thread(id)]) if thread_ids else []

    def _tombstone(self, path: str, what: str, message_id: str) -> Page:
        source = site_link(self.summary.board.supplier, self._registry)
        return render(
            "tombstone.html",
            path,
            self._links,
            status=GONE,
            what=what,
            message_id=message_id,
            source=source,
            summary=self.summary,
            board_is_listed=self._links.served or self.summary.board in self._links.lists.boards(),
            removed_by=remover(self._links, message_id, self._authority),
        )

    def _render(self, template: str, path: str, **context: Any) -> Page:
        return render(
            template, path, self._links, summary=self.summary, thread=self.record, title=self._title, **context
        )


def _add_short_anchors(views: Collection[PostView]) -> None:
    """Let `#123`, `#p123` and `#123_1` find a post, as on other archives. A present number wins over a former one."""
    owners: dict[str, PostView] = {}
    for view in views:
        if "stops" in view.record and not view.record["ghost"]:
            owners.update((str(stop["number"]), view) for stop in view.record["stops"])
    owners.update({view.number.replace(",", "_"): view for view in views})
    for number, view in owners.items():
        view.short_anchors = (*view.short_anchors, number, f"p{number}")
