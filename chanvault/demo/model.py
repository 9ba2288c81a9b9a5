"""The simulated site's boards, threads and posts. Only `Site` changes them, and each records how it ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from chancore import Place

Fate = Literal["deleted", "rolled off"]
State = Literal["live", "archived", "pruned", "deleted", "merged", "wiped"]


@dataclass(slots=True, eq=False)
class Upload:
    picture: int  # the seed that draws it
    tim: int  # its name on the server, which survives a move
    deleted: bool = False


@dataclass(slots=True, eq=False)
class Post:
    thread: Thread = field(repr=False)
    number: int
    time: int
    text: str  # as typed
    marker: str = ""  # a word of its text that no other post has
    subject: str | None = None
    name: str = "Anonymous"
    capcode: str | None = None
    files: tuple[Upload, ...] = ()
    fate: Fate | None = None  # None if only its thread has ended: see the thread's `state`
    fate_at: float | None = None
    rendered: dict[str, bytes] = field(default_factory=dict, repr=False)  # an Api's cache, emptied by any change


@dataclass(slots=True, eq=False)
class Thread:
    board: Board = field(repr=False)
    route: list[Place]  # everywhere it has stood, the present place last
    modified: float
    bumped: float
    posts: list[Post] = field(default_factory=list, repr=False)  # those not deleted, the opening one first
    sticky: bool = False
    cap: int | None = None  # past this many replies, the oldest roll off
    locked: bool = False
    state: State = "live"
    ended_at: float | None = None
    merged_into: Thread | None = field(default=None, repr=False)
    shadow_of: Thread | None = field(default=None, repr=False)  # this is the locked copy that a move left behind
    rendered: dict[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def number(self) -> int:
        return self.route[-1].number

    @property
    def opener(self) -> Post:
        return self.posts[0]

    @property
    def replies(self) -> list[Post]:
        return self.posts[1:]


@dataclass(slots=True, eq=False)
class Board:
    name: str
    title: str = ""
    capacity: int = 150  # threads
    bump_limit: int = 300
    archive_size: int = 3000  # threads; 0 for a board with no archive
    last_number: int = 0
    modified: float = 0
    archive_modified: float = 0
    threads: dict[int, Thread] = field(default_factory=dict, repr=False)  # in order of their last bump
    archive: dict[int, Thread] = field(default_factory=dict, repr=False)  # the oldest first
    posts: dict[int, Post] = field(default_factory=dict, repr=False)  # all that can be read now
    uploads: dict[int, Upload] = field(default_factory=dict, repr=False)  # likewise, by `tim`

    def listed(self) -> list[Thread]:
        """The live threads as the catalog has them: stickies, then the last bumped first."""
        return sorted(self.threads.values(), key=lambda thread: thread.sticky)[::-1]

    def find(self, number: int) -> Thread | None:
        return self.threads.get(number) or self.archive.get(number)

    def next_number(self) -> int:
        self.last_number += 1
        return self.last_number

    def show(self, post: Post) -> None:
        self.posts[post.number] = post
        self.uploads.update((file.tim, file) for file in post.files)

    def hide(self, post: Post) -> None:
        self.posts.pop(post.number, None)
        for file in post.files:
            self.uploads.pop(file.tim, None)
