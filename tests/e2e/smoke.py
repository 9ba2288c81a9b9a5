"""Captures the simulated site and runs the commands that read an archive. It needs no extras; `.ci/smoke` runs it."""

import subprocess
import sys
import time
from pathlib import Path

from chanvault.demo import Board, Site, YotsubaApi
from chanvault.demo.daemon import CHANVAULT, write_config
from chanvault.demo.server import Server


def main(folder):
    def run(*arguments):
        command = [*CHANVAULT, "--config", config_file, *arguments]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    site, now = Site(Board("a")), time.time() - 60
    thread = site.start("a", now, "Hello", pictures=[1])
    for _ in range(8):
        site.reply(thread, now, "marmalade")
    with Server(YotsubaApi(site)) as server:
        config_file = write_config(folder, server)
        run("scrape", "demo/a", "--media", "full")
    for format in ("jsonl", "html", "asagi", "csv", "files"):
        run("export", "--format", format, "--output", f"out.{format}")
    run("--archive", "copy", "import", "out.jsonl")
    assert run("--archive", "copy", "search", "marmalade", "--count").strip() == "8"
    run("remove", "chan:demo/a/1#2", "--yes")
    assert run("search", "marmalade", "--count").strip() == "7"
    for command in ("status", "stats", "verify"):
        run(command)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
