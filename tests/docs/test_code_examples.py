import doctest
import json
import sqlite3
from contextlib import closing

import duckdb
from click.testing import CliRunner

from chanvault.cli import main
from config import load
from tests.docs.manual import blocks, each_block


def test_no_example_is_in_a_language_that_goes_unchecked():
    checked, pictures = {"", "sh", "console", "toml", "sql", "python", "pycon", "json"}, {"text", "mermaid"}
    for_other_programs = {"yaml", "nginx"}
    assert {block.language for block in blocks()} - checked - pictures - for_other_programs == set()


@each_block("toml")
def test_settings_load(block, tmp_path):
    if "[project]" in block.text:  # a plug-in's pyproject.toml, which tests/chanvault/test_plugins.py installs
        return
    (tmp_path / "chanvault.toml").write_text(block.text, encoding="utf-8")
    load(tmp_path / "chanvault.toml")


@each_block("json")
def test_json_is_well_formed(block):
    json.loads(block.text)


@each_block("sql")
def test_queries_find_rows(block, folder):
    if "read_parquet" in block.text:
        CliRunner().invoke(main, ["export", "--format", "parquet", "--output", "posts"], catch_exceptions=False)
        database = duckdb.connect()
    else:
        database = sqlite3.connect("archive/archive.db")
    with closing(database):
        assert database.execute(block.text).fetchall()


@each_block("pycon")
def test_python_sessions(block):
    session = doctest.DocTestParser().get_doctest(block.text, {}, block.place, None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted
    assert not failed


@each_block("python")
def test_python_runs(block):
    exec(block.text, {"__name__": "example"})
