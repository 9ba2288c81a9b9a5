"""The simulated site in Makaba's shape: a catalog of opening posts, an API for tails, and a late board archive."""

import hashlib
import html
import re

import orjson

from chanvault.demo.api import Api, Resource, Response, media
from chanvault.demo.pictures import FULL_SIZE, picture

DAY = "2023-11-15"
ARCHIVE_DELAY, ARCHIVE_FROM, ARCHIVE_PAGE = 3600, 50, 2  # seconds, posts and threads
AFTER = re.compile(r"/api/mobile/v2/after/([^/]+)/([0-9]+)/([0-9]+)")
THREAD = re.compile(rf"(arch/{DAY}/)?res/([0-9]{{1,18}})\.json")
UNDATED = re.compile(r"/([^/]+)/arch/res/([0-9]{1,18})\.json")
ARCHIVE_LIST = re.compile(r"arch/(index|[0-9]+)\.json")
MEDIA = re.compile(rf"(arch/{DAY}/)?(src|thumb)/([0-9]+)/([0-9]{{1,18}})s?\.png")
TAGS = {
    "\n": "<br>",
    'class="quote"': 'class="unkfunc"',
    "[spoiler]": '<span class="spoiler">',
    "[/spoiler]": "</span>",
}


def error(code, message="Ошибка."):
    return {"result": 0, "error": {"code": code, "message": message}}


class MakabaApi(Api):
    engine = "makaba"
    now = 0

    def answer(self, path, headers, now):
        self.now = now
        if found := AFTER.fullmatch(path):
            return Response(200, {}, orjson.dumps(self._after(found[1], int(found[2]), int(found[3]))))
        if (found := UNDATED.fullmatch(path)) and int(found[2]) in self._archived(self.site.boards[found[1]]):
            return Response(302, {"Location": path.replace("/arch/", f"/arch/{DAY}/")})
        return super().answer(path, headers, now)

    def find(self, path):
        if path == "/api/mobile/v2/boards":
            return Resource(0, lambda: orjson.dumps([_board(board) for board in self.site.boards.values()]))
        name, _, rest = path.removeprefix("/").partition("/")
        if (board := self.site.boards.get(name)) is None:
            return None
        if rest == "catalog.json":
            return Resource(board.modified, lambda: self._catalog(board))
        if (found := ARCHIVE_LIST.fullmatch(rest)) and board.archive_size:
            return Resource(self.now, lambda: self._archive_page(board, found[1]))
        if (found := MEDIA.fullmatch(rest)) and int(found[3]) in (self._archived(board) if found[1] else board.threads):
            return media(board, int(found[4]), thumbnail=found[2] == "thumb")
        found = THREAD.fullmatch(rest)
        if found and (thread := (self._archived(board) if found[1] else board.threads).get(int(found[2]))):
            return Resource(thread.modified, lambda: self._thread(thread))
        return None

    def link(self, words, target, source):
        words = words.replace("&gt;", ">")
        if target is None:
            return words
        thread = target.thread
        return (
            f'<a href="/{thread.board.name}/res/{thread.number}.html#{target.number}" class="post-reply-link" '
            f'data-thread="{thread.number}" data-num="{target.number}">{words}</a>'
        )

    def _archived(self, board):
        return {
            number: thread
            for number, thread in board.archive.items()
            if len(thread.posts) >= ARCHIVE_FROM and self.now >= thread.ended_at + ARCHIVE_DELAY
        }

    def _archive_page(self, board, name):
        numbers = sorted(self._archived(board))
        pages = [numbers[first : first + ARCHIVE_PAGE] for first in range(0, len(numbers), ARCHIVE_PAGE)] or [[]]
        page = len(pages) - 1 if name == "index" else int(name)
        rows = [{"board": board.name, "date": DAY, "thread": number} for number in pages[page]]
        return orjson.dumps({"board": board.name, "page": page, "pages": list(range(len(pages))), "threads": rows})

    def _catalog(self, board):
        entries = [
            self._fields(thread.opener)
            | {"posts_count": len(thread.posts), "files_count": sum(bool(post.files) for post in thread.replies)}
            for thread in board.listed()
        ]
        return orjson.dumps({"board": _board(board), "threads": entries})

    def _posts(self, thread, first=0):
        numbered = enumerate(thread.posts, 1)
        return [self._fields(post) | {"number": place} for place, post in numbered if post.number >= first]

    def _thread(self, thread):
        head = {"board": _board(thread.board), "current_thread": thread.number, "is_closed": int(thread.locked)}
        return orjson.dumps(head | {"posts_count": len(thread.posts), "threads": [{"posts": self._posts(thread)}]})

    def _after(self, board, number, first):
        if board not in self.site.boards:
            return error(-2)
        thread = self.site.boards[board].threads.get(number)
        return {"result": 1, "posts": self._posts(thread, first)} if thread else error(-3)

    def _fields(self, post):
        thread = post.thread
        return {
            "num": post.number,
            "parent": 0 if post is thread.opener else thread.number,
            "board": thread.board.name,
            "timestamp": post.time,
            "lasthit": int(thread.bumped),
            "views": int(self.now) % 1000 if post is thread.opener else 0,
            "name": html.escape(post.name),
            "trip": "!!%mod%!!" if post.capcode else "",
            "subject": html.escape(post.subject or ""),
            "comment": self.markup(post, TAGS),
            "sticky": 3 * thread.sticky,
            "closed": int(thread.locked),
            "endless": int(thread.cap is not None),
            "files": [_file(thread, upload) for upload in post.files if not upload.deleted] or None,
        }


def _board(board):
    return {"id": board.name, "name": board.title or board.name, "bump_limit": board.bump_limit}


def _file(thread, upload):
    data = picture(upload.picture, FULL_SIZE)
    folder = f"/{thread.board.name}" + (f"/arch/{DAY}" if thread.state == "archived" else "")
    return {
        "fullname": f"hills {upload.picture}.png",
        "name": f"{upload.tim}.png",
        "path": f"{folder}/src/{thread.number}/{upload.tim}.png",
        "thumbnail": f"{folder}/thumb/{thread.number}/{upload.tim}s.png",
        "md5": hashlib.md5(data).hexdigest(),
        "size": len(data) // 1024,
        "width": FULL_SIZE[0],
        "height": FULL_SIZE[1],
        "type": 2,
    }
