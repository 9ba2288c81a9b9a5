"""All that posters and staff can do on the simulated site. Every operation takes the time as an argument."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from chancore import Place
from chanvault.demo.model import Board, Fate, Post, State, Thread, Upload
from chanvault.demo.words import marker

NOTICE = "This thread was moved to >>>/{board}/{number}"
_QUOTE = re.compile(r"(?<!>)>>([0-9]+)")


class Site:
    """With `keep_truth`, each post gets a marker word, and `posts` and `threads` hold all that ever were.

    Without it the site forgets what it no longer serves, and so stays the same size for ever.
    """

    def __init__(self, *boards: Board | str, keep_truth: bool = True) -> None:
        made = (Board(board) if isinstance(board, str) else board for board in boards)
        self.boards = {board.name: board for board in made}
        self.keep_truth = keep_truth
        self.posts: dict[str, Post] = {}  # by marker; a move's notice has none and is not here
        self.threads: list[Thread] = []  # without the locked copies that moves leave
        self.post_count = 0
        self._uploads = count()

    def start(
        self,
        board: str,
        now: float,
        text: str = "",
        *,
        subject: str | None = None,
        name: str = "Anonymous",
        pictures: Sequence[int] = (),
        sticky: bool = False,
        cap: int | None = None,
    ) -> Thread:
        """Start a thread. `pictures` are seeds: the same seed is the same file. A `cap` makes a rolling sticky."""
        thread = self._open(self.boards[board], now)
        thread.sticky, thread.cap = sticky or cap is not None, cap
        self._write(thread, thread.number, now, text, name, pictures).subject = subject
        self._prune(thread.board, now)
        return thread

    def reply(
        self,
        thread: Thread,
        now: float,
        text: str = "",
        *,
        quotes: Iterable[Post] = (),
        name: str = "Anonymous",
        pictures: Sequence[int] = (),
        sage: bool = False,
        capcode: str | None = None,
    ) -> Post:
        board = thread.board
        links = "".join(f"{_link(quoted, board)}\n" for quoted in quotes)
        post = self._write(thread, board.next_number(), now, links + text, name, pictures)
        post.capcode = capcode
        if thread.cap is not None and len(thread.posts) - 1 > thread.cap:
            self._drop(thread.posts[1], "rolled off", now)
        if not sage and len(thread.posts) - 1 <= board.bump_limit and thread.state == "live":
            thread.bumped = now
            board.threads[thread.number] = board.threads.pop(thread.number)
        return post

    def edit(self, post: Post, now: float, text: str) -> None:
        post.text = _marked(text, post.marker)
        _invalidate_posts(post.thread, now)

    def delete_file(self, post: Post, now: float, index: int = 0) -> None:
        post.files[index].deleted = True
        _invalidate_posts(post.thread, now)

    def delete_reply(self, post: Post, now: float) -> None:
        self._drop(post, "deleted", now)

    def delete_thread(self, thread: Thread, now: float) -> None:
        self._end(thread, "deleted", now)

    def lock(self, thread: Thread, now: float, locked: bool = True) -> None:
        thread.locked = locked
        _touch(thread, now)

    def move(
        self,
        thread: Thread,
        board: str,
        now: float,
        *,
        notice: bool = False,
        renumber_quotes: bool = True,
        keep_times: bool = True,
    ) -> Thread | None:
        """Give every post a new number on `board`. With `notice`, a locked copy stays behind, and is returned."""
        source, destination = thread.board, self.boards[board]
        shadow = _locked_copy(thread) if notice else None
        if shadow:
            source.threads[shadow.number] = shadow
            for copy in shadow.posts:
                source.show(copy)
        else:
            _unlist(thread, now)
        _renumber(thread.posts, destination, renumber_quotes)
        if not keep_times:
            for post in thread.posts:
                post.time = int(now)
        thread.board, thread.bumped = destination, now
        thread.route.append(Place(board, thread.opener.number))
        destination.threads[thread.number] = thread
        _invalidate_posts(thread, now)
        if shadow:
            words = NOTICE.format(board=board, number=thread.number)
            _append(Post(shadow, source.next_number(), int(now), words, capcode="mod"), now)
        self._prune(destination, now)
        return shadow

    def merge(self, thread: Thread, into: Thread, now: float) -> None:
        """Make every post a reply in `into`. Within a board they keep their numbers."""
        self._end(thread, "merged", now)
        thread.merged_into = into
        if thread.board is not into.board:
            _renumber(thread.posts, into.board, quotes=True)
        _add_posts(into, thread.posts, now)

    def move_reply(self, post: Post, to: Thread | str, now: float) -> Thread:
        """Move one reply, under a new number, into a thread or onto a board as a thread of its own."""
        source = post.thread
        source.posts.remove(post)
        source.board.hide(post)
        _invalidate_posts(source, now)
        target = self._open(self.boards[to], now) if isinstance(to, str) else to
        post.number = target.board.next_number() if target.posts else target.number
        _add_posts(target, [post], now)
        self._prune(target.board, now)
        return target

    def reset(self, board: str, now: float) -> None:
        """Wipe a board, so that its numbers start again from 1."""
        wiped = self.boards[board]
        for thread in [*wiped.threads.values(), *wiped.archive.values()]:
            self._end(thread, "wiped", now)
        wiped.last_number, wiped.modified = 0, now

    def _open(self, board: Board, now: float) -> Thread:
        thread = Thread(board, [Place(board.name, board.next_number())], modified=now, bumped=now)
        board.threads[thread.number] = thread
        if self.keep_truth:
            self.threads.append(thread)
        return thread

    def _write(self, thread: Thread, number: int, now: float, text: str, name: str, pictures: Sequence[int]) -> Post:
        self.post_count += 1
        word = marker(self.post_count) if self.keep_truth else ""
        files = tuple(Upload(seed, int(now) * 10**6 + next(self._uploads) % 10**6) for seed in pictures)
        post = Post(thread, number, int(now), _marked(text, word), word, name=name, files=files)
        if self.keep_truth:
            self.posts[word] = post
        _append(post, now)
        return post

    def _drop(self, post: Post, fate: Fate, now: float) -> None:
        post.fate, post.fate_at = fate, now
        post.thread.posts.remove(post)
        post.thread.board.hide(post)
        _invalidate_posts(post.thread, now)

    def _end(self, thread: Thread, state: State, now: float) -> None:
        _unlist(thread, now)
        thread.state, thread.ended_at = state, now

    def _prune(self, board: Board, now: float) -> None:
        while len(board.threads) > board.capacity:
            last = next((thread for thread in board.threads.values() if not thread.sticky), None)
            if last is None:
                return
            if not board.archive_size:
                self._end(last, "pruned", now)
                continue
            _touch(last, now)
            last.state, last.ended_at = "archived", now
            board.archive[last.number] = board.threads.pop(last.number)
            board.archive_modified = now
            if len(board.archive) > board.archive_size:
                _unlist(next(iter(board.archive.values())), now)


def _marked(text: str, word: str) -> str:
    return f"{text}\n{word}" if text and word else text or word


def _link(post: Post, seen_from: Board) -> str:
    board = post.thread.board
    return f">>{post.number}" if board is seen_from else f">>>/{board.name}/{post.number}"


def _touch(thread: Thread, now: float) -> None:
    thread.modified = now
    thread.rendered.clear()
    if thread.state == "live":
        thread.board.modified = now


def _invalidate_posts(thread: Thread, now: float) -> None:
    """Drop the cached JSON of a thread's posts, after a change that shows in them, such as a link going dead."""
    for post in thread.posts:
        post.rendered.clear()
    _touch(thread, now)


def _append(post: Post, now: float) -> None:
    post.thread.posts.append(post)
    post.thread.board.show(post)
    _touch(post.thread, now)


def _add_posts(thread: Thread, posts: Sequence[Post], now: float) -> None:
    for post in posts:
        post.thread = thread
        _append(post, now)
    thread.posts[1:] = sorted(thread.replies, key=lambda post: post.number)
    _invalidate_posts(thread, now)


def _unlist(thread: Thread, now: float) -> None:
    board = thread.board
    if board.threads.pop(thread.number, None):
        board.modified = now
    if board.archive.pop(thread.number, None):
        board.archive_modified = now
    thread.rendered.clear()
    for post in thread.posts:
        board.hide(post)
        post.rendered.clear()


def _locked_copy(thread: Thread) -> Thread:
    shadow = replace(thread, route=thread.route[-1:], locked=True, shadow_of=thread, rendered={})
    shadow.posts = [replace(post, thread=shadow, rendered={}) for post in thread.posts]
    return shadow


def _renumber(posts: Sequence[Post], destination: Board, quotes: bool) -> None:
    numbers = {post.number: destination.next_number() for post in posts}
    for post in posts:
        post.number = numbers[post.number]
        if quotes:
            post.text = _QUOTE.sub(lambda quote: f">>{numbers.get(int(quote[1]), quote[1])}", post.text)
        destination.show(post)
