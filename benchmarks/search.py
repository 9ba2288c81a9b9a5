"""Times searches on an archive of `benchmarks.corpus`, on the back end that its config names."""

from __future__ import annotations

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.corpus import BOARDS, SUPPLIER, japanese_words, vocabulary
from benchmarks.timings import Figures, Timings, p95
from config import Config
from publish.pages.search import COUNT_SECONDS, POSTS_PER_PAGE
from storage.database import Archive
from storage.read import PostSearch, Reader
from storage.search import parse_query, update_cluster
from storage.search.opensearch import connect
from storage.search.opensearch.progress import own_index

SAMPLES = 100  # of each kind of query


def queries(chance: random.Random, first_time: int, last_time: int) -> Iterator[tuple[str, str]]:
    """Yield each query with its kind."""

    def word(among: list[str] | None = None) -> str:
        """As likely to be among the ten commonest words as among the rarest hundred thousand."""
        words = among or vocabulary()
        return words[int(len(words) ** chance.random()) - 1]

    def day() -> str:
        return time.strftime("%Y-%m-%d", time.gmtime(chance.randint(first_time, last_time)))

    japanese = japanese_words()
    for _ in range(SAMPLES):
        yield "one word", word()
        yield "one word on a board", f"{word()} board:{SUPPLIER}/{chance.choice(BOARDS)}"
        yield "two words", f"{word()} {word()}"
        yield "a phrase", f'"{word()} {word()}"'
        yield "a Japanese word", word(japanese)
        yield "a prefix", f"{word()[: chance.randint(2, 5)]}*"
        yield "a word and another filter", f"{word()} {chance.choice(('is:op', 'is:deleted', 'trip:Trip000007'))}"
        yield "either of two words", f"{word()} OR {word()}"
        yield "a word without another", f"{word()} -{word()}"
        yield "a word before a date", f"{word()} until:{day()}"


def searching(config: Config) -> Figures:
    """A first page with its records, on a new connection, and then its total: both as the server makes them."""
    with Archive.read(config) as archive:
        first_time, last_time = (archive.value(f"SELECT {end}(time) FROM posts") for end in ("min", "max"))
    pages, totals, exact = defaultdict[str, Timings](Timings), defaultdict[str, Timings](Timings), Counter[str]()
    for kind, query in queries(random.Random(0), first_time, last_time):
        with pages[kind].timed():
            archive = Archive.read(config)
            reader, search = Reader(archive), PostSearch(archive, parse_query(query))
            results = search.page(limit=POSTS_PER_PAGE, deadline=60)
            records = [reader.post(hit.post_id) for hit in results.hits]
        with archive, totals[kind].timed():
            place = search.place(results.hits, POSTS_PER_PAGE, False, True, COUNT_SECONDS) if results.next else None
        exact[kind] += not place or place.total.is_exact
        assert all(records) and not results.hint and not search.fell_back, (query, results.hint)
    figures = {f"search for {kind}, p95 ms": each.milliseconds(p95) for kind, each in pages.items()}
    for kind, each in totals.items():
        figures[f"total for {kind}, p95 ms"] = f"{each.milliseconds(p95)}, {exact[kind] / SAMPLES:.0%} exact"
    return figures


def indexing(config: Config) -> Figures:
    """Sends every post to OpenSearch. The CPU time is chanvault's, without the cluster's."""
    timings = Timings()
    with Archive.write(config) as archive:
        assert config.search.opensearch and not own_index(archive), "name a cluster that lacks this archive's index"
        with timings.timed():
            problem = update_cluster(archive)
        index = own_index(archive)
        assert index and not problem, problem
        posts = archive.value("SELECT count(*) FROM posts")
    return {
        "indexing in OpenSearch, posts/s": f"{posts / timings.wall[0]:,.0f} ({posts / timings.cpu[0]:,.0f})",
        "OpenSearch index, bytes a post": f"{connect(config.search).size(index.name) / posts:.0f}",
    }
