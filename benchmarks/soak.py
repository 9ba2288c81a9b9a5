"""Kill the daemon at random moments while it captures and exports, then audit: `python -m benchmarks.soak`."""

from __future__ import annotations

import json
import os
import signal
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import click
from click.testing import CliRunner, Result

from benchmarks.soak_audit import EXPORT_FOLDER, committed, exported_hashes, missing, wrongly_held
from chanvault import cli
from chanvault.demo import Board, Crowd, Habits, Post, Site, Thread, YotsubaApi
from chanvault.demo.daemon import PATIENCE, SUPPLIER, Daemon, DaemonError, unwinding_on_signals, watch, write_config
from chanvault.demo.server import Server

CONFIGURED, ADDED = ("a", "b"), "c"  # boards that the config watches, and the one that `watch add` does
PICKED = "d"  # a board of which only single threads are watched
HABITS = Habits(pictures=0.15, deletion_delay=10, edits=0.005, moves=0.005)
POSTS_PER_SECOND = 10
KILLED_WHILE_STARTING = 0.1  # the share of kills that do not wait for the first request
KILLED_WHILE_EXPORTING = 0.4  # the share that wait for an export to open its folder
MOST_PICKED = 8  # threads that are watched at once; the nearer to this, the likelier one is dropped
EXPORT = f'[[export]]\nformat = "files"\noutput = "{EXPORT_FOLDER}"\nevery = "1s"\n'


@dataclass
class Report:
    made: int = 0
    held: int = 0
    files: int = 0
    exported: int = 0
    requests: int = 0
    watches_added: int = 0
    watches_dropped: int = 0
    exports_killed: int = 0
    verdict: str = ""
    faults: list[str] = field(default_factory=list)


class Soak:
    """The seed fixes the site's history and the waits before the kills; where each lands is up to the machine."""

    def __init__(self, folder: Path, server: Server, seed: int) -> None:
        self.server, self.site, self.random, self.report = server, server.api.site, Random(seed), Report()
        self.config_file = write_config(folder, server, watch(*CONFIGURED, media="full") + EXPORT, rate=200)
        self.watched: list[Thread] = []
        self.dropped: list[Thread] = []
        self.unwanted: list[Post] = []  # written in a thread after its watch was dropped

    def run(self, kills: int) -> Report:
        self._command("watch", "add", f"{SUPPLIER}/{ADDED}", "--media", "full")
        before: set[str] = set()
        for kill in range(1, kills + 1):
            before |= self._run_and_kill()
            if lost := before - committed(self.config_file):
                self.report.faults.append(f"kill {kill} lost {len(lost)} committed things, such as {min(lost)}")
                before -= lost
            self._check_watches(f"after kill {kill}")
            self._post_in_picked_threads()
        self._command("verify")
        self._catch_up(PATIENCE + kills)
        self._check_watches("after catching up")
        self.report.verdict = self._command("verify").stderr.strip()
        self.report.faults += wrongly_held(self.config_file, self.site, self.unwanted)
        kinds = [thing.split()[0] for thing in committed(self.config_file)]
        self.report.held, self.report.files = kinds.count("marker"), kinds.count("blob")
        self.report.made, self.report.requests = len(self.site.posts), self.server.answered
        self.report.exported = exported_hashes(self.config_file).total()
        return self.report

    def _run_and_kill(self) -> set[str]:
        """Return what a reader saw committed just before the kill."""
        answered, chance = self.server.answered, self.random.random()
        with Daemon(self.config_file) as daemon:
            if chance >= KILLED_WHILE_STARTING:
                daemon.wait_for(lambda: self.server.answered > answered)
            self._change_watches()
            if chance >= 1 - KILLED_WHILE_EXPORTING:
                self._wait_for_export(daemon)
                seen = committed(self.config_file)
                time.sleep(self.random.random() / 20)
            else:
                time.sleep(self.random.random())
                seen = committed(self.config_file)
            daemon.check()
            exports = _children(daemon.process.pid)
            if chance >= 1 - KILLED_WHILE_EXPORTING / 2:  # as in a power cut; otherwise an export stops by itself
                for pid in exports:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            daemon.kill()
        self.report.exports_killed += bool(exports)
        return seen

    def _wait_for_export(self, daemon: Daemon) -> None:
        folder, deadline = (self.config_file.parent / EXPORT_FOLDER).resolve(), time.monotonic() + PATIENCE
        while _PROC.is_dir() and not any(_has_open(pid, folder) for pid in _children(daemon.process.pid)):
            daemon.check()
            if time.monotonic() > deadline:
                raise DaemonError(f"no export opened {folder}: see {daemon.log_file}")
            time.sleep(0.01)

    def _change_watches(self) -> None:
        if self.random.random() < len(self.watched) / MOST_PICKED:
            self.dropped.append(self.watched.pop(self.random.randrange(len(self.watched))))
            self._command("watch", "drop", _target(self.dropped[-1]))
            self.report.watches_dropped += 1
        with self.server.lock:
            self.watched.append(self.site.start(PICKED, time.time(), "Picked", pictures=[self.random.randrange(1000)]))
        self._command("watch", "add", _target(self.watched[-1]), "--media", "full")
        self.report.watches_added += 1

    def _post_in_picked_threads(self) -> None:
        with self.server.lock:
            self.site.reply(self.random.choice(self.watched), time.time(), pictures=[self.random.randrange(1000)])
            if self.dropped:
                self.unwanted.append(self.site.reply(self.dropped[-1], time.time()))

    def _check_watches(self, when: str) -> None:
        listed = {json.loads(line)["target"] for line in self._command("watch", "list", "--json").stdout.splitlines()}
        expected = {*(f"{SUPPLIER}/{board}" for board in (*CONFIGURED, ADDED)), *map(_target, self.watched)}
        if wrong := listed ^ expected:
            self.report.faults.append(f"{when}, these are wrongly watched or not watched: {sorted(wrong)}")

    def _catch_up(self, patience: float) -> None:
        with self.server.lock:
            self.server.crowd = None
        threads = [thread for board in (*CONFIGURED, ADDED) for thread in self.site.boards[board].threads.values()]
        wanted = [post for thread in threads + self.watched if not thread.shadow_of for post in thread.posts]
        with Daemon(self.config_file) as daemon:
            try:
                daemon.wait_for(lambda: not missing(self.config_file, wanted), patience)
            except DaemonError as error:
                self.report.faults += [*missing(self.config_file, wanted), str(error)]

    def _command(self, *arguments: str) -> Result:
        result = CliRunner().invoke(cli.main, ["--config", str(self.config_file), *arguments], catch_exceptions=False)
        if result.exit_code:
            self.report.faults.append(f"`{' '.join(arguments)}` failed: {result.output}")
        return result


_PROC = Path("/proc/self")  # without it, exports are still stopped by the kills, but are neither aimed at nor counted


def _children(pid: int) -> list[int]:
    found = []
    with suppress(OSError):  # a thread may end meanwhile
        for file in Path(f"/proc/{pid}/task").glob("*/children"):
            found += map(int, file.read_text().split())
    return found


def _has_open(pid: int, folder: Path) -> bool:
    try:
        return any(link.readlink().is_relative_to(folder) for link in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return False


def _target(thread: Thread) -> str:
    return f"chan:{SUPPLIER}/{PICKED}/{thread.number}"


def soak(folder: Path, kills: int, seed: int) -> Report:
    crowded = (*CONFIGURED, ADDED)
    site = Site(*(Board(name, capacity=30) for name in crowded), Board(PICKED, capacity=kills + 1))
    crowd = Crowd(site, time.time(), POSTS_PER_SECOND, seed=seed, habits=HABITS, boards=crowded)
    crowd.fill(threads=10)
    with Server(YotsubaApi(site), crowd) as server:
        return Soak(folder, server, seed).run(kills)


@click.command(help=__doc__)
@click.option("--kills", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True, help="Runs with different seeds can share the kills.")
@click.option("--keep", type=click.Path(path_type=Path), help="Build the archive in this new folder, and leave it.")
def main(kills: int, seed: int, keep: Path | None) -> None:
    if keep:
        keep.mkdir(parents=True)
    with unwinding_on_signals(), tempfile.TemporaryDirectory() as scratch:
        report = soak(keep or Path(scratch), kills, seed)
    click.echo(f"{kills} kills, {report.exports_killed} of them during an export; {report.requests:,} requests")
    click.echo(f"{report.watches_added} watches added and {report.watches_dropped} dropped")
    click.echo(f"Holds {report.held:,} of the {report.made:,} posts made, and {report.files:,} files and thumbnails")
    click.echo(f"The export has {report.exported:,} pictures. {report.verdict}")
    click.echo("\n".join(report.faults) or "No post, file, watch or exported picture is lost, doubled or wrong.")
    raise SystemExit(bool(report.faults))


if __name__ == "__main__":
    main()
