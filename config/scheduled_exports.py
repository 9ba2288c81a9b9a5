"""The [[export]] table: the options of an export, and its schedule."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from config import values
from config.exports import ExportOptions
from config.table import Fault

UPDATED_IN_PLACE = ("files", "html")
_DATE = re.compile(r"\{date(?::([^}]+))?\}")


@dataclass(frozen=True, kw_only=True)
class Export(ExportOptions):
    output: values.LocalPath = Path()
    every: values.Duration | None = None
    cron: values.Cron | None = None
    timezone: values.TimeZone = "UTC"

    def __post_init__(self) -> None:
        if problem := self.misplaced_option():
            raise ValueError(problem)
        if not (self.every or self.cron):
            object.__setattr__(self, "every", 600 if self.is_updated_in_place else 86_400)

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        yield from super().faults_between_keys(table)
        if "every" in table and "cron" in table:
            yield ("cron",), "an export has one schedule: keep either every or cron"
        if "output" not in table:
            yield (), 'name its file or folder, as in output = "pictures"'
        if table.get("output") == "-":
            yield ("output",), "a scheduled export has no standard output: name a file"

    @property
    def is_updated_in_place(self) -> bool:
        return self.chosen_format in UPDATED_IN_PLACE and self.output.suffix.lower() != ".zip"

    @property
    def key(self) -> str:
        """What the archive knows it by. An export whose settings change is a new one."""
        return f"export {blake2b(repr(self).encode(errors='replace'), digest_size=8).hexdigest()}"

    def relative_to(self, folder: Path) -> Self:
        return replace(self, output=folder / self.output, key_file=self.key_file and folder / self.key_file)

    def output_at(self, time: float) -> Path:
        """The output, with `{date}` or `{date:%Y-%m}` filled in."""
        moment = datetime.fromtimestamp(time, ZoneInfo(self.timezone))
        return Path(_DATE.sub(lambda match: moment.strftime(match[1] or "%Y-%m-%d"), str(self.output)))
