"""An empty archive as a copy, which costs a fraction of running the schema."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from chancore import Registry
from config import Config
from storage.database import DATABASE, Archive


@cache
def blank_database():
    with TemporaryDirectory() as folder:
        Archive.write(Config(Path(folder), Registry())).close()
        return Path(folder, DATABASE).read_bytes()


def lay_blank_archive(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / DATABASE).open("xb") as file:
        file.write(blank_database())
