"""The simulated site in TinyIB's shape. As on the real thing, a thread's JSON stays in place after its end."""

import html
import re

import orjson

from chanvault.demo.api import Api, Resource, file_fields, media

THREAD = re.compile(r"res/([0-9]{1,18})\.json")
MEDIA = re.compile(r"(src|thumb)/([0-9]{1,18})s?\.png")


class TinyibApi(Api):
    engine = "tinyib"

    def find(self, path):
        name, _, rest = path.removeprefix("/").partition("/")
        if (board := self.site.boards.get(name)) is None:
            return None
        if rest == "catalog.json":
            return Resource(board.modified, lambda: self._list("threads", [t.opener for t in board.listed()]))
        if found := MEDIA.fullmatch(rest):
            return media(board, int(found[2]), thumbnail=found[1] == "thumb")
        number = int(found[1]) if (found := THREAD.fullmatch(rest)) else None
        written = (thread for thread in reversed(self.site.threads) if thread.route[-1] == (name, number))
        if thread := board.threads.get(number) or next(written, None):
            return Resource(thread.modified, lambda: self._list("posts", thread.posts))
        return None

    def link(self, words, target, source):
        return f'<a href="res/{target.thread.number}.html#{target.number}">{words}</a>' if target else words

    def _list(self, key, posts):
        return orjson.dumps({key: [self._fields(post) for post in posts]})

    def _fields(self, post):
        thread = post.thread
        fields = {
            "id": str(post.number),
            "parent": str(thread.number),
            "timestamp": str(post.time),
            "name": html.escape(post.name),
            "subject": html.escape(post.subject or ""),
            "message": self.markup(post, {"\n": "<br>"}),
            "file": "",
            "file_hex": "",
        }
        for upload in post.files[:1]:
            stored = {"file": f"{upload.tim}.png", "thumb": f"{upload.tim}s.png"}
            fields |= stored | {"file_hex": file_fields(upload)["md5"], "file_original": "hills.png"}
        if post is thread.opener:
            fields |= {"parent": "0", "bumped": str(int(thread.bumped)), "replies": len(thread.replies)}
        return fields
