"""Times the files and html exports, and their update after one new post: python -m benchmarks.updates FOLDER [POSTS]

It prints the time of each whole command, start-up included. Run again on the same FOLDER, it keeps the archive and the
exports, and adds another post.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from pathlib import Path

import orjson

from benchmarks import corpus
from chanvault.demo.daemon import CHANVAULT


def run(folder: Path, *arguments: str) -> str:
    """Return the time that the command took, by the clock and on all CPUs."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*CHANVAULT, *arguments], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{time.perf_counter() - start:6.2f} s, {cpu:6.2f} s of CPU"


def build(folder: Path, posts: int) -> None:
    folder.mkdir(parents=True)
    with (folder / "all.jsonl").open("wb") as file:
        corpus.write(posts, file)
    run(folder, "import", "all.jsonl")
    with (folder / "all.jsonl").open("rb") as file:
        (folder / "longest.jsonl").write_bytes(max(file, key=len))


def add_post(folder: Path) -> None:
    """The longest thread grows, which is the dearest case."""
    thread = orjson.loads((folder / "longest.jsonl").read_bytes())
    posts = thread["posts"]
    numbered = corpus.Corpus(first_number=max(posts[-1]["number"], 900_000_000))
    posts.append(numbered.post(thread["boards"][0], posts[-1]["time"] + 1, posts))
    (folder / "longest.jsonl").write_bytes(orjson.dumps(thread | {"last_seen": posts[-1]["captured_at"]}))
    run(folder, "import", "longest.jsonl")


def main(folder: Path, posts: int) -> None:
    if is_new := not folder.exists():
        build(folder, posts)
    for step in ("first export" if is_new else "catching up", "nothing new", "one new post"):
        if step == "one new post":
            add_post(folder)
        for format in ("files", "html"):
            print(f"{format:5} {step:12}", run(folder, "export", "--format", format, "--output", format), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
