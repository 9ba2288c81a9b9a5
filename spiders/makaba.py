"""Makaba, the engine of 2ch."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from chancore import Place, Snapshot
from spiders.base import BadResponse, Board, EngineSpider, Entry, LateArchive, Page, Traits
from spiders.fields import Json, as_flag, as_integer, as_list, as_number, as_object, as_text
from spiders.makaba_posts import read_post
from spiders.parsing import (
    MAX_LIST_PAGES,
    expect_list,
    expect_thread,
    read_entries,
    read_posts,
    segment,
    signature,
    values,
)

REPLIES_FOR_A_TAIL = 20  # a shorter thread is read whole, which also shows its edits
_SIGNS = (
    "timestamp", "posts_count", "files_count", "lasthit", "sticky", "closed", "endless", "banned", "subject", "comment",
)  # fmt: skip
_NO_BOARD, _NO_THREAD, _NO_POST = -2, -3, -31
_CLOSED = (-4, -41, -42, 403)  # no access, a closed board, a board for paying users only, forbidden
_ARCHIVED_THREAD = re.compile(r"/arch/(?:[0-9-]{10}/)?res/")
_ARCHIVE_DAY = re.compile(r"/arch/[0-9-]{10}(?=/res/)")


class MakabaSpider(EngineSpider):
    name = "makaba"
    traits = Traits(
        counts_replies=True,
        closes_boards=True,
        # A thread needs 50 posts, and may gain its last few unseen. It appears after about an hour.
        late_archive=LateArchive(min_replies=40, delay=2 * 3600),
    )

    def catalog_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/catalog.json"

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        return read_entries(board, _threads(data, "a catalog"), "num", self._entry)

    def thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/res/{number}.json"

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot | None:
        """It also reads the API's answers that hold only some of a thread's posts, as people save those too."""
        if _error_code(data) == _NO_THREAD:
            return None
        if "result" in as_object(data) and "threads" not in data:
            return self._part(board, number, _some_posts(data))
        return self._whole(board, number, data, self._folder(board))

    def after_url(self, board: str, number: int, post: int, reply_count: int) -> str | None:
        if reply_count < REPLIES_FOR_A_TAIL:
            return None
        return f"{self.supplier.api_url}/api/mobile/v2/after/{segment(board)}/{number}/{post}"

    def read_after(self, board: str, number: int, post: int, reply_count: int, data: Any) -> Snapshot | None:
        if (code := _error_code(data)) == _NO_THREAD:
            return None
        shown = [] if code == _NO_POST else _some_posts(data)
        tail = self._part(board, number, shown)
        if shown and as_integer(as_object(shown[-1]).get("number")):
            return tail
        # With no positions to count by: the tail repeats `post`, unless that has been deleted.
        return replace(tail, reply_count=max(reply_count - 1 + len(shown), len(tail.replies) + 1))

    def archived_thread_url(self, board: str, number: int) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/arch/res/{number}.json"

    def read_archived_thread(self, board: str, number: int, url: str, data: Any) -> Snapshot | None:
        if _error_code(data) == _NO_THREAD:
            return None
        day = _ARCHIVE_DAY.search(url)
        snapshot = self._whole(board, number, data, self._folder(board) + (day[0] if day else ""))
        return replace(snapshot, archived=True, locked=False)

    def is_archived_thread(self, url: str) -> bool:
        return bool(_ARCHIVED_THREAD.search(url))

    def redirect_target(self, url: str) -> Place | None:
        return super().redirect_target(_ARCHIVED_THREAD.sub("/res/", url))

    @classmethod
    def saved_thread(cls, data: Any) -> tuple[int, str | None] | None:
        data = as_object(data)
        posts = as_object(next(iter(as_list(data.get("threads"))), None)).get("posts") or data.get("posts")
        first = as_object(next(iter(as_list(posts)), data.get("post")))
        number = as_number(first.get("parent")) or as_number(first.get("num"))
        if not number or "comment" not in first or "parent" not in first or as_flag(data.get("is_board")):
            return None
        return number, as_text(first.get("board") or as_object(data.get("board")).get("id") or data.get("Board"))

    def boards_url(self) -> str:
        return f"{self.supplier.api_url}/api/mobile/v2/boards"

    def read_boards(self, url: str, data: Any) -> Page:
        _refuse_error(data)
        boards = map(as_object, expect_list(data, "a list of boards"))
        return Page([Board(name, as_text(board.get("name"))) for board in boards if (name := as_text(board.get("id")))])

    def archive_url(self, board: str) -> str:
        return f"{self.supplier.api_url}/{segment(board)}/arch/index.json"

    def read_archive(self, board: str, url: str, data: Any) -> Page:
        """The pages are numbered from the oldest, and the index repeats one of them. They are read newest first."""
        rows = map(as_object, _threads(data, "a list of archived threads"))
        numbers = sorted(set(filter(None, (as_number(row.get("thread") or row.get("num")) for row in rows))))
        pages = {page for page in map(as_integer, as_list(data.get("pages"))) if page is not None}
        if (this := as_integer(urlsplit(url).path.rpartition("/")[2].removesuffix(".json"))) is None:
            following = max(pages - {as_integer(data.get("page"))}, default=None)
            is_newest = as_integer(data.get("page")) == max(pages, default=None)
        elif sum(page >= this for page in pages) > MAX_LIST_PAGES:
            raise BadResponse(f"the list has more than {MAX_LIST_PAGES:,} pages, the limit")
        else:
            following, is_newest = max((page for page in pages if page < this), default=None), True
        more = () if following is None else (f"{self.supplier.api_url}/{segment(board)}/arch/{following}.json",)
        return Page(numbers, more, rest_is_older=is_newest)

    def _folder(self, board: str) -> str:
        return f"{self.supplier.media_url}/{segment(board)}"

    def _entry(self, board: str, number: int, raw: Json) -> Entry:
        posts = as_integer(raw.get("posts_count"))
        count = max((posts or 0) - 1, 0)
        was_bumped = (as_integer(raw.get("lasthit")) or 0) > (as_integer(raw.get("timestamp")) or 0)

        def snapshot() -> Snapshot | None:
            preview = self._snapshot(board, number, raw, [], self._folder(board))
            # A bump with no reply casts doubt on the count, so only a visit may show that replies are gone.
            is_sure = posts and (count or not was_bumped)
            return replace(preview, reply_count=count) if preview.opener and is_sure else None

        opener = read_post(raw, self.supplier.media_url, "") if not count else None
        signs = signature(*map(raw.get, _SIGNS), values(as_list(raw.get("files")), "path"))
        subject, text = (opener.subject, opener.text) if opener else (None, None)
        return Entry(number, signs, count, snapshot, subject, text, cyclic=as_flag(raw.get("endless")))

    def _whole(self, board: str, number: int, data: Any, folder: str) -> Snapshot:
        threads = _threads(data, "a thread")
        if len(threads) != 1 or as_flag(data.get("is_board")):
            raise BadResponse("the JSON is not a thread")
        if not (posts := expect_list(as_object(threads[0]).get("posts"), "a thread")):
            raise BadResponse("the thread has no posts")
        opener, replies = as_object(posts[0]), posts[1:]
        # Where the opener is too broken to say which thread this is, its replies still do.
        expect_thread(number, as_number(opener.get("num")) or _parent(replies))
        snapshot = self._snapshot(board, number, opener, replies, folder)
        return replace(snapshot, locked=snapshot.locked or as_flag(data.get("is_closed")))

    def _part(self, board: str, number: int, posts: list[Any]) -> Snapshot:
        """Some posts of a thread. Its count is always above them, so that no earlier reply is taken for deleted."""
        first = as_object(posts[0]) if posts else {}
        if posts:
            expect_thread(number, _parent(posts) or first.get("num"))
        opener = first if as_number(first.get("num")) == number else None
        part = self._snapshot(board, number, opener, posts[1:] if opener else posts, self._folder(board))
        position = as_integer(as_object(posts[-1]).get("number")) if posts else None
        count = max((position or 0) - 1, len(part.replies) + 1)
        return replace(part, reply_count=count, cyclic=as_flag(first.get("endless")))

    def _snapshot(self, board: str, number: int, opener: Json | None, replies: list[Any], folder: str) -> Snapshot:
        posts = read_posts(opener, replies, partial(read_post, media_url=self.supplier.media_url, folder=folder))
        head = opener or {}
        return Snapshot(
            board,
            number,
            posts.opener,
            posts.replies,
            unreadable=posts.unreadable,
            locked=as_flag(head.get("closed")),
            sticky=as_flag(head.get("sticky")),
            cyclic=as_flag(head.get("endless")),
        )


def _parent(posts: list[Any]) -> int | None:
    return next(filter(None, map(as_number, values(posts, "parent"))), None)


def _threads(data: Any, what: str) -> list[Any]:
    _refuse_error(data)
    threads = as_object(data).get("threads", False)
    return [] if threads is None and "board" in data else expect_list(threads, what)  # an empty list is sent as null


def _some_posts(data: Any) -> list[Any]:
    _refuse_error(data)
    data = as_object(data)
    posts = [data["post"]] if "post" in data else data.get("posts", False)
    return [] if posts is None else expect_list(posts, "a thread")


def _error_code(data: Any) -> int | None:
    """The API reports errors under status 200."""
    code = as_object(as_object(data).get("error")).get("code")
    return code if type(code) is int else None


def _refuse_error(data: Any) -> None:
    if (code := _error_code(data)) is None or data.get("result") == 1:
        return
    said = f"error {code}: {(as_text(data['error'].get('message')) or 'no message')[:200]}"
    if code in _CLOSED:
        raise BadResponse(f"the board is closed to us ({said})")
    raise BadResponse(f"no such board ({said})" if code == _NO_BOARD else f"the site answers with {said}")
