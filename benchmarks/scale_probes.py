"""The in-process part of `benchmarks.scale`, which runs it as `python -m benchmarks.scale_probes PROBE CONFIG...`."""

from __future__ import annotations

import asyncio
import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from statistics import fmean, median, quantiles

import httpx

from benchmarks.corpus import BOARDS, LONGEST_THREAD, SUPPLIER, Corpus, Record, japanese_words, vocabulary
from chancore import ChanURI, File, Post, Quote, Snapshot
from config import Config, load
from crawler.ingest import moves
from crawler.ingest import snapshot as ingest
from publish.pages import paths
from publish.server.app import create_app
from storage.database import Archive
from storage.read import search
from storage.read.lookup import find_uri
from storage.read.records import Reader

SAMPLES = 200
GROWING_THREADS, VISITS, NEW_POSTS = 100, 20, 5

Figures = dict[str, str]


class Timings:
    def __init__(self) -> None:
        self.wall: list[float] = []
        self.cpu: list[float] = []

    @contextmanager
    def timed(self) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.wall.append(time.perf_counter() - wall)
        self.cpu.append(time.process_time() - cpu)

    def milliseconds(self, summary: Callable[[list[float]], float]) -> str:
        return f"{summary(self.wall) * 1000:.2f} ({summary(self.cpu) * 1000:.2f})"


def p95(samples: list[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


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


def _queries(chance: random.Random) -> Iterator[tuple[str, str]]:
    words, japanese = vocabulary(), japanese_words()

    def word() -> str:
        """As likely to be among the ten commonest words as among the rarest hundred thousand."""
        return words[int(len(words) ** chance.random()) - 1]

    for _ in range(SAMPLES):
        yield "one word", word()
        yield "one word on a board", f"{word()} board:{SUPPLIER}/{chance.choice(BOARDS)}"
    for _ in range(SAMPLES // 4):
        yield "two words", f"{word()} {word()}"
        yield "a phrase", f'"{word()} {word()}"'
        yield "a Japanese word", japanese[int(len(japanese) ** chance.random()) - 1]
        yield "a prefix", f"{word()[:5]}*"
        yield "a word and another filter", f"{word()} {chance.choice(('is:op', 'is:deleted', 'trip:Trip000007'))}"


def searching(config: Config) -> Figures:
    """A first page of 50 hits with their records, each on a new connection as in the server."""
    timings = defaultdict[str, Timings](Timings)
    for kind, query in _queries(random.Random(0)):
        with timings[kind].timed(), Archive.read(config) as archive:
            reader, results = Reader(archive), search(archive, query, deadline=60)
            records = [reader.post(hit.post_id) for hit in results.hits]
        assert all(records) and not results.hint, (query, results.hint)
    return {f"search for {kind}, p95 ms": each.milliseconds(p95) for kind, each in timings.items()}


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
    readers = {"resolve": resolving, "pages": pages, "search": searching}
    json.dump(storing(configs) if probe == "store" else list(map(readers[probe], configs)), sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
