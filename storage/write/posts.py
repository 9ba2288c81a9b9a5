"""Applies changes to posts. It is the only code that inserts, edits, moves and marks them for a source."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from chancore import Revision
from chancore.posts import quote_of
from storage.database import Archive, to_json
from storage.rows import Fate, last_stored_post, read_quotes, write_quotes
from storage.search import index as search_index
from storage.search.entries import PostWords, entry_text, post_words
from storage.write.activity import count_posts
from storage.write.files import Attachment, insert_files, update_file
from storage.write.held_posts import Stop

_REVISION = "replaced_at, name, trip, subject, text, html"


class Content(NamedTuple):
    """What an edit replaces."""

    archives: str  # the third-party archives and peers that this copy came through, joined by hyphens
    digest: int | None = None
    quotes: str | None = None  # as `write_quotes` gives them
    name: str | None = None
    trip: str | None = None
    capcode: str | None = None
    poster_id: str | None = None
    country: str | None = None
    subject: str | None = None
    text: str | None = None
    html: str | None = None


class IncomingPost(NamedTuple):
    """A post of a snapshot or a record, with its places as this archive numbers them."""

    hop_id: int
    first_board_id: int
    number: int
    sub_number: int
    first_board: str  # the board that its quotes are relative to
    first_number: int
    time: int
    captured_at: float | None
    stable_id: str | None
    fate: Fate | None
    fate_at: float | None
    content: Content
    extra: str | None = None  # JSON
    files: Sequence[Attachment] = ()
    revisions: Sequence[Revision] = ()
    stops: Sequence[Stop] = ()  # empty if it never moved
    words: PostWords | None = None  # what `words_of` gives, if that is known already

    def at(self, hop_id: int, first_board_id: int) -> IncomingPost:
        """Return it with these two ids, in a third of the time that `_replace` takes."""
        return tuple.__new__(IncomingPost, (hop_id, first_board_id, *self[2:]))

    @property
    def first_stop(self) -> Stop:
        return Stop(self.hop_id, self.first_board_id, self.first_number, self.time)


def words_of(content: Content, sub_number: int, files: Sequence[Attachment]) -> PostWords:
    file_names = " ".join([file.name for file in files if file.name]) if files else None
    return post_words(
        content.name, content.trip, content.capcode, content.poster_id, content.country, content.subject, content.text,
        sub_number, file_names,
    )  # fmt: skip


class Relocation(NamedTuple):
    post_id: int
    stops: Sequence[Stop]  # all of them, in order
    stands_at: Stop | None  # None if it stays where it is
    renamed_as: IncomingPost | None  # gives the post its message id and quotes; the old id becomes an alias


@dataclass(slots=True)
class Changes:
    """What a source changes in the posts of one thread. Each pair begins with the id of a held post."""

    new_posts: list[IncomingPost] = field(default_factory=list)
    relocations: list[Relocation] = field(default_factory=list)
    revised: list[int] = field(default_factory=list)  # edited posts whose present text is kept as a revision
    edits: list[tuple[int, IncomingPost]] = field(default_factory=list)
    replacements: list[tuple[int, IncomingPost]] = field(default_factory=list)  # with their marks and revisions
    fates: list[tuple[int, Fate | None, float | None]] = field(default_factory=list)
    extras: list[tuple[int, str]] = field(default_factory=list)
    new_files: list[tuple[int, Attachment]] = field(default_factory=list)
    changed_files: list[Attachment] = field(default_factory=list)


def apply_changes(archive: Archive, thread_id: int, changes: Changes, now: float) -> list[int]:
    """Write the changes, and return the ids of the new posts. Call `refresh_thread` afterwards."""
    for relocation in changes.relocations:
        _relocate(archive, relocation)
    for id in changes.revised:
        keep_revision(archive, id, now)
    for id, post in changes.edits:
        _rewrite(archive, id, post)
    for id, post in changes.replacements:
        _replace(archive, id, post)
    for id, fate, when in changes.fates:
        set_fate(archive, id, fate, when)
    for id, extra in changes.extras:
        archive.update("posts", id, extra=extra)
    for file in changes.changed_files:
        update_file(archive, file)
    if changes.new_files:
        with search_index.reindexed(archive, [id for id, _ in changes.new_files]):
            insert_files(archive, changes.new_files)
    return _insert(archive, thread_id, changes.new_posts) if changes.new_posts else []


def _insert(archive: Archive, thread_id: int, posts: Sequence[IncomingPost]) -> list[int]:
    first_id = last_stored_post(archive) + 1
    numbered = list(enumerate(posts, first_id))
    archive.run_many(
        f"""INSERT INTO posts (id, thread_id, hop_id, number, sub_number, first_board_id, first_number, time, moved,
            captured_at, stable_id, fate, fate_at, extra, {", ".join(Content._fields)})
        VALUES ({", ".join("?" * (14 + len(Content._fields)))})""",
        [
            (
                id, thread_id, post.hop_id, post.number, post.sub_number, post.first_board_id, post.first_number,
                post.time, bool(post.stops), post.captured_at, post.stable_id, post.fate, post.fate_at,
                post.extra, *post.content,
            )
            for id, post in numbered
        ],
    )  # fmt: skip
    insert_files(archive, [(id, file) for id, post in numbered for file in post.files])
    _insert_revisions(archive, [(id, old) for id, post in numbered for old in post.revisions])
    _insert_stops(archive, [(id, stop) for id, post in numbered for stop in post.stops])
    ids = [id for id, _ in numbered]
    _index(archive, numbered)
    count_posts(archive, ids, +1)
    return ids


def _index(archive: Archive, posts: Sequence[tuple[int, IncomingPost]]) -> None:
    """Index new posts from memory, which is much quicker than reading them back."""
    sql = "SELECT id, board_id, number FROM hops WHERE id IN (SELECT value FROM json_each(?))"
    hops = {id: place for id, *place in archive.tuples(sql, to_json([*{post.hop_id for _, post in posts}]))}
    has_all_fields, entries = not search_index.is_outdated(archive), []
    for id, post in posts:
        if post.fate != "removed":
            board_id, thread_number = hops[post.hop_id]
            words = post.words or words_of(post.content, post.sub_number, post.files)
            opens = post.number == thread_number and not post.sub_number
            text = entry_text(words, post.first_board_id, board_id, opens, has_all_fields)
            entries.append((search_index.key_of(id, post.time), text))
    search_index.add_entries(archive, entries)


def _revision_row(old: Revision) -> tuple[object, ...]:
    return old["replaced_at"], old["name"], old["trip"], old["subject"], old["text"], old["html"]


def _insert_revisions(archive: Archive, revisions: Iterable[tuple[int, Revision]]) -> None:
    sql = f"INSERT INTO revisions (post_id, {_REVISION}) VALUES (?, ?, ?, ?, ?, ?, ?)"
    archive.run_many(sql, [(id, *_revision_row(old)) for id, old in revisions])


def _insert_stops(archive: Archive, stops: Iterable[tuple[int, Stop]]) -> None:
    sql = "INSERT INTO stops (post_id, hop_id, board_id, number, time) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    archive.run_many(sql, [(id, *stop) for id, stop in stops])


def set_stops(archive: Archive, id: int, stops: Iterable[Stop]) -> None:
    archive.run("DELETE FROM stops WHERE post_id = ?", id)
    _insert_stops(archive, [(id, stop) for stop in stops])
    archive.update("posts", id, moved=1)


def _relocate(archive: Archive, relocation: Relocation) -> None:
    id, stops, stop, post = relocation
    set_stops(archive, id, stops)
    with search_index.reindexed(archive, [id]):
        if stop and (thread_id := archive.value("SELECT thread_id FROM hops WHERE id = ?", stop.hop_id)):
            archive.update("posts", id, thread_id=thread_id, hop_id=stop.hop_id, number=stop.number)
        if post:
            count_posts(archive, [id], -1)
            archive.run(
                """UPDATE posts SET first_board_id = ?, first_number = ?, time = ?,
                    quotes = iif(fate IS 'removed', NULL, ?) WHERE id = ?""",
                *(post.first_board_id, post.first_number, post.time, post.content.quotes, id),
            )
            count_posts(archive, [id], +1)


def _rewrite(archive: Archive, id: int, post: IncomingPost, **more: object) -> None:
    """Write the content and `more` columns, if any of them differs."""
    columns = post.content._asdict() | more
    *held, first_board = archive.all(
        f"SELECT {', '.join(columns)}, (SELECT name FROM boards WHERE id = first_board_id) FROM posts WHERE id = ?", id
    )[0]
    if first_board != post.first_board:
        quotes = (
            quote_of(q.board or post.first_board, q.number, q.sub_number) for q in read_quotes(post.content.quotes)
        )
        columns["quotes"] = write_quotes(quotes, first_board)
    if held != list(columns.values()):
        with search_index.reindexed(archive, [id]):
            archive.update("posts", id, **columns)


def _replace(archive: Archive, id: int, post: IncomingPost) -> None:
    _rewrite(
        archive, id, post, captured_at=post.captured_at, stable_id=post.stable_id, fate=post.fate,
        fate_at=post.fate_at, extra=post.extra,
    )  # fmt: skip
    held = archive.all(f"SELECT {_REVISION} FROM revisions WHERE post_id = ? ORDER BY id", id)
    if list(map(tuple, held)) != list(map(_revision_row, post.revisions)):
        archive.run("DELETE FROM revisions WHERE post_id = ?", id)
        _insert_revisions(archive, [(id, old) for old in post.revisions])


def keep_revision(archive: Archive, id: int, now: float) -> None:
    archive.run(
        """INSERT INTO revisions (post_id, replaced_at, name, trip, subject, text, html)
        SELECT id, ?, name, trip, subject, text, html FROM posts WHERE id = ?""",
        *(now, id),
    )


def set_fate(archive: Archive, id: int, fate: Fate | None, when: float | None) -> None:
    archive.run(
        "UPDATE posts SET fate = ?, fate_at = ? WHERE id = ? AND fate IS NOT 'removed'",
        *(fate, when if fate else None, id),
    )


def delete_posts(archive: Archive, ids: Sequence[int]) -> None:
    """Delete duplicates or mirrored copies. They leave no tombstones, so they may return."""
    search_index.unindex(archive, ids)
    count_posts(archive, ids, -1)
    archive.state.last_post_id.set(last_stored_post(archive))
    archive.run("DELETE FROM posts WHERE id IN (SELECT value FROM json_each(?))", to_json(ids))
