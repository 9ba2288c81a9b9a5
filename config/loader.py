"""From a config file, or none, to validated settings."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chancore import Registry
from chancore.hosts import domain_of
from chancore.suppliers import check_flag, check_text
from config import values
from config.document import Checks, Document, Key
from config.model import BoardTarget, Config, ConfigError, Mirror, ObjectStore, Target, Watch
from config.suppliers import read_registry
from config.targets import parse_target
from config.units import parse_duration, parse_size

DEFAULT_FILE = Path("chanvault.toml")
DEFAULT_ARCHIVE = Path("archive")


def _as_it_is(value: object) -> object:
    return value


SECTIONS: Checks = dict.fromkeys(("archive", "suppliers", "watch", "mirror"), _as_it_is)
ARCHIVE: Checks = {
    "path": values.path,
    "domain": values.domain,
    "founded": values.day,
    "moved_to": values.domain,
    "offer": values.texts,
    "contact": values.contact,
    "min_free_space": parse_size,
    "max_file_size": parse_size,
    "s3": _as_it_is,
}
S3: Checks = {
    "bucket": values.text,
    "prefix": lambda value: check_text(value).strip("/"),
    "endpoint": values.url,
    "region": values.text,
}
WATCH: Checks = {
    "boards": values.texts,
    "threads": values.texts,
    "media": values.media,
    "every": parse_duration,
    "cron": values.cron,
    "timezone": values.timezone,
    "include": values.patterns,
    "exclude": values.patterns,
    "backfill": check_flag,
    "failover": check_flag,
    "label": values.label,
}
MIRROR: Checks = {"url": values.peer_url, "domain": values.domain, "every": parse_duration, "media": values.media}
_HOMES = dict.fromkeys(ARCHIVE, "[archive]") | dict.fromkeys(WATCH, "[[watch]]")


def load(file: Path | None = None, archive: Path | None = None) -> Config:
    """The settings in `file`, else in ./chanvault.toml, else the defaults. `archive` overrides the folder."""
    folder = expanded(archive).absolute() if archive else None
    if file is None and not DEFAULT_FILE.exists():
        return Config(folder or DEFAULT_ARCHIVE.absolute(), Registry.builtin())

    document = Document(expanded(file or DEFAULT_FILE))
    sections = document.table((), document.data, SECTIONS, _HOMES)
    registry = read_registry(document, sections.get("suppliers", {}))
    settings = _archive(document, sections.get("archive", {}), registry)
    watches = [_watch(document, key, table, registry) for key, table in _tables(document, "watch")]
    mirrors = [_mirror(document, key, table) for key, table in _tables(document, "mirror")]
    document.raise_faults()

    file = document.file.absolute()
    path = file.parent / settings.pop("path", DEFAULT_ARCHIVE)
    return Config(
        folder or path, registry, file, watches=tuple(watches), mirrors=tuple(filter(None, mirrors)), **settings
    )


def expanded(path: Path) -> Path:
    try:
        return values.path(str(path))
    except ValueError as error:
        raise ConfigError(str(error)) from None


def _tables(document: Document, name: str) -> Iterator[tuple[Key, dict[str, Any]]]:
    """The tables of an array such as [[watch]]. A single [watch] is as good."""
    found = document.data.get(name, [])
    if isinstance(found, dict):
        yield (name,), found
    elif isinstance(found, list) and all(isinstance(table, dict) for table in found):
        yield from (((name, index), table) for index, table in enumerate(found))
    else:
        document.fault((name,), f"expected settings under a [[{name}]] header, not {found!r}")


def _targets(document: Document, key: Key, texts: list[str], registry: Registry, to_fetch: bool) -> Iterator[Target]:
    for text in texts:
        try:
            yield parse_target(text, registry, to_fetch=to_fetch)
        except ConfigError as error:
            document.fault(key, str(error))


def _archive(document: Document, table: Any, registry: Registry) -> dict[str, Any]:
    key = ("archive",)
    settings = document.table(key, table, ARCHIVE, _HOMES)
    for name, partner, example in (
        ("domain", "founded", "the day this archive began, as YYYY-MM-DD"),
        ("founded", "domain", "a domain that you own"),
        ("moved_to", "domain", "the old domain, which the tags keep"),
    ):
        if name in settings and partner not in table:
            document.fault((*key, name), f"also set {partner}: {example}")
    if settings.get("max_file_size") == 0:
        document.fault((*key, "max_file_size"), 'must be above 0; to fetch no files, set media = "none" in a watch')

    offer = tuple(dict.fromkeys(_targets(document, (*key, "offer"), settings.get("offer", []), registry, False)))
    for target in offer:
        if not isinstance(target, BoardTarget):
            document.fault((*key, "offer"), f'{target} is a thread: only boards can be offered, as in "4chan/g"')
    return settings | {"offer": offer, "s3": _object_store(document, settings["s3"]) if "s3" in settings else None}


def _object_store(document: Document, table: object) -> ObjectStore | None:
    key = ("archive", "s3")
    settings = document.table(key, table, S3, _HOMES)
    if isinstance(table, dict) and "bucket" not in table:
        document.fault(key, 'name the bucket, as in bucket = "chanvault-media"')
    return ObjectStore(**settings) if "bucket" in settings else None


def _watch(document: Document, key: Key, table: dict[str, Any], registry: Registry) -> Watch:
    settings = document.table(key, table, WATCH, _HOMES)
    if not (table.get("boards") or table.get("threads")):
        document.fault(key, 'nothing to watch: add boards = ["4chan/g"], or threads')
    if "every" in table and "cron" in table:
        document.fault((*key, "cron"), "a watch has one schedule: keep either every or cron")
    targets = [
        target
        for name in ("boards", "threads")
        for target in _targets(document, (*key, name), settings.pop(name, []), registry, True)
    ]
    return Watch(tuple(dict.fromkeys(targets)), **settings)


def _mirror(document: Document, key: Key, table: dict[str, Any]) -> Mirror | None:
    settings = document.table(key, table, MIRROR, _HOMES)
    if "url" not in table:
        document.fault(key, 'name the peer, as in url = "https://other.example"')
    if "url" not in settings:
        return None
    settings.setdefault("domain", domain_of(settings["url"]))
    return Mirror(**settings)
