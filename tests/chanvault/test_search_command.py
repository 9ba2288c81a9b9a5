import json

import click
import pytest
from click.testing import CliRunner

from chancore import File
from chanvault.cli import main
from chanvault.commands import search
from tests.storage.building import DAY, NEW_YEAR, add_thread, new_archive, said

HYPHEN_HASH = "-" + "A" * 21
HOSTILE = "fox \x1b]0;owned\x07\x9b2J\r[bold red]rich[/]"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with new_archive(tmp_path / "archive") as archive:
        add_thread(
            archive,
            "4chan/g",
            said(1, "A fox\nand a hen", subject="Farm", name="Old Mac", trip="!x"),
            said(2, HOSTILE, name="\x1b[2J", files=(File(md5="0" * 32, name="\x1b[2J.png"),), deleted=True),
        )
        add_thread(archive, "4chan/a", said(3, "fox 東京 1", NEW_YEAR + DAY, files=(File(md5="f8" + "0" * 30),)))
    return lambda *args, **options: CliRunner().invoke(main, ["--archive", "archive", "search", *args], **options)


def numbers(result):
    return [json.loads(line)["number"] for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["fox"], [3, 2, 1]),
        (["fox -hen"], [3, 2]),
        (["fox", "-hen", "-東京"], [2]),
        (["--", "-hen"], [3, 2]),
        (["--board", "4chan/a"], [3]),
        (['"a fox', "--op"], [1]),
        (["--name", "old mac", "--trip", "!x"], [1]),
        (["--hash", "0" * 32, "--deleted"], [2]),
        (["--since", "2026-01-01 00:00:02", "--until", "2026-01-02"], [2]),
        (["fox", "-n", "2"], [3, 2]),
        (["fox", "--oldest-first", "--limit=2"], [1, 2]),
        (["-(hen", "OR", "東京)", "OR", "farm"], [2, 1]),
        (["--name", "-old-"], [1]),
        (["--hash", HYPHEN_HASH], [3]),
        ([HYPHEN_HASH], [3]),
        ([">>>/g/2"], [2]),
        (["1"], [3]),
    ],
)
def test_json_is_one_post_record_a_line(run, args, expected):
    result = run("--json", *args)
    assert (result.exit_code, numbers(result)) == (0, expected)


def test_count_prints_one_number(run):
    results = [run("--count", query) for query in ("fox -hen", "wolf", "since:x")]
    assert [(result.exit_code, result.stdout) for result in results] == [(0, "2\n"), (1, "0\n"), (1, "")]


def test_a_hint_does_not_fail_the_search(run):
    result = run("a:fox", "OR", "and:a")
    assert (result.exit_code, "and: is not a filter" in result.stderr) == (0, True)


def test_any_command_takes_a_hash_that_starts_with_a_hyphen(run):
    result = CliRunner().invoke(main, ["--archive", "archive", "resolve", HYPHEN_HASH, "--json"])
    assert json.loads(result.stdout)["post"]["number"] == 3


def test_paging(run, monkeypatch):
    monkeypatch.setattr(search, "PAGE", 1)
    first = run("fox", "--json", "--limit", "2")
    rest = run("fox", "--json", *first.stderr.split()[-2:])
    assert (numbers(first), numbers(rest), rest.stderr) == ([3, 2], [1], "")
    assert numbers(run("fox", "--json", "--limit", "0")) == [3, 2, 1]


def test_a_pipe_gets_plain_text_and_a_terminal_highlights(run):
    assert (
        run("hen").stdout
        == "chan:4chan/g/1#1  2026-01-01 00:00 UTC  Old Mac !x\n    Farm\n    A fox\n    and a hen\n\n"
    )
    assert f"and a {click.style('hen', fg='yellow', bold=True)}" in run("hen", color=True).stdout


def test_a_post_cannot_drive_the_terminal(run):
    shown = run("rich", color=True).stdout
    assert "\x1b[2J" not in shown
    assert click.unstyle(shown).replace("\n", "").isprintable()
    assert "[bold red]rich[/]" in click.unstyle(shown)


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["wolf"], 1, "no post matches"),
        (["?!"], 1, "Type a word"),
        (["--since", "x"], 1, "a date"),
        ([], 2, "give words"),
    ],
)
def test_nothing_found(run, args, status, message):
    result = run(*args)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
