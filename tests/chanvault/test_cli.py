import subprocess
import zipfile
from typing import get_args

import pytest
from click.testing import CliRunner

from chancore import State
from chanvault.cli import main
from chanvault.demo.daemon import CHANVAULT
from chanvault.options.selection import STATES
from tests.support.blank import lay_blank_archive


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_blank_archive(tmp_path / "archive")
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_help_loads_no_library_but_click():
    python, *rest = CHANVAULT
    result = subprocess.run([python, "-X", "importtime", *rest, "--help"], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"chancore", "config", "storage", "crawler", "publish", "spiders", "rich", "orjson"}
    assert "..." not in result.stdout.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["statuses"], "'status'"),
        (["label", "lst"], "Did you mean 'list'?"),
        (["status", "--config", "my.toml"], "chanvault --config PATH status"),
        (["label", "list", "--archive=old"], "chanvault --archive PATH label"),
        (["status", "--jsno"], "Did you mean '--json'?"),
        (["scrape", "--include", "c++("], r"write 'c\+\+\('"),
        (["search", "tea", "--before", "2026-01"], "--until 2026-01"),
        (["init", "tea/a"], "`chanvault init` with no target"),
        (["init", "https://tea.example/a/"], "`chanvault init` with no target"),
    ],
)
def test_bad_usage_says_what_to_do(run, arguments, advice):
    result = run(*arguments)
    assert result.exit_code == 2
    assert advice in result.stderr


def test_a_zip_is_the_static_site_unless_its_name_says_otherwise(run):
    assert run("export", "--output", "site.2026.ZIP").exit_code == 0
    assert "site.2026/index.html" in zipfile.ZipFile("site.2026.ZIP").namelist()
    assert "cannot write .zip" in run("export", "--output", "posts.csv.zip").stderr
    refused = run("export", "--output", "thread.HTML")
    assert refused.exit_code == 2 and "a folder or a .zip" in refused.stderr


def test_a_watch_takes_no_label_that_the_label_command_would_refuse(run, tmp_path):
    (tmp_path / "chanvault.toml").write_text('[[watch]]\nboards = ["4chan/g"]\nlabel = "../up"\n')
    assert "line 3: watch[1].label: a label is" in run("status").stderr


def test_every_state_can_be_chosen():
    assert get_args(State) == STATES
