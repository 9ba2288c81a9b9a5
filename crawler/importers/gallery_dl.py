"""The JSON that `gallery-dl --write-metadata` puts beside each file: the file's post, as its site's API gave it.

The posts are put back into the shape of a thread, for the engine's spider to read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from chancore import File, Post, Supplier
from chancore.suppliers import check_board
from crawler.importers.base import Options
from crawler.importers.foolfuuka_posts import thread_of
from crawler.importers.names import site_named
from crawler.importers.snapshots import SnapshotJob
from spiders.fields import Json, as_integer, as_list, as_number, as_object, as_text
from spiders.registry import spider_for
from storage.media import Kind

_ADDED_KEYS = ("category", "subcategory", "extension")
# LynxChan's and jschan's file and post are merged into one object, with what earlier posts left in it. So only the keys
# that every post has can be believed.
_LYNXCHAN_POST = ("postId", "name", "signedRole", "email", "id", "subject", "markdown", "message", "creation")
_LYNXCHAN_FILE = ("originalName", "path", "thumb", "mime", "size", "width", "height")
_JSCHAN_POST = (
    "_id", "postId", "date", "u", "name", "country", "tripcode", "capcode", "subject", "message", "nomarkup", "email",
    "spoiler", "banmessage", "userId",
)  # fmt: skip
_JSCHAN_FILE = ("hash", "originalFilename", "mimetype", "size", "geometry", "hasThumb", "thumbextension", "attachment")
_MAKABA_FILE = (
    "displayname", "fullname", "name", "path", "thumbnail", "md5", "size", "type", "nsfw", "width", "height",
    "tn_width", "tn_height", "duration", "duration_secs", "install", "pack", "sticker",
)  # fmt: skip
_THREAD_MARKS = ("locked", "pinned", "sticky", "cyclic", "archived")


class ThreadKey(NamedTuple):
    category: str  # gallery-dl's name for the site
    engine: str
    board: str
    number: int


class Metadata(NamedTuple):
    file: Path  # the one that it describes
    thread: ThreadKey
    post: tuple[int, int]  # number and sub-number
    position: int  # among the post's files
    data: Json


def is_written_by_gallery_dl(data: Json) -> bool:
    return "category" in data and "subcategory" in data


def metadata_of(path: Path, data: Json) -> Metadata | None:
    """None if it describes no file of an imageboard's post."""
    index = as_integer(data.get("num")) or 0
    if "thread_num" in data:
        board, index = as_object(data.get("board")).get("shortname"), 0
        engine, thread, post = "foolfuuka", data["thread_num"], data.get("num")
    elif "post_name" in data and "parent" in data:
        engine, index = "makaba", as_integer(str(data.get("tim"))[-18:]) or 0  # a post's files are named in order
        board, thread, post = data.get("board"), data.get("thread"), data.get("num")
    elif "no" in data:
        engine = "yotsuba" if data["category"] == "4chan" else "vichan"
        board, thread, post = data.get("board"), data.get("thread"), data["no"]
    elif "threadId" in data and "extension" in data:
        engine = "jschan" if "siteFilename" in data else "lynxchan"
        board, thread, post = data.get("boardUri") or data.get("board"), data["threadId"], data.get("postId")
    else:
        return None
    if not (as_text(board) and (thread := as_number(thread)) and (post := as_number(post))):
        raise ValueError("gallery-dl's metadata lacks the board, the thread or the number of its post")
    key = ThreadKey(str(data["category"]), engine, check_board(board), thread)
    return Metadata(path.with_suffix(""), key, (post, as_integer(data.get("subnum")) or 0), index, data)


def load(key: ThreadKey, files: Sequence[Metadata], options: Options) -> SnapshotJob | None:
    posts: dict[tuple[int, int], list[Metadata]] = {}
    for file in sorted(files, key=lambda file: (file.post, file.position)):
        posts.setdefault(file.post, []).append(file)
    options.tally.rows += len(posts)
    if options.board not in (None, key.board):
        return None
    site = _site(key, options)
    rebuilt = [_POSTS[key.engine](group) for group in posts.values()]
    data = _thread(key, rebuilt, has_opener=(key.number, 0) in posts)
    snapshot = spider_for(replace(site, engine=key.engine)).read_thread(key.board, key.number, data)
    if not snapshot or not snapshot.posts:
        raise ValueError(f"none of its posts is as the {key.engine} engine writes them")
    if lost := len(posts) - len(snapshot.posts):
        options.tally.skip(files[0].file.parent, f"{lost} of its posts lack a time", lost)
    return SnapshotJob(site, options, snapshot, partial(_locate, key.engine, posts)).if_wanted(options)


def _site(key: ThreadKey, options: Options) -> Supplier:
    """gallery-dl names a site by its host, or by a word such as `desuarchive` or `archivedmoe`."""
    if options.supplier:
        return options.require_supplier(options.supplier)
    sites = [
        site
        for site in options.registry
        if site.engine == key.engine and key.category in (site.id, site.id.replace(".", ""), *site.id.split(".")[:-1])
    ]
    if (
        named := sites[0] if len(sites) == 1 else site_named(key.category, options.registry)
    ) and named.engine == key.engine:
        return named
    raise ValueError(f"gallery-dl's {key.category!r} is no known site: say which it is with --supplier ID")


def _without(data: Json, *keys: str) -> Json:
    return {key: value for key, value in data.items() if key not in (*_ADDED_KEYS, *keys)}


def _only(data: Json, keys: Sequence[str]) -> Json:
    return {key: data[key] for key in keys if key in data}


def _yotsuba_post(files: Sequence[Metadata]) -> Json:
    post = _without(files[0].data, "board", "thread", "title")
    return post | {"filename": str(post.get("filename") or "").replace("&", "&amp;")}  # gallery-dl has unescaped it


def _vichan_post(files: Sequence[Metadata]) -> Json:
    """Each further file has overwritten the fields of the first, which is lost if it has no metadata of its own."""
    post = _without(files[0].data, "board", "thread", "title", "num", "url")
    if files[0].position:
        return _without(post, *(key for file in as_list(post.get("extra_files")) for key in as_object(file)))
    return post


def _marks(file: Metadata) -> Json:
    return _only(file.data, _THREAD_MARKS) if file.post[0] == file.thread.number else {}


def _lynxchan_post(files: Sequence[Metadata]) -> Json:
    attached = [_only(file.data, _LYNXCHAN_FILE) for file in files]
    return _only(files[0].data, _LYNXCHAN_POST) | _marks(files[0]) | {"files": attached}


def _jschan_post(files: Sequence[Metadata]) -> Json:
    attached = [_only(file.data, _JSCHAN_FILE) | {"filename": file.data["siteFilename"]} for file in files]
    return _only(files[0].data, _JSCHAN_POST) | _marks(files[0]) | {"files": attached}


def _makaba_post(files: Sequence[Metadata]) -> Json:
    post = _without(files[0].data, *_MAKABA_FILE, "post_name", "thread", "title", "filename", "tim", "date")
    return post | {"name": files[0].data["post_name"], "files": [_only(file.data, _MAKABA_FILE) for file in files]}


_POSTS: dict[str, Callable[[Sequence[Metadata]], Json]] = {
    "yotsuba": _yotsuba_post,
    "vichan": _vichan_post,
    "lynxchan": _lynxchan_post,
    "jschan": _jschan_post,
    "makaba": _makaba_post,
    "foolfuuka": lambda files: _without(files[0].data, "filename", "filename_media", "timestamp_ms"),
}


def _thread(key: ThreadKey, posts: list[Json], has_opener: bool) -> Any:
    """An opening post that wasn't saved is given as a bare number, which a spider passes over."""
    if key.engine == "foolfuuka":
        return thread_of(key.number, posts)
    opener, replies = (posts[0], posts[1:]) if has_opener else ({}, posts)
    if key.engine == "lynxchan":
        return _without(opener, "postId") | {"threadId": key.number, "posts": replies}
    if key.engine == "jschan":
        return opener | {"postId": key.number, "replies": replies}
    if key.engine == "makaba":
        return {"threads": [{"posts": [opener | {"num": key.number}, *replies]}]}
    return {"posts": [opener | {"no": key.number}, *replies]}


def _locate(
    engine: str, posts: dict[tuple[int, int], list[Metadata]], post: Post, file: File, kind: Kind
) -> Iterator[Path]:
    files = posts[post.number, post.sub_number]
    position = next(at for at, each in enumerate(post.files) if each is file)
    if kind == "thumb":
        return
    if engine != "vichan":
        yield from (each.file for each in files[position : position + 1])
        return
    index = position + bool(files[0].position)  # vichan's metadata lists all of a post's files, saved or not
    yield next(
        (each.file for each in files if each.position == index), files[0].file.with_name(f"{post.number}-{index}")
    )
