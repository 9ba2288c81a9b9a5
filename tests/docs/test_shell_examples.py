"""A plain `chanvault …` line is run. One that needs root, make or the reader's own values is parsed.

A command that is none of these fails the test, unless it is listed in OTHER_PROGRAMS.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from itertools import groupby, takewhile

import click
import httpx
import pytest
from click.testing import CliRunner

from chanvault.cli import main
from chanvault.demo.daemon import CHANVAULT, PATIENCE, Daemon, held_threads
from tests.docs.manual import ROOT, blocks, each_block

SYNOPSIS = re.compile(r"\[--|\b[A-Z]+\|[A-Z]+")
OTHER_PROGRAMS = {  # these need root or the network, so each is listed word for word
    "cp systemd/chanvault* /etc/systemd/system/",
    "cp systemd/user/chanvault.service ~/.config/systemd/user/",
    "docker compose cp chanvault.toml daemon:/data/",
    "docker compose exec daemon chanvault watch add 4chan/po",
    "docker compose restart",
    "docker compose up --detach --build",
    "loginctl enable-linger",
    "mkdir -p ~/chanvault ~/.config/systemd/user",
    "systemctl --user enable --now chanvault",
    "litestream restore /var/lib/chanvault/archive.db",
    "pip install atheris",
    "python3 -m venv /opt/chanvault",
    "/opt/chanvault/bin/pip install .[s3]",
    "systemctl daemon-reload",
    "systemctl enable --now chanvault chanvault-serve chanvault-backup.timer",
}


def commands_in(text):
    """The words of each command, also within a pipeline or a list, less its comment and its redirection."""
    for line in text.replace("\\\n", " ").splitlines():
        words = shlex.split(re.sub(r"(^|\s)#.*", "", line))
        for is_operator, command in groupby(words, lambda word: word in ("|", "&&", "||", ";")):
            if not is_operator:
                yield list(takewhile(lambda word: word not in (">", ">>"), command))


def parse(arguments):
    """As click would before running it. Returns the command's name."""
    return _parse(main, "chanvault", list(arguments), None)


def _parse(command, name, arguments, parent):
    context = command.context_class(command, parent, name)
    rest = click.Command.parse_args(command, context, arguments) if isinstance(command, click.Group) else None
    if rest is None:
        command.parse_args(context, arguments)
        return name
    name, inner, rest = command.resolve_command(context, rest)
    return _parse(inner, name, rest, context)


def run(arguments, folder):
    """Returns what it printed, once it has done its work."""
    match parse(arguments):
        case "run":
            with Daemon(folder / "chanvault.toml", *arguments[1:]) as daemon:
                file = folder / "chanvault.toml"
                daemon.wait_for(
                    lambda: "archiving" in daemon.log and "po" in {t["boards"][0] for t in held_threads(file)}
                )
                assert daemon.stop() == 0, daemon.log
            return daemon.log
        case "serve":  # the default port may be taken
            with subprocess.Popen([*CHANVAULT, *arguments, "--port", "0"], stdout=subprocess.PIPE, text=True) as child:
                try:
                    return httpx.get(child.stdout.readline().strip(), timeout=PATIENCE).raise_for_status().text
                finally:
                    child.terminate()
        case "scrape" | "check":  # Scrapy starts only once in a process
            result = subprocess.run([*CHANVAULT, *arguments], capture_output=True, text=True, timeout=PATIENCE)
            assert result.returncode == 0, result.stderr
            return result.stdout + result.stderr
        case "init":
            with chdir(tempfile.mkdtemp(dir=folder)):
                return _invoke(arguments)
        case _:
            return _invoke(arguments)


def _invoke(arguments):
    result = CliRunner().invoke(main, arguments, "y\n", catch_exceptions=False)
    assert result.exit_code == 0, f"chanvault {shlex.join(arguments)}\n{result.output}"
    return result.output


def check_scrapy(words, folder):
    env = os.environ | {"SCRAPY_SETTINGS_MODULE": "crawler.settings"}
    result = subprocess.run([sys.executable, "-m", *words], env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 0, result.stderr
    assert "Paper cranes" in (folder / "items.jsonl").read_text(encoding="utf-8")


def check_make(words):
    outside = {"PATH": os.environ["PATH"]}  # `make test ARGS=…` passes its own variables down
    recipe = subprocess.run([*words, "--dry-run"], cwd=ROOT, env=outside, capture_output=True, text=True, check=True)
    for line in recipe.stdout.splitlines():
        if "/bin/chanvault " in line:
            parse(shlex.split(line.partition("/bin/chanvault ")[2]))


def check_benchmark(module, arguments):
    source = (ROOT / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")
    assert [flag for flag in arguments if flag.startswith("--") and f'"{flag}"' not in source] == []


def check_commands(text, folder):
    for words in commands_in(text):
        installed = [at for at, word in enumerate(words) if word.endswith("/bin/chanvault")]
        match words:
            case ["chanvault", *arguments] if SYNOPSIS.search(" ".join(arguments)):
                parse([argument.strip("[]") for argument in arguments])
            case ["chanvault", *arguments] if any(argument.startswith("/") for argument in arguments):
                parse(arguments)
            case ["chanvault", *arguments]:
                run(arguments, folder)
            case ["scrapy", *_]:
                check_scrapy(words, folder)
            case ["make", *_]:
                check_make(words)
            case ["python", "-m", module, *arguments]:
                check_benchmark(module, arguments)
            case _ if installed:
                parse(words[installed[0] + 1 :])
            case _:
                assert " ".join(words) in OTHER_PROGRAMS, f"no check is known for: {shlex.join(words)}"


@each_block("sh", "")
def test_shell_examples(block, folder):
    check_commands(block.text, folder)


@pytest.mark.parametrize("line", ["chanvalt status", "systemctl daemon-reload && frobnicate", "sudo chanvault status"])
def test_an_unknown_command_fails(line, tmp_path):
    with pytest.raises(AssertionError, match="no check is known"):
        check_commands(line, tmp_path)


def test_every_listed_command_of_another_program_is_in_the_manual():
    assert {" ".join(words) for block in blocks("sh", "") for words in commands_in(block.text)} >= OTHER_PROGRAMS


@each_block("console")
def test_transcripts(block, folder):
    before, *steps = block.text.split("$ chanvault ")
    assert not before, "a transcript starts with a chanvault command"
    for step in steps:
        line, _, printed = step.partition("\n")
        assert run(shlex.split(line), folder) == printed


def test_crontab_lines_and_units():
    texts = [block.text for block in blocks("text")] + [file.read_text() for file in (ROOT / "systemd").rglob("*.*")]
    lines = re.findall(r"^(?:(?:[*/0-9]+ ){5}|ExecStart=\S+ )chanvault (.*)", "\n".join(texts), re.MULTILINE)
    assert {parse(shlex.split(line)) for line in lines} >= {"status", "run", "scrape", "serve", "backup"}


@pytest.mark.parametrize(
    "line", ["verify --mend", "--folder x verify", "check", "label lst", "serve --port x", "backup"]
)
def test_parsing_refuses_what_the_program_would(line):
    with pytest.raises(click.UsageError):
        parse(line.split())
