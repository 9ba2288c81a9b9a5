"""From a config file, or none, to validated settings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from chancore.names import Target
from config import values
from config.document import Document
from config.errors import ConfigError
from config.model import ArchiveSettings, Config, ConfigFile, Sections, Watch
from config.suppliers import read_registry
from config.targets import UrlNeedsPlugin, parse_target

DEFAULT_FILE = Path("chanvault.toml")

# Where the keys belong that people put under the wrong header, or under none.
_HEADERS = dict.fromkeys(ArchiveSettings.setting_names(), "[archive]") | dict.fromkeys(
    Watch.setting_names(), "[[watch]]"
)


def load(file: Path | None = None, archive: Path | None = None) -> Config:
    """The settings in `file`, else in ./chanvault.toml, else the defaults. `archive` overrides the folder."""
    config = _read(expanded(file or DEFAULT_FILE)) if file or DEFAULT_FILE.exists() else Config()
    return replace(config, path=(expanded(archive) if archive else config.path).absolute())


def expanded(path: Path) -> Path:
    """The path with `~` replaced by the home folder."""
    try:
        return values.path(str(path))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def watch_lines(config: Config) -> Iterator[tuple[int, Target]]:
    """Each target of the config's watches, with its line in the file."""
    if not config.file:
        return
    document = Document(config.file)
    tables = document.data.get("watch", [])
    for index, table in enumerate(tables if isinstance(tables, list) else [tables]):
        for key in ("boards", "threads"):
            for text in values.texts(table.get(key, [])):
                with suppress(UrlNeedsPlugin):
                    yield document.line_of_item(("watch", index, key), text), parse_target(text, config.registry)


@cache
def _adapter() -> TypeAdapter[ConfigFile]:
    return TypeAdapter(ConfigFile)


def _read(file: Path) -> Config:
    document = Document(file)
    registry = read_registry(document, document.data.get("suppliers", {}))
    try:
        checked = _adapter().validate_python(document.data, context=registry)
    except ValidationError as error:
        for found in error.errors():
            header = _HEADERS.get(str(found["loc"][-1])) if found["type"] == "unknown_key" else None
            document.add_fault(found["loc"], f"this key belongs under {header}" if header else found["msg"])
    document.raise_faults()

    sections = {field.name: getattr(checked, field.name) for field in fields(Sections)}
    sections["exports"] = tuple(each.relative_to(file.absolute().parent) for each in checked.exports)
    if checked.search.ca_file:
        sections["search"] = replace(checked.search, ca_file=(file.parent / checked.search.ca_file).absolute())
    archive = replace(checked.archive, path=file.parent / checked.archive.path)
    return Config(**vars(archive), **sections, registry=registry, file=file.absolute())
