"""Kill the daemon at random moments while it captures, then audit the archive: `python -m benchmarks.soak`."""

from __future__ import annotations

import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import click

from chanvault.demo import Board, Crowd, Habits, Site, YotsubaApi, marker_in
from chanvault.demo.daemon import CHANVAULT, PATIENCE, Daemon, held_threads, unwinding_on_signals, watch, write_config
from chanvault.demo.server import Server
from config import load
from storage.database import Archive
from storage.errors import ArchiveError

BOARDS = ("a", "b", "c")
HABITS = Habits(pictures=0.15, deletion_delay=10, edits=0.005, moves=0.005)
POSTS_PER_SECOND = 10
KILLED_WHILE_STARTING = 0.1  # the share of kills that do not wait for the first request


@dataclass
class Report:
    made: int = 0
    held: int = 0
    requests: int = 0
    verdict: str = ""
    faults: list[str] = field(default_factory=list)


def soak(folder: Path, kills: int, seed: int) -> Report:
    """The seed fixes the site's story and the waits before the kills; where each lands is up to the machine."""
    random, report = Random(seed), Report()
    site = Site(*(Board(name, capacity=30) for name in BOARDS))
    crowd = Crowd(site, time.time(), POSTS_PER_SECOND, seed=seed, habits=HABITS)
    crowd.fill(threads=10)

    with Server(YotsubaApi(site), crowd) as server:
        config_file = write_config(folder, server, watch(*BOARDS, media="full"), rate=200)
        committed: set[str] = set()
        for kill in range(1, kills + 1):
            committed |= _live_and_die(config_file, server, random)
            if lost := committed - _message_ids(config_file):
                report.faults.append(f"kill {kill} lost {len(lost)} committed posts, such as {min(lost)}")
                committed -= lost

        with server.lock:
            server.crowd = None
        _verify(config_file, "straight after the last kill", report.faults)
        standing = {post.marker for post in site.posts.values() if not post.fate and post.thread.state == "live"}
        with Daemon(config_file) as daemon:
            daemon.wait_for(lambda: standing <= _markers(config_file).keys(), PATIENCE + 3 * kills)

    report.verdict = _verify(config_file, "after catching up", report.faults)
    report.made, report.held, report.requests = len(site.posts), len(_markers(config_file)), server.answered
    report.faults += _audit(config_file, site)
    return report


def _live_and_die(config_file: Path, server: Server, random: Random) -> set[str]:
    """Returns the posts that a reader saw committed just before the kill."""
    before = server.answered
    with Daemon(config_file) as daemon:
        if random.random() >= KILLED_WHILE_STARTING:
            daemon.wait_for(lambda: server.answered > before)
        time.sleep(random.random())
        committed = _message_ids(config_file)
        daemon.check()
        daemon.kill()
    return committed


def _message_ids(config_file: Path) -> set[str]:
    """Every id that a post answers to: a move that is learnt late turns the one given out into an alias."""
    try:
        archive = Archive.read(load(config_file, None))
    except ArchiveError:  # not created yet; were it damaged instead, its posts would count as lost
        return set()
    with archive:
        return set(
            archive.column(
                """SELECT format('%d/%d.%d', first_board_id, first_number, time) FROM posts
                UNION SELECT format('%d/%d.%d', board_id, number, time) FROM stops"""
            )
        )


def _markers(config_file: Path) -> Counter[str]:
    with Archive.read(load(config_file, None)) as archive:
        return Counter(filter(None, map(marker_in, archive.column("SELECT text FROM posts"))))


def _verify(config_file: Path, when: str, faults: list[str]) -> str:
    result = subprocess.run([*CHANVAULT, "--config", config_file, "verify"], capture_output=True, text=True)
    said = (result.stdout + result.stderr).strip()
    if result.returncode:
        faults.append(f"verify failed {when}: {said}")
    return said


def _audit(config_file: Path, site: Site) -> list[str]:
    faults = [f"{marker} is stored {times} times" for marker, times in _markers(config_file).items() if times > 1]
    for thread in held_threads(config_file):
        for post in thread["posts"]:
            truth = site.posts.get(marker_in(post["text"]) or "")
            if truth and post["deleted"] and truth.fate != "deleted" and truth.thread.state != "deleted":
                faults.append(f"{post['uri']} is marked deleted, and never was")
    return faults


@click.command(help=__doc__)
@click.option("--kills", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="Build the archive in this new folder, and leave it.")
def main(kills: int, seed: int, keep: Path | None) -> None:
    if keep:
        keep.mkdir(parents=True)
    with unwinding_on_signals(), tempfile.TemporaryDirectory() as scratch:
        report = soak(keep or Path(scratch), kills, seed)
    click.echo(f"{kills} kills, {report.requests:,} requests; holds {report.held:,} of the {report.made:,} posts made")
    click.echo(report.verdict)
    click.echo("\n".join(report.faults) or "No committed post lost, none stored twice, none wrongly marked deleted.")
    raise SystemExit(bool(report.faults))


if __name__ == "__main__":
    main()
