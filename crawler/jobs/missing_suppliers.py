"""Work that is queued for a supplier which the config no longer has, or which can no longer be read."""

from __future__ import annotations

from chancore import Place
from crawler.jobs import failover
from crawler.jobs.context import Crawl
from storage.losses import Cause, Ledger
from storage.queue import MediaJobs, Track, Tracks
from storage.rows import get_board


def report_waiting_work(crawl: Crawl, now: float) -> None:
    """Call this once the watches are added. Named threads and files stay queued, in case their supplier comes back."""
    archive, registry, ledger = crawl.archive, crawl.archive.config.registry, Ledger(crawl.archive)
    ledger.clear_causes(Cause.THREAD_WITHOUT_SUPPLIER, Cause.FILE_WITHOUT_SUPPLIER)
    for id in Tracks(archive).suppliers():
        if id not in registry or not registry[id].readable:
            for track in Tracks(archive).of_supplier(id):
                _report_or_pass_on(crawl, track, now)
    for id, count in MediaJobs(archive).count_of_other_suppliers([each.id for each in registry]).items():
        ledger.report(Cause.FILE_WITHOUT_SUPPLIER, id, f"the files of {id}", now, count=count)


def _report_or_pass_on(crawl: Crawl, track: Track, now: float) -> None:
    """A track of a board that is no longer watched is wanted by nobody, and is left alone."""
    archive = crawl.archive
    place = Place(get_board(archive, track.board_id).name, track.number)
    if track.watch_board_id is None:
        name = f"{track.supplier}/{place.board}/{place.number}"
        reason = f"the config has no supplier {track.supplier} that can be read"
        Ledger(archive).report_request(Cause.THREAD_WITHOUT_SUPPLIER, track.supplier, name, now, reason)
    elif track.watch_board_id in crawl.scope.boards:  # it had failed over, so the remaining archives are asked
        watched = archive.config.registry[get_board(archive, track.watch_board_id).supplier]
        Tracks(archive).drop(track)
        failover.ask(crawl, watched, place, track.options, track.watch_board_id, now, track.ts, track.reply_count)
