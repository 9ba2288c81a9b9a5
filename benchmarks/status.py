"""Times `chanvault status` on a large archive: python benchmarks/status.py FOLDER [POSTS]

The posts have numbers and times but no text, which `status` never reads. They come at a million a day over 72 boards.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from pathlib import Path

from config import load
from storage.database import Archive

BOARDS, POSTS_A_DAY, POSTS_A_THREAD, LIVE_THREADS, QUEUED_FILES = 72, 1_000_000, 50, 150, 500_000


def fill(archive: Archive, posts: int, now: int) -> None:
    each, pace = posts // BOARDS, POSTS_A_DAY / BOARDS / 86_400
    numbers = f"WITH RECURSIVE n(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM n LIMIT {each})"
    posted = f"CAST({now} - ({each} - n) / {pace} AS INTEGER)"
    archive.run("PRAGMA foreign_keys = OFF")
    archive.run("PRAGMA cache_size = -300000")
    with archive.transaction():
        for board in range(1, BOARDS + 1):
            archive.insert("boards", supplier="4chan", name=f"b{board}")
            archive.insert("listings", board_id=board, listed_at=now)
            archive.run(
                f"""{numbers} INSERT INTO posts (thread_id, hop_id, number, first_board_id, first_number, sub_number,
                time) SELECT 0, 0, n, {board}, n, 0, {posted} FROM n WHERE n % 500"""
            )
            archive.run(
                f"""{numbers} INSERT INTO threads (board_id, uri, ts, stamped, state, first_seen, last_post_time,
                change) SELECT {board}, '', {posted}, 0, 'pruned', {posted}, {posted}, 0 FROM n
                WHERE n % {POSTS_A_THREAD} = 1"""
            )
            archive.run(
                f"""{numbers} INSERT INTO tracks (supplier, board_id, number, watch_board_id, media, failover, labels,
                listed, missing, tier, weight, since, due, whole, failures, not_found, doubted)
                SELECT '4chan', {board}, n, {board}, 'none', 0, '[]', 1, 0, n % 3, 0, 0, 0, 0, 0, 0, 0 FROM n
                LIMIT {LIVE_THREADS}"""
            )
        archive.run(
            """INSERT INTO activity (board_id, hour, posts, lowest_number)
            SELECT first_board_id, time / 3600, count(*), min(first_number) FROM posts
            GROUP BY 1, 2"""
        )
        archive.run(
            f"""INSERT INTO media_jobs (file_id, kind, supplier, host, urls, due)
            SELECT id, 'thumb', '4chan', 'https://media.example', '[]', time FROM posts LIMIT {QUEUED_FILES}"""
        )
        archive.state.watched_boards.set(list(range(1, BOARDS + 1)))


def main(folder: str, posts: str = "10000000") -> None:
    if not Path(folder).exists():
        with Archive.write(load(None, Path(folder))) as archive:
            fill(archive, int(posts), int(time.time()))
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "chanvault", "--archive", folder, "status"], check=True, capture_output=True
        )
        times.append(time.perf_counter() - began)
    print(f"status: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s, start-up included")


if __name__ == "__main__":
    main(*sys.argv[1:])
