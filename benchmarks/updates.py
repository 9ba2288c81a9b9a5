"""Times an update of the files and html exports after one new post: python -m benchmarks.updates FOLDER [POSTS]

It prints the CPU time of each whole command, start-up included.
"""

from __future__ import annotations

import resource
import subprocess
import sys
from pathlib import Path

import orjson

from benchmarks import corpus
from chanvault.demo.daemon import CHANVAULT


def cpu_seconds(folder: Path, *arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*CHANVAULT, *arguments], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder: Path, posts: int) -> None:
    folder.mkdir(parents=True)
    with (folder / "all.jsonl").open("wb") as file:
        corpus.write(posts, file)
    *others, last = sorted((folder / "all.jsonl").read_bytes().splitlines(), key=len)  # the longest thread grows
    thread = orjson.loads(last)
    (folder / "before.jsonl").write_bytes(b"\n".join([*others, orjson.dumps(thread | {"posts": thread["posts"][:-1]})]))
    (folder / "new.jsonl").write_bytes(last)
    cpu_seconds(folder, "import", "before.jsonl")
    for step in ("first export", "nothing new", "one new post"):
        if step == "one new post":
            cpu_seconds(folder, "import", "new.jsonl")
        for format in ("files", "html"):
            seconds = cpu_seconds(folder, "export", "--format", format, "--output", format)
            print(f"{format:5} {step:12} {seconds:6.2f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)
