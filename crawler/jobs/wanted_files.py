"""Which files of a snapshot are wanted, and their places in the queue."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from chancore import File, Post, Snapshot
from config.file_rules import extension_of, size_limit
from crawler.ingest.files import held_files
from crawler.ingest.snapshot import Stored
from crawler.jobs.context import Site
from crawler.schedule import media_order
from storage.losses import Cause, Ledger
from storage.media import Kind, is_pruned
from storage.queue import Catalogs, Reason, Track, host_of
from storage.rows import Board, get_board, get_thread
from storage.write import Attachment, waiting_reposts


def queue_files(site: Site, track: Track, snapshot: Snapshot, stored: Stored, now: float) -> None:
    with_files = {id: post for id, post in zip(stored.post_ids, snapshot.posts, strict=True) if id and post.files}
    if track.options.media == "none" or not with_files:
        return
    thread = _ThreadFiles(site, track, stored.current, max(post.time for post in snapshot.posts), now)
    keys = {id: [file.key for file in post.files] for id, post in with_files.items()}
    for post_id, index, held in held_files(site.archive, keys):
        post = with_files[post_id]
        if not (held.banned or held.removed or post.files[index].deleted):
            thread.queue(post, post.files[index], held)


def hasten_falling_threads(site: Site, board: Board, before: Sequence[int], catalog: Sequence[int], now: float) -> None:
    """On a board with no board archive, raise the files of the threads that have just come near its end."""
    if not board.has_archive:
        for number in set(media_order.about_to_fall_off(catalog)).difference(media_order.about_to_fall_off(before)):
            track = site.tracks.find(board.id, number)
            thread = get_thread(site.archive, track.thread_id or 0) if track and track.options.media != "none" else None
            if thread and media_order.can_be_saved(thread.last_post_time or 0, now):
                hasten_thread(site, thread.id)


def hasten_thread(site: Site, thread_id: int) -> None:
    site.crawl.media_jobs.raise_rank(thread_id, media_order.ABOUT_TO_FALL_OFF)


@dataclass
class _ThreadFiles:
    site: Site
    track: Track
    is_current: bool  # false for the copy that a move left behind, whose addresses may be dead
    last_post_time: int
    now: float

    def queue(self, post: Post, shown: File, held: Attachment) -> None:
        if not held.thumb_sha256 and shown.thumb_urls:
            self._add(post, held, "thumb", shown.thumb_urls)
        if self.track.options.media != "full" or held.sha256 or not shown.urls or is_pruned(self.site.archive, held.id):
            return
        extension, archive_limit = extension_of(shown.urls[0], shown.name), self.site.archive.config.max_file_size
        limit = size_limit(self.track.options.file_rules, extension, archive_limit)
        own_limit = None if limit == archive_limit else limit
        if limit is None:
            self._leave_out(held, "full", Cause.FILE_TYPE_NOT_WANTED)
        elif (shown.size or 0) > limit:
            cause = Cause.FILE_SIZE_NOT_WANTED if own_limit else Cause.FILE_TOO_LARGE
            self._leave_out(held, "full", cause, f"larger than {limit} bytes, the limit")
        else:
            self._add(post, held, "full", shown.urls, own_limit)

    def _add(self, post: Post, held: Attachment, kind: Kind, urls: Sequence[str], max_size: int | None = None) -> None:
        site, archive, now = self.site, self.site.archive, self.now
        if not (allowed := [url for url in urls if site.crawl.may_serve_files(site.supplier, url)]):
            self._report(held, kind, Cause.FILE_ON_UNLISTED_HOST, source=host_of(urls[0]))
            return
        jobs, named = site.crawl.media_jobs, self.track.reason is Reason.NAMED
        if jobs.renew(held.id, kind, allowed[0], named, max_size):
            return
        if not self.is_current and jobs.is_waiting(held.id, kind):
            return
        reposted = bool(waiting_reposts(archive, held, kind, limit=1))
        priority = media_order.priority(
            post.time, now, named=named, safe=self._is_safe, falling=self._is_falling, reposted=reposted
        )
        jobs.add(held.id, kind, site.supplier.id, allowed, now, self.track.options.failover, priority, max_size)
        is_held = site.crawl.reuse_held_copy(held, kind)
        if not is_held and not reposted:
            site.crawl.media_orders[host_of(allowed[0])].note_arrival(kind, post.time, now)

    def _leave_out(self, held: Attachment, kind: Kind, cause: Cause, reason: str = "") -> None:
        self.site.crawl.media_jobs.drop(held.id, kind)  # earlier rules may have queued it
        self._report(held, kind, cause, reason)

    def _report(self, held: Attachment, kind: Kind, cause: Cause, reason: str = "", source: str | None = None) -> None:
        """The daemon sees a post many times, and reports it once. Each pass reports all that it leaves out."""
        ledger = Ledger(self.site.archive)
        if self.site.scope.one_pass or ledger.cause_of(f"{kind}:{held.id}") is not cause:
            ledger.report_file(cause, held.id, kind, self.now, reason, source)

    @cached_property
    def _is_safe(self) -> bool:
        return not self.site.is_origin or bool(get_board(self.site.archive, self.track.board_id).has_archive)

    @cached_property
    def _is_falling(self) -> bool:
        if self._is_safe or not media_order.can_be_saved(self.last_post_time, self.now):
            return False
        catalog = Catalogs(self.site.archive).get(self.track.board_id)
        return self.track.number in media_order.about_to_fall_off(catalog.numbers)
