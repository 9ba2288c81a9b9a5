"""Measures thread pages: `python -m benchmarks.pages [--baseline OTHER/bin/chanvault]`. It needs Linux, for /proc.

First views: each thread is asked for once, and the server's CPU time is divided among them. With `--baseline`, another
version of chanvault serves the same posts, and the two take turns, so that a busy machine slows both alike.
Release 1.0 cannot compress, so the baseline is asked for plain pages, and this version is measured both ways.

Readers: many clients fetch random threads while a daemon captures the simulated site into the same archive.
"""

from __future__ import annotations

import argparse
import asyncio
import hashlib
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count as counting
from itertools import cycle
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import httpx
import orjson

from benchmarks.corpus import Corpus, Record, thread_record
from chanvault.demo import Board, Crowd, Site, YotsubaApi
from chanvault.demo.pictures import picture
from chanvault.demo.server import Server as SiteServer
from publish.pages import paths
from storage.media import blob_path

START = 1_700_000_000
POSTS_A_SECOND = 5  # on the simulated site
WARM_UP = 3  # threads that load the code and the templates
OURS = (sys.executable, "-m", "chanvault")
SETTINGS = """
[archive]
domain = "archive.example"
founded = 2020-01-01
min_free_space = 0
[suppliers.bench]
engine = "yotsuba"
url = "http://127.0.0.1:1"
"""
WATCH = """
[suppliers.demo]
engine = "yotsuba"
url = "{url}"
requests_per_second = 5
min_thread_interval = 1
[[watch]]
boards = ["demo/a"]
"""


class Server(NamedTuple):
    pid: int
    url: str

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def invented_threads(count: int, length: int) -> Iterator[Record]:
    corpus = Corpus()
    for thread in range(count):
        posts: list[Record] = []
        for post in range(length):
            posts.append(corpus.post("g", START + (thread * length + post) * 20, posts))
        yield thread_record("g", posts, "pruned")


def sampled_threads(samples: Sequence[Path], count: int, length: int, folder: Path) -> Iterator[Record]:
    """Fill each thread with the posts of threads from 4chan's API, repeated under new numbers as often as needed."""
    originals, numbers = cycle([orjson.loads(file.read_bytes())["posts"] for file in samples]), counting(100_000_000)
    (saved := folder / "saved").mkdir()
    for _ in range(count):
        posts: list[Record] = []
        while len(posts) < length:
            original = next(originals)
            new = {post["no"]: next(numbers) for post in original}
            for post in original[: length - len(posts)]:
                comment = re.sub(r"\d{8,}", lambda n, new=new: str(new.get(int(n[0]), n[0])), post.get("com", ""))
                number, opener = new[post["no"]], posts[0]["no"] if posts else 0
                posts.append(post | {"no": number, "resto": opener, "time": START + number % 10**7, "com": comment})
        (saved / f"{posts[0]['no']}.json").write_bytes(orjson.dumps({"posts": posts}))
    command = [*OURS, "--config", folder / "chanvault.toml", "--archive", folder / "sampled"]
    subprocess.run([*command, "import", saved, "--supplier", "bench", "--board", "g"], check=True, capture_output=True)
    return map(orjson.loads, subprocess.run([*command, "export"], check=True, capture_output=True).stdout.splitlines())


def write_threads(folder: Path, threads: Iterable[Record]) -> list[str]:
    """Write threads.jsonl, with a stored thumbnail for each file, and return the paths of the threads' pages."""
    thumbnail, urls = picture(1, (8, 8)), []
    with (folder / "threads.jsonl").open("wb") as output:
        for thread in threads:
            for index, file in enumerate(file for post in thread["posts"] for file in post["files"]):
                data = thumbnail + b"%d" % index
                file["thumb_sha256"], file["thumb_type"] = hashlib.sha256(data).hexdigest(), "image/png"
                if not (stored := folder / "media" / blob_path(file["thumb_sha256"], "image/png")).exists():
                    stored.parent.mkdir(parents=True, exist_ok=True)
                    stored.write_bytes(data)
            output.write(orjson.dumps(thread, option=orjson.OPT_APPEND_NEWLINE))
            urls.append(quote(paths.message("thread", thread["message_id"])))
    return urls


@contextmanager
def running(*command: str | Path) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def listening(*command: str | Path) -> Iterator[Server]:
    with running(*command, "--port", "0") as process:
        assert process.stdout
        yield Server(process.pid, process.stdout.readline().strip())


def imported(program: Sequence[str], folder: Path, name: str) -> list[str | Path]:
    """Import the threads into a new archive, and return the start of a command that uses it."""
    command: list[str | Path] = [*program, "--config", folder / "chanvault.toml", "--archive", folder / name]
    subprocess.run([*command, "import", folder / "threads.jsonl"], check=True, capture_output=True)
    return command


def first_views(servers: Sequence[tuple[Server, str]], urls: Sequence[str], posts: int) -> list[float]:
    """Return each server's CPU milliseconds for a page. Each comes with the encoding to ask it for."""
    with httpx.Client(timeout=60) as client:

        def fetch(some: Sequence[str]) -> list[float]:
            for url in some:
                for server, encoding in servers:
                    response = client.get(server.url + url, headers={"Accept-Encoding": encoding}).raise_for_status()
                    assert response.headers.get("Content-Encoding", "identity") == encoding
                    assert response.text.count("data-message-id") == posts
            return [server.cpu_seconds() for server, _ in servers]

        before, after = fetch(urls[:WARM_UP]), fetch(urls[WARM_UP:])
    return [1000 * (end - start) / len(urls[WARM_UP:]) for start, end in zip(before, after, strict=True)]


async def read_at_once(server: Server, urls: Sequence[str], readers: int, seconds: float) -> list[float]:
    """Return the time that each page took. The readers never pause, and send no ETags."""
    waits: list[float] = []

    async def read(client: httpx.AsyncClient, until: float) -> None:
        while (start := time.perf_counter()) < until:
            async with client.stream("GET", server.url + random.choice(urls)) as response:
                async for _ in response.raise_for_status().aiter_raw():
                    pass
            waits.append(time.perf_counter() - start)

    async with httpx.AsyncClient(timeout=120, limits=httpx.Limits()) as client:
        await client.get(server.url)
        for duration in (2, seconds):  # the first round gives every worker time to start
            waits.clear()
            until = time.perf_counter() + duration
            await asyncio.gather(*(read(client, until) for _ in range(readers)))
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", help="the chanvault command of another version")
    parser.add_argument("--threads", type=int, default=103)
    parser.add_argument("--posts", type=int, default=303, help="in each thread")
    parser.add_argument("--sample", type=Path, nargs="+", help="threads from 4chan's API, in place of invented posts")
    parser.add_argument("--readers", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=15, help="of reading; 0 measures only first views")
    parser.add_argument("--workers", default="1")
    options = parser.parse_args()

    with TemporaryDirectory() as temporary, ExitStack() as stack:
        folder = Path(temporary)
        (folder / "chanvault.toml").write_text(SETTINGS)
        size = options.threads, options.posts
        threads = sampled_threads(options.sample, *size, folder) if options.sample else invented_threads(*size)
        urls, ours = write_threads(folder, threads), imported(OURS, folder, "ours")
        commands = [(ours, "gzip"), (ours, "identity")]
        if options.baseline:
            commands.append((imported([options.baseline], folder, "baseline"), "identity"))
        servers = [(stack.enter_context(listening(*each, "serve")), encoding) for each, encoding in commands]
        gzipped, plain, *baseline = first_views(servers, urls, options.posts)
        print(f"first view of {options.posts} posts: {gzipped:.1f} ms of CPU, or {plain:.1f} ms without compression")
        for other in baseline:
            ratios = f"ratio {gzipped / other:.3f}, or {plain / other:.3f} without compression"
            print(f"the baseline: {other:.1f} ms of CPU; {ratios}")
        stack.close()
        if not options.seconds:
            return

        boards = Site(Board("a"))
        site = stack.enter_context(SiteServer(YotsubaApi(boards), Crowd(boards, time.time(), POSTS_A_SECOND)))
        (folder / "chanvault.toml").write_text(SETTINGS + WATCH.format(url=site.url))
        daemon = stack.enter_context(running(*ours, "run"))
        server = stack.enter_context(listening(*ours, "serve", "--workers", options.workers))
        waits = asyncio.run(read_at_once(server, urls, options.readers, options.seconds))
        assert daemon.poll() is None, "the daemon has stopped"
        rate, p95 = options.readers * len(waits) / sum(waits), 1000 * quantiles(waits, n=20)[-1]
        print(f"{options.readers} readers beside the daemon: {rate:.0f} pages a second, p95 {p95:.0f} ms")


if __name__ == "__main__":
    main()
