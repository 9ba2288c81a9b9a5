"""Posts as FoolFuuka's API gives them, one a line and in any order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from chancore import File, Post, Supplier
from chancore.suppliers import check_board
from crawler.importers.asagi_media import media_roots, places_of
from crawler.importers.base import Item, Options, Source, Unreadable
from crawler.importers.json_values import values
from crawler.importers.names import board_of_file, site_of_dump
from crawler.importers.snapshots import SnapshotJob
from crawler.importers.streams import Text
from spiders.decode import decode_json
from spiders.fields import MAX_TIME, Json, as_integer, as_number, as_object, as_text
from spiders.registry import spider_for
from storage.asagi import Staging
from storage.media import Kind


def source(text: Text, staging: Staging, options: Options) -> Source:
    site = site_of_dump(options)
    total = staging.add_json(_staged(text, site, options))
    return Source(text.path, total, _items(text, staging, site, options), text.pack)


def _staged(text: Text, site: Supplier, options: Options) -> Iterator[tuple[str, int, int, str]]:
    tally = options.tally
    for value in values(text):
        tally.progress(text.position, text.size, "Reading")
        try:
            post = as_object(value.leniently())
            if "exception" in post and "thread_num" not in post:  # marks a number that the archive has no post for
                tally.passed_over += 1
                continue
            thread, board = _thread(post), _board(post, text, site, options)
        except ValueError as error:
            tally.skip_unread_row(f"{text.path}, line {value.line}", str(error))
            continue
        if options.board in (None, board):
            yield board, thread, value.line, value.text
        else:
            tally.rows += 1


def _board(post: Json, text: Text, site: Supplier, options: Options) -> str:
    if stated := as_text(as_object(post.get("board")).get("shortname")) or as_text(post.get("board")):
        return check_board(stated)
    try:
        return board_of_file(text.path, text.pack, site, options)
    except ValueError as error:
        raise Unreadable(f"{text.path} has posts that state no board, and {error}") from None


def _thread(post: Json) -> int:
    if not (number := as_number(post.get("num"))) or (thread := as_integer(post.get("thread_num"))) is None:
        raise ValueError("it is no post of FoolFuuka, which has the numbers num and thread_num")
    if as_integer(post.get("timestamp"), MAX_TIME) is None:
        raise ValueError(f"timestamp is {post.get('timestamp')!r:.40}, not Unix seconds")
    return thread or number


def _items(text: Text, staging: Staging, site: Supplier, options: Options) -> Iterator[Item]:
    spider, done = spider_for(replace(site, engine="foolfuuka")), 0
    roots_of = cache(lambda board: media_roots(text.folders, (board,), options))

    def load(place: str, board: str, number: int, lines: list[str]) -> SnapshotJob | None:
        options.tally.rows += len(lines)
        posts = [decode_json(line.encode()) for line in lines]
        snapshot = spider.read_thread(board, number, thread_of(number, posts))
        locate = partial(_locate, roots, number) if (roots := roots_of(board)) else None
        assert snapshot, "only an answer with an error has none"
        if snapshot.unreadable:
            options.tally.skip(place, f"{snapshot.unreadable} posts of its thread cannot be read", snapshot.unreadable)
        repeats = len(lines) - len(snapshot.posts) - snapshot.unreadable
        return SnapshotJob(site, options, snapshot, locate, repeats=repeats).if_wanted(options)

    for (board, number), group in groupby(staging.json_posts(), key=lambda row: row[:2]):
        rows = list(group)
        place, lines = f"{text.path}, line {rows[0][2]}", [row[3] for row in rows]
        done += len(rows)
        yield Item(place, done, partial(load, place, board, number, lines), sum(map(len, lines)))


def thread_of(number: int, posts: list[Json]) -> Json:
    """What the API would answer for a thread with these posts."""

    def key(post: Json) -> tuple[int, int]:
        return as_integer(post.get("num")) or 0, as_integer(post.get("subnum")) or 0

    opener = next((post for post in posts if key(post) == (number, 0)), None)
    return {str(number): {"op": opener, "posts": sorted((post for post in posts if post is not opener), key=key)}}


def _locate(roots: list[Path], thread: int, post: Post, file: File, kind: Kind) -> Iterator[Path]:
    return places_of(roots, thread, file.extra, file.md5, kind)
