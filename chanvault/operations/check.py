"""Checking sites, known or not, as the user names them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from chancore import Registry
from chancore.hosts import split_url
from chancore.printable import printable
from config import Config, ConfigError, Target, UnregisteredSite, parse_target
from crawler.check import Recorder, Report, check_targets


def check(config: Config, texts: Sequence[str], save: Path | None, on_report: Callable[[Report], None]) -> list[Report]:
    targets = [read_target(text, config.registry) for text in texts]
    reports: list[Report] = []

    def keep(report: Report) -> None:
        reports.append(report)
        if save:
            lines = [f"chanvault {version('chanvault')}", *map(printable, report.lines()), report.entry or ""]
            with (save / "report.txt").open("a", encoding="utf-8") as file:
                file.write("\n".join(lines) + "\n")
        on_report(report)

    check_targets(config, targets, Recorder(save) if save else None, keep)
    return reports


def read_target(text: str, registry: Registry) -> Target | str:
    """A target, or the URL of a site that is not known. A known site's id or front page means the whole site."""
    try:
        return parse_target(f"{site}/*" if (site := _whole_site(text.strip(), registry)) else text, registry)
    except UnregisteredSite as unknown:
        return unknown.url


def _whole_site(text: str, registry: Registry) -> str | None:
    if text in registry:
        return text
    with suppress(ValueError, ConfigError):
        supplier = registry.supplier_for(text)
        if split_url(text).path.removesuffix("/index.html").rstrip("/") == split_url(supplier.url).path:
            return supplier.id
    return None
