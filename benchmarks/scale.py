"""Measures chanvault on archives of one and ten million posts: `python -m benchmarks.scale FOLDER`.

Archives and figures stay in FOLDER, so `--step` can repeat a part. Ten million posts need about 35 GB while it runs.
Memory is the peak of the sum over a command's processes, sampled ten times a second.
"""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

FORMATS = ("jsonl", "csv", "mbox", "parquet", "asagi", "files", "html")
PROBES = ("resolve", "pages", "search")
EXPORTS = tuple(f"export-{format}" for format in FORMATS)
STEPS = ("import", "import-asagi", "status", *PROBES, "daemon", "store", "commands", *EXPORTS)
REPEATS = 5
CONFIG = """
[archive]
path = "archive"

[suppliers.bench]
engine = "yotsuba"
url = "http://127.0.0.1:{port}"

[[watch]]
boards = ["bench/v", "bench/a", "bench/g"]
media = "none"
"""

Figures = dict[str, str]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants. Pages that they share count once for each."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = [
            child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        ]
    except OSError:  # it has just ended
        return 0
    return own + sum(resident_bytes(int(child)) for child in children)


def cost_of(process: subprocess.Popen[bytes]) -> Cost:
    """Wait for a process that has just been started."""
    started, peak, next_sample = time.perf_counter(), 0, 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if time.perf_counter() >= next_sample:
            peak, next_sample = max(peak, resident_bytes(process.pid)), time.perf_counter() + 0.1
        time.sleep(0.005)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"{process.args!r} ended with status {process.returncode}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e6)


class Bench:
    """One archive of one size."""

    def __init__(self, folder: Path, posts: int, against: Path | None) -> None:
        self.folder, self.posts, self.against = folder / str(posts), posts, against
        self.config = self.folder / "chanvault.toml"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(CONFIG.format(port=9))

    def start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "chanvault", "--config", self.config, *arguments]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def run(self, *arguments: str | Path) -> Cost:
        return cost_of(self.start(*arguments))

    def throughput(self, name: str, cost: Cost) -> Figures:
        return {
            f"{name}, posts/s": f"{self.posts / cost.wall:,.0f} ({self.posts / cost.cpu:,.0f})",
            f"{name}, peak MB": f"{cost.megabytes:.0f}",
        }

    def import_corpus(self) -> Figures:
        corpus = self.folder / "corpus.jsonl"
        if not corpus.exists():
            with corpus.with_suffix(".part").open("wb") as part:
                subprocess.run([sys.executable, "-m", "benchmarks.corpus", str(self.posts)], stdout=part, check=True)
            corpus.with_suffix(".part").rename(corpus)
        shutil.rmtree(self.folder / "archive", ignore_errors=True)
        figures = self._import("import", self.folder / "archive", corpus)
        size = sum(file.stat().st_size for file in self.folder.glob("archive/archive.db*"))
        return figures | {"database, bytes a post": f"{size / self.posts:.0f}"}

    def import_asagi(self) -> Figures:
        source, scratch = self.folder / "asagi", self.folder / "from-asagi"
        if not source.exists():
            self.run("export", "--format", "asagi", "--output", source)
        try:
            return self._import("Asagi import", scratch, source / "asagi.db", "--supplier", "bench")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _import(self, name: str, archive: Path, *source: str | Path) -> Figures:
        cost = self.run("--archive", archive, "import", *source)
        figures = self.throughput(name, cost)
        if self.against:
            with TemporaryDirectory(dir=self.folder) as other:
                command = [self.against, "--config", self.config, "--archive", other, "import", *source]
                theirs = cost_of(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            figures |= self.throughput(f"{name} by the other version", theirs)
            figures[f"{name}, times as fast"] = f"{theirs.wall / cost.wall:.2f}"
        return figures

    def export(self, format: str) -> Figures:
        scratch = self.folder / "export"
        scratch.mkdir(exist_ok=True)
        try:
            cost = self.run("export", "--format", format, "--output", scratch / f"all.{format}")
        finally:
            shutil.rmtree(scratch)
        return self.throughput(f"export {format}", cost)

    def status(self) -> Figures:
        costs = [self.run("status") for _ in range(REPEATS)]
        return {"status, s": f"{median(c.wall for c in costs):.2f} ({median(c.cpu for c in costs):.2f})"}

    def daemon(self) -> Figures:
        walls, cpus = zip(*(self._until_first_request() for _ in range(REPEATS)), strict=True)
        return {"daemon start, s": f"{median(walls):.2f} ({median(cpus):.2f})"}

    def _until_first_request(self) -> tuple[float, float]:
        with socket.create_server(("127.0.0.1", 0)) as board:
            board.settimeout(60)
            self.config.write_text(CONFIG.format(port=board.getsockname()[1]))
            started = time.perf_counter()
            with self.start("run") as daemon:
                try:
                    connection, _ = board.accept()
                    wall = time.perf_counter() - started
                    nanoseconds = Path(f"/proc/{daemon.pid}/schedstat").read_text().split()[0]
                finally:
                    daemon.terminate()
            connection.close()
        return wall, int(nanoseconds) / 1e9


def probe(name: str, benches: list[Bench]) -> list[Figures]:
    command = [sys.executable, "-m", "benchmarks.scale_probes", name, *(str(bench.config) for bench in benches)]
    figures: list[Figures] = json.loads(subprocess.check_output(command))
    return figures


def measure(step: str, benches: list[Bench]) -> list[Figures]:
    if step.startswith("export-"):
        return [bench.export(step.removeprefix("export-")) for bench in benches]
    commands = {
        "import": Bench.import_corpus,
        "import-asagi": Bench.import_asagi,
        "status": Bench.status,
        "daemon": Bench.daemon,
    }
    return list(map(commands[step], benches)) if step in commands else probe(step, benches)


def record(bench: Bench, figures: Figures) -> Figures:
    """Adds to the archive's figures, and returns them all."""
    file = bench.folder / "figures.json"
    figures = (json.loads(file.read_text()) if file.exists() else {}) | figures
    file.write_text(json.dumps(figures, indent=2))
    return figures


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--posts", multiple=True, type=click.IntRange(10_000), default=(10**6, 10**7), show_default=True)
@click.option("--step", "steps", multiple=True, type=click.Choice(STEPS), help="[default: all but export-html]")
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The chanvault program of another version, which then runs each import too.",
)
def main(folder: Path, posts: tuple[int, ...], steps: tuple[str, ...], against: Path | None) -> None:
    benches = [Bench(folder.absolute(), size, against) for size in posts]
    for step in steps or STEPS[:-1]:
        for bench, figures in zip(benches, measure(step, benches), strict=True):
            record(bench, figures)
            click.echo(f"{bench.posts:,} posts, load average {os.getloadavg()[1]:.1f}: {figures}", err=True)
    columns = [record(bench, {}) for bench in benches]
    click.echo(f"| measure: by the clock (by CPU time) | {' | '.join(f'{size:,} posts' for size in posts)} |")
    click.echo("| --- " * (len(posts) + 1) + "|")
    for name in dict.fromkeys(name for column in columns for name in column):
        click.echo(f"| {name} | {' | '.join(column.get(name, '') for column in columns)} |")


if __name__ == "__main__":
    main()
