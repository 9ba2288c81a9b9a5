import subprocess
import sys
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
        (["https://tea.example/a/res/1.html#2"], "run: chanvault scrape 'https://tea.example/a/res/1.html#2'"),
        (["download", "4chan/po"], "`chanvault scrape`?"),
        (["help"], "`chanvault --help`?"),
        (["watch", "remove", "4chan/po"], "`chanvault watch drop`?"),
        (["watch", "4chan/po"], "run: chanvault watch add 4chan/po"),
        (["scrape", "4chan/po", "--output", "pictures"], "chanvault export --format files --output FOLDER"),
        (["export", "--output", "posts.XLSX"], "Error: --output can't be a workbook: end its name in .csv"),
        (["export", "--output", "thread.html"], "Error: --output can't be one .html file"),
        (["watch", "drop", "https://tea.example/a/"], "`chanvault check BOARD-URL`"),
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


@pytest.mark.parametrize("command", ["scrape", "run", "watch add", "watch drop", "hide", "unhide", "remove"])
def test_a_list_given_as_a_name_is_not_taken_for_a_site(run, tmp_path, command):
    (tmp_path / "my threads.txt").write_text("4chan/po/1")
    result = run(*command.split(), "my threads.txt")
    assert result.exit_code == 2 and "give -i 'my threads.txt'" in result.stderr


def test_an_archive_that_is_elsewhere_can_be_named(run):
    assert "name yours with `chanvault --archive PATH`" in run("--archive", "nowhere", "status").stderr


@pytest.mark.parametrize(("output", "says"), [("pictures", True), ("posts.jsonl.gz", False), ("posts.csv", False)])
def test_a_format_that_nothing_asked_for_is_named(run, output, says):
    assert ("The format is jsonl" in run("export", "--output", output).stderr) == says


def test_a_folder_of_pictures_alone_is_pointed_to_the_media_option(run, tmp_path):
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/cat.png").write_bytes(b"")
    assert "name the pictures' folder with --media" in run("import", "saved").stderr


def test_blocking_a_hash_in_advance_claims_no_erasure(run):
    said = run("remove", "0" * 32, "--yes").stderr
    assert said == "The archive holds no such file, so all there is to do is to block 1 hash.\nBlocked.\n"


def test_a_folder_after_the_path_of_an_import_is_pointed_to_the_media_option(run, tmp_path):
    (tmp_path / "boards").mkdir()
    result = run("import", "-", "boards")
    assert result.exit_code == 2 and "if boards holds the files, name it with --media" in result.stderr


def test_an_empty_dump_is_remarked_on(run, tmp_path):
    (tmp_path / "g.csv").write_text("")
    result = run("import", "g.csv")
    assert result.exit_code == 0 and "No post was read from g.csv" in result.stderr


def test_a_missing_extra_comes_with_the_command_that_installs_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "publish.exports.parquet", raising=False)
    assert "pipx install --force '.[parquet]'" in run("export", "--format", "parquet", "--output", "posts").stderr
