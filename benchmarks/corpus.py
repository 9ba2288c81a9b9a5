"""Invents an imageboard's history, as thread records: `python -m benchmarks.corpus POSTS > threads.jsonl`.

The posts are shaped like 4chan's: about 140 bytes of text from a Zipf vocabulary, quotes, greentext, links, the
API's leftover fields, a file on every fourth, and some Japanese. Threads overlap in time, as they do on a board.
"""

from __future__ import annotations

import gc
import html
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import Any, BinaryIO

import orjson

SUPPLIER = "bench"
BOARDS = ("v", "pol", "vg", "b", "a", "tv", "int", "g", "sp", "co", "biz", "fit", "mu", "k", "tg", "lit", "sci", "jp")
VOCABULARY = 300_000
LIVE_THREADS = 50  # on each board
LONGEST_THREAD = 300
SECONDS_A_POST = 2

Record = dict[str, Any]


@cache
def vocabulary() -> list[str]:
    """Commonest first. As in a language, the common words are the short ones."""
    chance, found = random.Random(1), dict[str, None]()
    while len(found) < VOCABULARY:
        rank = len(found)
        length = chance.randint(2, 4) if rank < 100 else chance.randint(4, 7) if rank < 3000 else chance.randint(5, 10)
        letters = ("aeiou" if at % 2 else "bcdfghklmnprstvw" for at in range(length))
        found["".join(map(chance.choice, letters))] = None
    return list(found)


def japanese_words() -> list[str]:
    chance = random.Random(2)
    characters = [chr(code) for code in (*range(0x3042, 0x3093), *range(0x4E00, 0x5400))]
    return ["".join(chance.choices(characters[: 80 + rank], k=2)) for rank in range(5000)]


def _zipf(words: list[str], size: int, chance: random.Random) -> list[str]:
    """A long run of text, from which posts are cut."""
    weights = accumulate(1 / (rank + 2.7) ** 1.1 for rank in range(len(words)))
    return chance.choices(words, cum_weights=list(weights), k=size)


@dataclass
class _Thread:
    length: int
    posts: list[Record] = field(default_factory=list)


class Corpus:
    def __init__(self, seed: int = 0, first_number: int = 100_000_000) -> None:
        self.chance = chance = random.Random(seed)
        self._latin, self._japanese = _zipf(vocabulary(), 4_000_000, chance), _zipf(japanese_words(), 200_000, chance)
        self._numbers = dict.fromkeys(BOARDS, first_number)

    def threads(self, posts: int, end: int) -> Iterator[Record]:
        """In the order in which they end. Those that are open at `end` come last, and are live."""
        chance, live = self.chance, dict[tuple[str, int], _Thread]()
        weights = list(accumulate(1 / (rank + 2) for rank in range(len(BOARDS))))
        for left in range(posts, 0, -1):
            board = chance.choices(BOARDS, cum_weights=weights)[0]
            slot = board, int(chance.random() * LIVE_THREADS)
            if not (thread := live.get(slot)):
                thread = live[slot] = _Thread(min(int(chance.lognormvariate(3.3, 1.4)) + 1, LONGEST_THREAD))
            thread.posts.append(self.post(board, end - left * SECONDS_A_POST, thread.posts))
            if len(thread.posts) == thread.length:
                yield thread_record(board, live.pop(slot).posts, "pruned")
        for (board, _), thread in live.items():
            yield thread_record(board, thread.posts, "live")

    def post(self, board: str, when: int, earlier: list[Record]) -> Record:
        chance, draw = self.chance, self.chance.random
        number = self._numbers[board] = self._numbers[board] + 1
        quoted = chance.choice(earlier[-20:]) if earlier and draw() < 0.6 else None
        lines = self._lines()
        marked = [
            f'<span class="quote">{html.escape(line)}</span>' if line[0] == ">" else html.escape(line) for line in lines
        ]
        if quoted:
            lines.insert(0, f">>{quoted['number']}")
            marked.insert(0, f'<a href="#p{quoted["number"]}" class="quotelink">&gt;&gt;{quoted["number"]}</a>')
        named, deleted = draw() < 0.02, bool(earlier) and draw() < 0.015
        thread = earlier[0]["number"] if earlier else number
        return {
            "uri": f"chan:{SUPPLIER}/{board}/{thread}#{number}",
            "message_id": f"{SUPPLIER}/{board}/{number}.{when}",
            "number": number,
            "time": when,
            "captured_at": when + 20,
            "suppliers": [SUPPLIER],
            "name": chance.choice(vocabulary()[3000:3500]).title() if named else "Anonymous",
            "trip": f"!Trip{chance.randrange(300):06}" if named and draw() < 0.5 else None,
            "capcode": None,
            "poster_id": f"{chance.getrandbits(32):08x}" if board in ("pol", "biz") else None,
            "country": chance.choice(("US", "GB", "DE", "BR", "FI")) if board in ("pol", "int", "sp") else None,
            "subject": self._cut(self._latin, 3, " ") if not earlier and draw() < 0.5 else None,
            "text": "\n".join(lines),
            "html": "<br>".join(marked),
            "ghost": False,
            "deleted": deleted,
            "deleted_at": when + 600 if deleted else None,
            "quotes": [quoted["message_id"]] if quoted else [],
            "revisions": [],
            "files": [self._file(board, when)] if not earlier or draw() < 0.24 else [],
            "extra": {"now": time.strftime("%m/%d/%y(%a)%H:%M:%S", time.gmtime(when))},
            "references": [{"board": board, "number": quoted["number"], "message_id": quoted["message_id"]}]
            if quoted
            else [],
        }

    def _cut(self, stream: list[str], words: int, separator: str) -> str:
        start = int(self.chance.random() * (len(stream) - words))
        return separator.join(stream[start : start + words])

    def _lines(self) -> list[str]:
        chance, kind = self.chance, self.chance.random()
        words = min(int(chance.expovariate(1 / 20.4)) + 1, 300)
        if kind < 0.03:
            return [self._cut(self._japanese, words, "") + "。"]
        lines = [self._cut(self._latin, words, " ") + ("." if kind < 0.9 else "’s…")]
        if kind < 0.23:
            lines.insert(0, ">" + self._cut(self._latin, 5, " "))
        elif kind < 0.27:
            lines.append(f"https://video.example/watch?v={chance.getrandbits(44):011x}")
        return lines

    def _file(self, board: str, when: int) -> Record:
        chance = self.chance
        stamp = when * 10**6 + chance.randrange(10**6)
        md5 = f"{chance.getrandbits(128):032x}"
        return {
            "name": f"{stamp - chance.randrange(10**14)}.jpg",
            "size": chance.randrange(20_000, 3_000_000),
            "md5": md5,
            "sha256": None,
            "thumb_sha256": None,
            "stored": False,
            "spoiler": False,
            "deleted": False,
            "width": chance.randrange(300, 3000),
            "height": chance.randrange(300, 3000),
            "key": md5,
            "url": f"https://i.b.example/{board}/{stamp}.jpg",
            "thumb_url": f"https://i.b.example/{board}/{stamp}s.jpg",
            "extra": {"tim": stamp, "ext": ".jpg", "tn_w": 125, "tn_h": chance.randrange(60, 125)},
        }


def thread_record(board: str, posts: list[Record], state: str) -> Record:
    opener, last_seen = posts[0], posts[-1]["captured_at"]
    return {
        "version": 1,
        "uri": f"chan:{SUPPLIER}/{board}/{opener['number']}",
        "message_id": opener["message_id"],
        "ts": opener["time"],
        "suppliers": [SUPPLIER],
        "boards": [board],
        "ids": [opener["number"]],
        "subject": opener["subject"],
        "state": state,
        "first_seen": opener["captured_at"],
        "last_seen": last_seen,
        "ended_at": None if state == "live" else last_seen,
        "posts": posts,
    }


def write(posts: int, output: BinaryIO) -> None:
    """The last post is a minute old, so that the home page and `status` have a recent past to show."""
    for record in Corpus().threads(posts, int(time.time()) - 60):
        output.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    gc.disable()  # nothing here makes a cycle, and looking for one takes a third of the time
    write(int(sys.argv[1]), sys.stdout.buffer)
