"""What every engine's spider offers. Spiders do no I/O: they build URLs, read responses, and yield items."""

from __future__ import annotations

import asyncio
import inspect
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple
from urllib.parse import unquote

import scrapy
from scrapy.exceptions import CloseSpider
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import arg_to_iter

from chancore import Engine, Place, Snapshot, Supplier, ThreadRecord
from spiders.decode import BadResponse as BadResponse
from spiders.decode import decode_json

Settings = Mapping[str, Any]  # some keys of a supplier's table in the config


class LateArchive(NamedTuple):
    """A board archive that takes only long threads, some time after they have left the board."""

    min_replies: int
    delay: float  # seconds, at most


@dataclass(frozen=True, slots=True)
class Traits:
    """What an engine's listing reveals and how its threads behave; the planner works from these."""

    previews: bool = False  # the catalog shows each thread's newest replies
    counts_replies: bool = False  # with no previews, an entry's snapshot still tells how many replies are new
    reveals_edits: bool = False  # an entry's signature changes with any edit or file deletion in the thread
    reveals_cycling: bool = False  # ... and with each reply to a full cyclic thread
    lists_every_thread: bool = True
    prunes_quiet_threads: bool = False  # threads with few replies can drop out of the middle of a board
    moves_replies: bool = False  # posts can join another thread under new numbers, and only time and content tell
    throttles_videos: bool = False  # much harder than pictures
    has_recompressing_cdn: bool = False  # a cached picture may differ from the upload, with no header to say so
    alters_uploads: bool = False  # it strips or redraws a picture after it has taken its MD5
    may_need_slugs: bool = False  # on some sites a thread is only at the `url` of its entry
    keeps_ended_threads: bool = False  # a pruned or deleted thread is still served, so only the catalog tells
    closes_boards: bool = False  # some boards are shown only to visitors with a cookie
    late_archive: LateArchive | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """One thread in a catalog. Most entries are unchanged, so their posts are parsed only on demand."""

    number: int
    signature: str  # short, stable between runs, and different whenever the listing shows any change
    reply_count: int
    snapshot: Callable[[], Snapshot | None]  # None where the listing doesn't show a usable opening post
    subject: str | None = None  # these two only where there is no snapshot, for filters
    text: str | None = None
    cyclic: bool = False
    url: str | None = None  # where the thread is, if its number does not tell


class Entries(list[Entry]):
    """A catalog's entries, with a count of those that were left out for want of a number."""

    unreadable = 0


class IndexPage(NamedTuple):
    """One of a board's numbered pages."""

    entries: list[Entry]
    has_next: bool
    catalog_url: str | None  # if the page links to a catalog


class Board(NamedTuple):
    name: str
    title: str | None = None
    has_archive: bool | None = None


class LoggedMove(NamedTuple):
    """An entry of a public moderation log: the post or thread `number` went to `board`."""

    number: int
    board: str
    thread: int | None


class Page(NamedTuple):
    """Part of a longer list, and where the rest is."""

    items: list[Any]
    more: tuple[str, ...] = ()
    rest_is_older: bool = False  # of a board archive: the pages in `more` have only lower numbers


class EngineSpider(scrapy.Spider):
    """The base of each engine's spider.

    The crawler makes one instance for each supplier, and calls its `*_url` and `read_*` methods. A `read_*` method
    raises BadResponse and nothing else. The instance that `scrapy crawl` runs turns the stored threads into items.
    """

    engine: ClassVar[Engine]  # a plug-in's; the built-in ones are in `chancore.builtin_engines`
    traits: ClassVar[Traits]
    reads_json: ClassVar[bool] = True  # if not, it reads web pages, and overrides `decode`
    supplier: Supplier
    records: asyncio.Queue[ThreadRecord]  # threads that the crawler has committed

    async def start(self) -> AsyncIterator[Any]:
        """Yield the items of each committed thread. It yields no requests, since the planner chooses those."""
        if not hasattr(self, "records"):
            raise RuntimeError('run this spider by `scrapy crawl`, with COMMANDS_MODULE = "crawler.scrapy_commands"')
        while True:
            record = await self.records.get()
            try:
                output = self.parse_thread(record)
                if inspect.iscoroutine(output):
                    output = await output
                items = output if isinstance(output, AsyncIterator) else as_async_generator(arg_to_iter(output))
                async for item in items:
                    yield item
            except CloseSpider:
                raise
            except Exception:  # as with any Scrapy callback, the crawl goes on
                self.logger.exception("parse_thread failed on %s", record["uri"])
                self.crawler.stats.inc_value("spider_exceptions/count")
            self.records.task_done()

    def parse_thread(self, record: ThreadRecord) -> Any:
        """The callback for a stored thread. Override it to yield other items, such as one for each post."""
        yield record

    def decode(self, body: bytes) -> Any:
        """Turn a response's body into the `data` that the `read_*` methods take."""
        return decode_json(body)

    def is_own_page(self, body: bytes) -> bool:
        """For a spider that reads web pages: whether this looks like one of the engine's, and not like a challenge."""
        return True

    def catalog_url(self, board: str) -> str:
        raise NotImplementedError

    def read_catalog(self, board: str, data: Any) -> list[Entry]:
        """The board's threads, the one nearest to being pruned last."""
        raise NotImplementedError

    def index_url(self, board: str, page: int) -> str | None:
        """Where a numbered page is, counted from 1, on an engine whose catalog may be missing or out of date."""
        return None

    def read_index(self, board: str, page: int, data: Any) -> IndexPage:
        raise NotImplementedError

    def thread_url(self, board: str, number: int) -> str:
        raise NotImplementedError

    def read_thread(self, board: str, number: int, data: Any) -> Snapshot | None:
        """The thread, or None where the engine says "no such thread" with status 200."""
        raise NotImplementedError

    def tail_url(self, board: str, number: int, reply_count: int) -> str | None:
        """Where only the newest replies are, if a thread this long has such a page; `read_thread` reads it."""
        return None

    def after_url(self, board: str, number: int, post: int, reply_count: int) -> str | None:
        """Where the posts from `post` on are, if the engine can say. We hold `reply_count` replies up to that one."""
        return None

    def read_after(self, board: str, number: int, post: int, reply_count: int, data: Any) -> Snapshot | None:
        """Like `read_thread`. The snapshot's `reply_count` is the whole thread's."""
        raise NotImplementedError

    def archived_thread_url(self, board: str, number: int) -> str | None:
        """Where a thread is in the board archive, if that is not at `thread_url`."""
        return None

    def is_archived_thread(self, url: str) -> bool:
        """Whether this is an `archived_thread_url`, or what one redirects to."""
        return False

    def read_archived_thread(self, board: str, number: int, url: str, data: Any) -> Snapshot | None:
        raise NotImplementedError

    @classmethod
    def saved_thread(cls, data: Any) -> tuple[int, str | None] | None:
        """For `import`: if `read_thread` can read this saved JSON, its thread's number and, if it says, its board."""
        return None

    def redirect_target(self, url: str) -> Place | None:
        """The thread that an absolute URL in a Location header names."""
        folder = re.escape(self.supplier.thread_dir)
        found = re.match(rf"[^?#]*/([^/?#]+)/(?:res|thread|{folder})/([1-9][0-9]{{0,17}})(?![0-9])", url)
        return Place(unquote(found[1]), int(found[2])) if found and self.supplier.owns(url) else None

    def thread_settings(self, board: str, links: Sequence[str]) -> list[Settings]:
        """For `check`, when a listed thread is not found: settings to try, given the links on the board's web page."""
        return []

    def file_settings(self, board: str, tried: str, is_thumb: bool, links: Sequence[str]) -> list[Settings]:
        """For `check`, when a file is not at the URL `tried`: settings to try, given the links on its thread's page."""
        path = tried.removeprefix(self.supplier.media_url)
        found = next((link for link in links if link.endswith(path)), None)
        return [{"media_url": found.removesuffix(path)}] if found else []

    def boards_url(self) -> str | None:
        return None

    def read_boards(self, url: str, data: Any) -> Page:
        """Items are `Board`s."""
        raise NotImplementedError

    def archive_url(self, board: str) -> str | None:
        return None

    def read_archive(self, board: str, url: str, data: Any) -> Page:
        """Items are the numbers of threads in the board's own archive, oldest first."""
        raise NotImplementedError

    def log_url(self, board: str) -> str | None:
        return None

    def read_log(self, board: str, url: str, data: Any) -> Page:
        """Items are `LoggedMove`s, newest first. A log's index has none, and names its two newest days in `more`."""
        raise NotImplementedError
