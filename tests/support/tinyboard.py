"""The simulated site as vichan's web pages, beside its JSON: threads, index pages and the catalog theme."""

import html
import re
from datetime import UTC, datetime

from chanvault.demo.api import Resource
from chanvault.demo.pictures import FULL_SIZE
from tests.support.vichan import TAGS, VichanApi

THREAD = re.compile(r"res/([0-9]{1,18})(-slug)?\.html")
INDEX = re.compile(r"(index|[0-9]{1,3})\.html")
PREVIEWED, LINES_SHOWN = 5, 15


def page(body):
    return f"<!doctype html><html><body>{body}</body></html>".encode()


class TinyboardApi(VichanApi):
    catalog = "catalog.html"  # None if the theme is not installed
    per_page = 3
    slug = ""

    def find(self, path):
        name, _, rest = path.removeprefix("/").partition("/")
        if (board := self.site.boards.get(name)) is None:
            return None
        if rest == self.catalog:
            return Resource(board.modified, lambda: self._cards(board), "text/html")
        if found := INDEX.fullmatch(rest):
            number = 1 if found[1] == "index" else int(found[1])
            exists = number == 1 or len(board.threads) > (number - 1) * self.per_page
            return Resource(board.modified, lambda: self._index(board, number), "text/html") if exists else None
        found = THREAD.fullmatch(rest)
        if found and (found[2] or "") == self.slug and (thread := board.threads.get(int(found[1]))):
            return Resource(thread.modified, lambda: page(self._form(board, self._shown(thread, False))), "text/html")
        return super().find(path)

    def _href(self, thread):
        return f"/{thread.board.name}/res/{thread.number}{self.slug}.html"

    def _cards(self, board):
        cards = "".join(
            f'<div class="mix" data-id="{thread.number}" data-reply="{len(thread.replies)}" '
            f'data-bump="{int(thread.bumped)}" data-time="{thread.opener.time}" '
            f'data-locked="{str(thread.locked).lower()}"><div class="thread"><a href="{self._href(thread)}"></a>'
            f'<div class="replies"><strong>R: {len(thread.replies)}</strong>{self.markup(thread.opener, TAGS)}</div>'
            "</div></div>"
            for thread in board.listed()
        )
        return page(f'<div id="Grid">{cards}</div>')

    def _index(self, board, number):
        threads = board.listed()[(number - 1) * self.per_page :]
        links = [f"{number + 1}.html"] * (len(threads) > self.per_page) + [self.catalog or "catalog.html"]
        shown = "".join(self._shown(thread, True) for thread in threads[: self.per_page])
        return page(self._form(board, shown) + "".join(f'<a href="/{board.name}/{link}">go</a>' for link in links))

    def _form(self, board, threads):
        return f'<form name="postcontrols"><input type="hidden" name="board" value="{board.name}">{threads}</form>'

    def _shown(self, thread, on_index):
        replies = thread.replies[-PREVIEWED:] if on_index else thread.replies
        omitted = len(thread.replies) - len(replies)
        states = {"fa-thumb-tack": thread.sticky, "fa-lock": thread.locked, "fa-refresh": thread.cap is not None}
        icons = "".join(f'<i class="fa {icon}"></i>' for icon, is_set in states.items() if is_set)
        return (
            f'<div class="thread" id="thread_{thread.number}">{self._files(thread.opener)}<div class="post op">'
            f"{self._intro(thread.opener, icons)}{self._body(thread.opener, on_index)}"
            + (f'<span class="omitted">{omitted} posts omitted.</span></div>' if omitted else "</div>")
            + "".join(
                f'<div class="post reply" id="reply_{post.number}">'
                f"{self._intro(post)}{self._files(post)}{self._body(post, on_index)}</div>"
                for post in replies
            )
            + "</div>"
        )

    def _intro(self, post, icons=""):
        fields = {"subject": post.subject, "name": post.name, "capcode": post.capcode and f"## {post.capcode.title()}"}
        spans = "".join(f'<span class="{name}">{html.escape(text)}</span>' for name, text in fields.items() if text)
        return (
            f'<p class="intro">{spans}<time datetime="{datetime.fromtimestamp(post.time, UTC):%FT%TZ}"></time>'
            f'<a class="post_no" href="{self._href(post.thread)}#{post.number}">No.</a>{icons}</p>'
        )

    def _body(self, post, on_index):
        lines = self.markup(post, TAGS).split("<br/>")
        if on_index and len(lines) > LINES_SHOWN:
            lines[LINES_SHOWN:] = ['<span class="toolong">Post too long.</span>']
        return f'<div class="body">{"<br/>".join(lines)}</div>'

    def _files(self, post):
        folder = f"/{post.thread.board.name}"
        return "".join(
            '<img class="post-image deleted" src="/static/deleted.png">'
            if file.deleted
            else f'<p class="fileinfo"><a href="{folder}/src/{file.tim}.png">{file.tim}.png</a> (1.2 KB, '
            f'{FULL_SIZE[0]}x{FULL_SIZE[1]}, <span class="postfilename">hills {file.picture}.png</span>)</p>'
            f'<img class="post-image" src="{folder}/thumb/{file.tim}.png">'
            for file in post.files
        )


class TinyboardIndexApi(TinyboardApi):
    catalog = None
