"""The manual's lists of commands, settings, suppliers, losses and tables must agree with the code."""

import re
import sqlite3
from contextlib import closing

import pytest

from chancore import ENGINES, Registry
from config import load
from storage.database import DATABASE
from storage.losses import Cause
from tests.docs import commands_page
from tests.docs.manual import ROOT
from tests.release.surface import setting_tables
from tests.support.blank import lay_blank_archive

# The least that each table of the config needs, by its heading in the manual.
SMALLEST_TABLES = {
    "[archive]": "",
    "[archive.s3]": 'bucket = "media"',
    "[[watch]]": 'boards = ["4chan/g"]',
    "[[export]]": 'output = "all.jsonl"',
    "[[alert]]": 'query = "tea"\nnotify = ["json://127.0.0.1:1"]',
    "[suppliers.ID]": 'engine = "vichan"\nurl = "https://tea.example"',
    "[[mirror]]": 'url = "https://peer.example"',
    "[search]": "",
    "[serve]": "",
}


def rows(page, heading):
    """The cells of each table row under this heading, up to the next heading of its level."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line[2:-2].split(" | ") for line in section.replace("| |", "|  |").splitlines() if line.startswith("| `")]


def names_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def test_the_commands_page_is_current():
    written = commands_page.PAGE.read_text(encoding="utf-8")
    assert written == commands_page.current_text(), "run `python -m tests.docs.commands_page`"


def test_every_table_of_the_config_has_its_keys_listed():
    listed = {
        header.strip("[]"): {key for row in rows("reference/settings.md", f"`{header}`") for key in names_in(row[0])}
        for header in SMALLEST_TABLES
    }
    listed["archive"].add("s3")  # it has a section of its own
    assert listed == {name: set(keys) for name, keys in setting_tables().items()}


@pytest.mark.parametrize("header", SMALLEST_TABLES)
def test_writing_a_stated_default_changes_nothing(header, tmp_path):
    def settings_with(line):
        (tmp_path / "c.toml").write_text(f"{header}\n{SMALLEST_TABLES[header]}\n{line}", encoding="utf-8")
        config = load(tmp_path / "c.toml")
        return vars(config) | {"registry": list(config.registry)}

    for keys, default, _ in rows("reference/settings.md", f"`{header}`"):
        if re.fullmatch(r"`[^`]+`", default):
            line = f"{names_in(keys)[0]} = {default.strip('`')}"
            assert settings_with(line) == settings_with(""), line


def test_every_engine_says_how_it_was_tested():
    listed = {name for row in rows("reference/engines.md", "How each engine was tested") for name in names_in(row[0])}
    assert listed == set(ENGINES) - {"fuuka"}  # which is only linked to


def test_every_builtin_supplier_is_listed_under_its_engine():
    listed = {
        id: names_in(row[0])[0] for row in rows("reference/engines.md", "Built-in suppliers") for id in names_in(row[1])
    }
    assert listed == {supplier.id: supplier.engine for supplier in Registry.builtin() if supplier.online}


def test_every_cause_of_a_loss_is_listed_with_what_it_fails():
    listed = [
        (key, fails_scrape == "yes", fails_check == "yes")
        for keys, _, fails_scrape, fails_check in (row for row in rows("reference/monitoring.md", "Losses") if row[2:])
        for key in names_in(keys)
    ]
    assert sorted(listed) == sorted((cause.key, cause.fails_pass, cause.value.needs_operator) for cause in Cause)


def test_every_table_of_the_database_is_described(tmp_path):
    lay_blank_archive(tmp_path)
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        found = database.execute("SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual')").fetchall()
    listed = {name for row in rows("internals/schema.md", "Tables") for name in names_in(row[0])}
    assert listed == {name for (name,) in found if "sqlite_" not in name}
