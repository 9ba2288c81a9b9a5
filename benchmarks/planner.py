"""The real planner and storage against the simulated site, in virtual time: `python -m benchmarks.planner`.

The baseline is what other archivers do: boards in turn, fetching each thread that has changed. With --media, files are
scored too, and the baseline is left out.
"""

from __future__ import annotations

import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

import click
import orjson

from chanvault.demo import Board, Crowd, Habits, Site, YotsubaApi, marker_in
from chanvault.demo.virtual import VirtualCrawl
from config import load
from crawler.http.messages import Response
from crawler.lanes import Lanes
from storage.database import Archive
from storage.read import Selection, selected_records

START = 1_700_000_000
LATENCY = 0.02
SCORED = (0.35, 0.85)  # of the run: after the cold start, and early enough to have been fetched
POSTS_WITH_FILES = 0.3
HABITS = Habits(deleted_replies=0.04, deleted_threads=0.08, deletion_delay=400, moves=0.0005)


@dataclass
class Holdings:
    captured_at: dict[str, float] = field(default_factory=dict)  # by marker
    flagged: set[str] = field(default_factory=set)
    with_file: set[str] = field(default_factory=set)  # whose wanted file or thumbnail is held
    file_statuses: Counter[int] = field(default_factory=Counter)  # of the requests for files


class Simulation:
    def __init__(self, boards: int, threads: int, rate: float, seed: int, pictures: float = 0) -> None:
        habits = replace(HABITS, pictures=pictures)
        made = (Board(f"b{n}", capacity=threads, archive_size=0 if n % 18 == 1 else 3000) for n in range(boards))
        self.site = Site(*made)
        self.api, self.crowd = YotsubaApi(self.site), Crowd(self.site, START, rate, seed=seed, habits=habits, skew=1.2)
        self.crowd.fill()

    def answer(self, url: str, headers: dict[str, str], now: float) -> Response:
        self.crowd.advance(now)
        answer = self.api.answer(urlsplit(url).path, headers, now)
        return Response(url, answer.status, answer.body, {name.lower(): v for name, v in answer.headers.items()})

    def score(self, held: Holdings, seconds: float) -> str:
        first, last = (START + seconds * share for share in SCORED)
        posts = [post for post in self.site.posts.values() if first <= post.time < last]
        vanished = [post for post in posts if post.fate or post.thread.state in ("pruned", "deleted")]
        deleted = [p for p in posts if p.fate == "deleted" and (p.fate_at or 0) < last and p.marker in held.captured_at]
        lags = sorted(held.captured_at.get(post.marker, float("inf")) - post.time for post in posts)
        kept, rescued = (sum(p.marker in held.captured_at for p in some) / len(some) for some in (posts, vanished))
        flagged = sum(post.marker in held.flagged for post in deleted) / max(1, len(deleted))
        files = ""
        if requests := held.file_statuses.total():
            have, saved = (
                statistics.fmean(p.marker in held.with_file for p in some if p.files) for some in (posts, vanished)
            )
            missing = held.file_statuses[404] / requests
            files = f"; files kept {have:.1%}, vanished files kept {saved:.1%}, 404 for {missing:.1%} of requests"
        return (
            f"kept {kept:.2%}, vanished kept {rescued:.1%}, deletions flagged {flagged:.1%}, "
            f"lag p50 {lags[len(lags) // 2]:.0f} s, p95 {lags[int(len(lags) * 0.95)]:.0f} s, of {len(posts):,} posts"
            f"{files}"
        )


def run_planner(
    simulation: Simulation, seconds: float, folder: Path, media: str = "none", media_rate: float = 1
) -> Holdings:
    boards = json.dumps([f"sim/{name}" for name in simulation.site.boards])
    settings = folder / "chanvault.toml"
    settings.write_text(
        f'[suppliers.sim]\nengine = "yotsuba"\nurl = "http://127.0.0.1:1"\n'
        f'media_requests_per_second = {media_rate}\n[[watch]]\nboards = {boards}\nmedia = "{media}"'
    )
    held = Holdings()
    with Archive.write(load(settings, None)) as archive:
        crawl = VirtualCrawl(archive, simulation.answer, START, LATENCY)
        lanes = crawl.start()
        for _ in range(4):
            crawl.run(seconds / 4)
            cost = statistics.median(choosing_costs(lanes, crawl.now))
            click.echo(f"  at {lanes.crawl.tally['posts']:>9,} posts, choosing a request takes {cost * 1000:.2f} ms")
        held.file_statuses.update(each.status for each in crawl.requests if each.url.endswith((".png", ".jpg")))
        for record in selected_records(archive, Selection()):
            for post in record["posts"]:
                if marker := marker_in(post["text"] or ""):
                    held.captured_at.setdefault(marker, post["captured_at"] or 0)
                    if any(file["stored" if media == "full" else "thumb_sha256"] for file in post["files"]):
                        held.with_file.add(marker)
                    if post["deleted"]:
                        held.flagged.add(marker)
    return held


def choosing_costs(lanes: Lanes, now: float) -> Iterator[float]:
    [lane] = (lane for lane in lanes.all() if lane.host.budget == "pages")
    for _ in range(50):
        began = time.process_time()
        lane.next(now)
        yield time.process_time() - began


def run_baseline(simulation: Simulation, seconds: float) -> Holdings:
    held, now = Holdings(), float(START)
    versions: dict[str, tuple[int, int]] = {}
    markers: dict[str, set[str]] = {}

    def get(path: str) -> bytes:
        nonlocal now
        response, now = simulation.answer(path, {}, now), now + 1 + LATENCY
        return response.body if response.status == 200 else b""

    while True:
        for board in simulation.site.boards:
            for thread in [each for page in orjson.loads(get(f"/{board}/catalog.json")) for each in page["threads"]]:
                path, version = f"/{board}/thread/{thread['no']}.json", (thread["last_modified"], thread["replies"])
                if now > START + seconds:
                    return held
                if versions.get(path) != version and (body := get(path)):
                    shown = {m for post in orjson.loads(body)["posts"] if (m := marker_in(post.get("com", "")))}
                    held.captured_at.update((marker, now) for marker in shown - held.captured_at.keys())
                    held.flagged |= markers.get(path, set()) - shown
                    versions[path], markers[path] = version, shown


@click.command(help=__doc__)
@click.option("--hours", default=24.0, show_default=True, help="Simulated.")
@click.option("--boards", default=72, show_default=True)
@click.option("--threads", default=150, show_default=True, help="On each board.")
@click.option("--rate", default=9.0, show_default=True, help="Posts a second, on the whole site.")
@click.option("--seed", default=1, show_default=True)
@click.option("--media", type=click.Choice(["none", "thumbs", "full"]), default="none", show_default=True)
@click.option("--media-rate", default=1.0, show_default=True, help="Requests a second for files.")
def main(hours: float, boards: int, threads: int, rate: float, seed: int, media: str, media_rate: float) -> None:
    seconds, began = hours * 3600, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(boards, threads, rate, seed, 0 if media == "none" else POSTS_WITH_FILES)
        held = run_planner(simulation, seconds, Path(folder), media, media_rate)
        click.echo(f"planner:  {simulation.score(held, seconds)}")
    click.echo(f"  in {time.process_time() - began:.0f} s of CPU, the simulated site's included")
    if media != "none":
        return
    simulation = Simulation(boards, threads, rate, seed)
    click.echo(f"baseline: {simulation.score(run_baseline(simulation, seconds), seconds)}")


if __name__ == "__main__":
    main()
