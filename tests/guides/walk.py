"""Follows a guide as its reader would: each command and each file in order, starting in an empty folder.

A `console` block is a transcript. A block with `file=NAME` after its language is added to the end of that file.
`chanvault run` and `chanvault serve` go on in the background, as they would in a second terminal, until the
comment `<!-- Ctrl-C -->`. A link to the server in angle brackets must lead to a page.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import httpx
from click.testing import CliRunner

from chanvault.cli import main
from chanvault.demo.daemon import PATIENCE

PART = re.compile(
    r"^```(?P<language>\w+)(?: file=(?P<file>\S+))?\n(?P<text>.*?)^```$|<(?P<link>http://127[^>]+)>|<!-- Ctrl-C -->",
    re.MULTILINE | re.DOTALL,
)
STAND_IN = Path(__file__).with_name("stand_in.py")
HOME = "/home/you"
SERVE_ADDRESS = "127.0.0.1:8000"
# What differs from one run to the next. The posts' own times, which are in January 2026, do not.
CHANGING = re.compile(
    r"(?!2026-01-1)\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?"
    r"|[\d.]+ (ms|s|min)\b|[\d.]+ [kM]B|\d+ bytes|\d+ requests?|(process|Errno) \d+"
)


def comparable(output):
    return [CHANGING.sub("*", line).split() for line in output.strip().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Walk(ExitStack):
    """`addresses` gives, for each address that the guides show, the one on loopback that stands in for it."""

    def __init__(self, folder, fourchan_url, addresses, environment):
        super().__init__()
        self.folder, self.port, self.has_daemon = folder, free_port(), False
        self.program = [sys.executable, "-P", STAND_IN, fourchan_url]
        self.addresses = addresses | {SERVE_ADDRESS: f"127.0.0.1:{self.port}", HOME: str(folder)}
        self.environment = os.environ | environment | {"LC_ALL": "C.UTF-8"}
        self.log = folder.parent / "background.log"

    def follow(self, guide):
        """The guide's text, with what was really printed wherever that differs from what it shows."""
        return PART.sub(self._part, guide)

    def _part(self, part):
        if part["language"]:
            return self._block(part)
        if part["link"]:
            page = httpx.get(self._real(part["link"]), follow_redirects=True, timeout=PATIENCE).raise_for_status()
            assert '"error"' not in page.text  # FoolFuuka's API gives its errors status 200
        else:
            self.close()
        return part[0]

    def _block(self, fence):
        if fence["file"]:
            with (self.folder / fence["file"]).open("a", encoding="utf-8") as file:
                file.write(self._real(fence["text"]))
        if fence["language"] != "console":
            assert fence["file"] or fence["language"] in ("sh", "text"), f"nothing uses this block:\n{fence[0]}"
            return fence[0]
        steps = (step.partition("\n") for step in re.split(r"^\$ ", fence["text"], flags=re.MULTILINE)[1:])
        return "```console\n" + "".join(f"$ {line}\n{self._step(line, shown)}" for line, _, shown in steps) + "```"

    def _step(self, line, shown):
        """What a daemon is working on may not be there yet, so a command that only looks is then repeated."""
        may_repeat = self.has_daemon and re.fullmatch(r"chanvault (status.*|watch list)|(ls|find) .*", line)
        deadline = time.monotonic() + (PATIENCE if shown else 5)
        while comparable(printed := self._shown(self._run(self._real(line), shown))) != comparable(shown):
            if not may_repeat or time.monotonic() > deadline:
                return printed
            time.sleep(0.1)
        return shown

    def _run(self, line, shown):
        command, _, comment = line.partition("  # ")
        status = int(found[1]) if (found := re.match(r"exits with (\d)", comment)) else 0
        match shlex.split(command):
            case ["cd", folder]:
                self.folder = (self.folder / folder).resolve(strict=True)
                return ""
            case ["chanvault", "run", *rest]:
                self.has_daemon = True
                return self._start(["run", *rest], shown)
            case ["chanvault", "serve", *rest]:
                return self._start(["serve", *rest, "--port", str(self.port)], shown)
            case ["chanvault", *arguments] if arguments[0] not in ("scrape", "check"):  # Scrapy starts once a process
                with chdir(self.folder):
                    result = CliRunner().invoke(main, arguments, "y\n", catch_exceptions=False, prog_name="chanvault")
                exit_status, output = result.exit_code, result.output
            case ["chanvault", *arguments]:
                exit_status, output = self._call([*self.program, *arguments])
            case _:
                exit_status, output = self._call(["sh", "-c", command])
        assert exit_status == status or self.has_daemon, f"$ {line}\n{output}"
        return output

    def _call(self, words):
        done = subprocess.run(words, stdout=subprocess.PIPE, timeout=PATIENCE, text=True, **self._options())
        return done.returncode, done.stdout

    def _start(self, arguments, shown):
        """Returns as many of the process's first lines as the guide shows."""
        with self.log.open("w") as log:
            process = subprocess.Popen([*self.program, *arguments], stdout=log, **self._options())
        self.callback(process.wait, PATIENCE)
        self.callback(process.terminate)
        wanted, deadline = max(1, shown.count("\n")), time.monotonic() + PATIENCE
        while (output := self.log.read_text(encoding="utf-8")).count("\n") < wanted:
            assert process.poll() is None, output
            assert time.monotonic() < deadline, output
            time.sleep(0.05)
        return "".join(output.splitlines(keepends=True)[:wanted])

    def _options(self):
        return {"cwd": self.folder, "env": self.environment, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}

    def _real(self, text):
        return _replaced(text, self.addresses)

    def _shown(self, text):
        return _replaced(text, {real: shown for shown, real in self.addresses.items()})


def _replaced(text, words):
    longest_first = sorted(words, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: words[found[0]], text)
