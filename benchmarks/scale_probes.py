"""The in-process part of `benchmarks.scale`, which runs it as `python -m benchmarks.scale_probes PROBE CONFIG...`."""

from __future__ import annotations

import asyncio
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import fmean, median

import httpx

from benchmarks.corpus import BOARDS, LONGEST_THREAD, SUPPLIER, Corpus, Record, vocabulary
from benchmarks.search import indexing, searching
from benchmarks.timings import Figures, Timings, p95
from chancore import ChanURI, File, Post, Quote, Snapshot
from config import Config, load
from crawler.ingest import moves
from crawler.ingest import snapshot as ingest
from publish.pages import paths
from publish.server.app import create_app
from storage.database import Archive
from storage.read.lookup import find_uri
from storage.read.records import Reader

SAMPLES, COMMAND_RUNS = 200, 7
GROWING_THREADS, VISITS, NEW_POSTS = 100, 20, 5


def resolving(config: Config) -> Figures:
    """From the text of a post's URI to its record."""
    timings, chance = Timings(), random.Random(0)
    with Archive.read(config) as archive:
        for id in chance.sample(range(1, archive.value("SELECT max(id) FROM posts")), SAMPLES):
            named = Reader(archive).post_names(id)
            assert named
            with timings.timed():
                found = find_uri(archive, ChanURI.parse(named.uri))
                post = found and found.post_id and Reader(archive).post(found.post_id)
            assert post and post["uri"] == named.uri
    return {"resolve, p95 ms": timings.milliseconds(p95)}


def pages(config: Config) -> Figures:
    """Whole requests to the application. Each thread is asked for once, so nothing of it is cached."""
    with Archive.read(config) as archive:
        openers = archive.column("SELECT opener_id FROM threads WHERE post_count = ?", LONGEST_THREAD)
        chosen = filter(None, map(Reader(archive).post_names, random.Random(0).sample(openers, min(len(openers), 50))))
        threads = [f"/{paths.message('thread', opener.message_id)}" for opener in chosen]
    requests = {
        "300-post thread page": threads,
        "home page": ["/"] * 9,
        "search page": [f"/search?q={word}" for word in vocabulary()[:2000:100]],
    }
    return asyncio.run(_fetch(config, requests))


async def _fetch(config: Config, requests: dict[str, list[str]]) -> Figures:
    timings = defaultdict[str, Timings](Timings)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app(config)), base_url="http://127.0.0.1") as web:
        for name, urls in requests.items():
            for url in urls:
                with timings[name].timed():
                    (await web.get(url)).raise_for_status()
    return {f"{name}, median ms": each.milliseconds(median) for name, each in timings.items()}


def commands(config: Config) -> Figures:
    """Whole commands, start-up included. Each run takes down a few more of the archive's posts."""
    timings, chance = defaultdict[str, Timings](Timings), random.Random()
    with Archive.read(config) as archive:
        ids = chance.sample(range(1, archive.value("SELECT max(id) FROM posts")), 3 * COMMAND_RUNS)
        uris = [names.uri for id in ids if (names := Reader(archive).post_names(id))]
    for _ in range(COMMAND_RUNS):
        for name, arguments in {
            "stats by day": ["stats", "--by", "day"],
            "hide of a post": ["hide", uris.pop()],
            "hide of a thread": ["hide", uris.pop().partition("#")[0]],
            "remove of a post": ["remove", "--yes", uris.pop()],
        }.items():
            command = [sys.executable, "-m", "chanvault", "--config", str(config.file), *arguments]
            with timings[name].timed():
                subprocess.run(command, check=True, capture_output=True)
    return {
        f"{name}, {summary.__name__} ms": each.milliseconds(summary)
        for name, each in timings.items()
        for summary in (median, max)
    }


def _post(record: Record) -> Post:
    files = tuple(
        File(file["md5"], file["name"], file["size"], file["md5"], urls=(file["url"],), extra=file["extra"])
        for file in record["files"]
    )
    quotes = tuple(Quote(None, reference["number"]) for reference in record["references"])
    fields = {key: record[key] for key in ("number", "time", "html", "text", "name", "trip", "subject", "extra")}
    return Post(**fields, quotes=quotes, files=files)


def _responses(first_number: int) -> Iterator[Snapshot]:
    """Threads that have grown a little at each visit."""
    corpus = Corpus(seed=first_number, first_number=first_number)
    threads: list[tuple[str, list[Record]]] = [(BOARDS[at % len(BOARDS)], []) for at in range(GROWING_THREADS)]
    clock = count(int(time.time()) - GROWING_THREADS * VISITS * NEW_POSTS)
    for board, records in threads * VISITS:
        for _ in range(NEW_POSTS):
            records.append(corpus.post(board, next(clock), records))
        opener, *replies = map(_post, records)
        yield Snapshot(board, opener.number, opener, tuple(replies))


def storing(configs: Sequence[Config]) -> list[Figures]:
    """Commit included. The archives take turns with each response, so that a busy moment falls on all alike."""
    with ExitStack() as stack:
        timings = {stack.enter_context(Archive.write(config)): Timings() for config in configs}
        for snapshot in _responses(max(archive.value("SELECT max(number) FROM hops") for archive in timings) + 10**6):
            for archive, each in timings.items():
                supplier, now = archive.config.registry.get(SUPPLIER), time.time()
                assert supplier
                with each.timed(), archive.transaction():
                    stored = ingest.store(archive, supplier, snapshot, now)
                    moves.settle(archive, stored.thread_id, now)
                assert stored.added == NEW_POSTS
    return [{"storing a response, mean ms": each.milliseconds(fmean)} for each in timings.values()]


def main(probe: str, *files: str) -> None:
    configs = [load(Path(file), None) for file in files]
    probes = {"resolve": resolving, "pages": pages, "search": searching, "commands": commands, "opensearch": indexing}
    print(json.dumps(storing(configs) if probe == "store" else list(map(probes[probe], configs)), indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
