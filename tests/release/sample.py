"""A sample archive, and what a user can read from it."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner
from starlette.testclient import TestClient

from chanvault.cli import main
from config import load
from publish.server.app import create_app

SAMPLES = Path(__file__).with_name("samples")
HOME = "http://127.0.0.1:1"  # the site of the samples' config; nothing listens there


class Sample:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "chanvault.toml"
        self.config = load(self.file)

    @classmethod
    def copy(cls, name, folder):
        return cls(shutil.copytree(SAMPLES / name, folder))

    def with_alert(self, url):
        """Return the config with an alert, which its file lacks because the destination differs on every run."""
        file = self.file.with_name("with_alert.toml")
        alert = f'[[alert]]\nname = "lamps"\nquery = "lamp"\nfollow = true\nnotify = ["{url}"]\n'
        file.write_text(self.file.read_text(encoding="utf-8") + alert, encoding="utf-8")
        config = load(file)
        file.unlink()
        return replace(config, file=self.config.file)

    def connect(self):
        return closing(sqlite3.connect(self.config.path / "archive.db", isolation_level=None))

    def format(self):
        with self.connect() as database:
            return database.execute("PRAGMA user_version").fetchone()[0]

    def load(self, name):
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def run(self, *arguments):
        return CliRunner().invoke(main, ["--config", str(self.file), *map(str, arguments)], catch_exceptions=False)

    def lines(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in result.stdout_bytes.splitlines()]

    def records(self):
        return {record["uri"]: record for record in self.lines("export")}

    def search(self, query):
        return sorted(json.loads(line)["uri"] for line in self.run("search", "--json", query).stdout_bytes.splitlines())

    def resolve(self, name):
        """The exit status, and the URI that the name leads to."""
        result = self.run("resolve", "--json", name)
        record = json.loads(result.stdout or "{}")
        return [result.exit_code, record.get("post", record).get("uri")]

    def statuses(self, paths):
        with TestClient(create_app(self.config), follow_redirects=False) as web:
            return {path: web.get(path).status_code for path in paths}

    def site_files(self, folder):
        assert self.run("export", "--format", "html", "--output", folder).exit_code == 0
        pages = [*folder.rglob("*.html"), *folder.glob("media/*/*/*")]
        return sorted(page.relative_to(folder).as_posix() for page in pages)

    def monitoring_names(self):
        """The keys of `status --json`, and the metrics."""
        with TestClient(create_app(self.config)) as web:
            metrics = web.get("/metrics").text
        return sorted({*_keys(self.lines("status", "--json"), "status"), *re.findall(r"# TYPE (\S+)", metrics)})


def as_far_as(old, new):
    """`new`, less the fields that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def posts_of(records):
    return [post for record in records.values() for post in record["posts"]]


def _keys(value, path):
    yield path
    if isinstance(value, list):
        yield from (key for item in value for key in _keys(item, path))
    elif isinstance(value, dict):
        yield from (key for name, item in value.items() for key in _keys(item, f"{path}.{name}"))
