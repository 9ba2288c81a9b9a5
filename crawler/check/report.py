"""What a check found: a line for each thing that capture needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple


class Step(StrEnum):
    """In the order of the report."""

    TLS = "TLS"
    ROBOTS = "robots.txt"
    ENGINE = "engine"
    BOARDS = "board list"
    CATALOG = "catalog"
    THREAD = "thread"
    CONDITIONAL = "conditional request"
    THUMBNAIL = "thumbnail"
    FILE = "full file"
    CLOCK = "clock"
    FAILOVER = "fail-over"


class Verdict(Enum):
    OK = "ok"
    NOTE = "note"  # worth knowing, but it loses no post or file
    FAIL = "FAIL"  # capture would lose posts or files
    SKIP = "skip"


class Finding(NamedTuple):
    step: Step
    verdict: Verdict
    text: str

    def __str__(self) -> str:
        return f"{self.verdict.value:<5} {self.step}: {self.text}"


@dataclass
class Report:
    title: str
    found: list[Finding] = field(default_factory=list)
    entry: str | None = None  # for a site that is not in the registry: the TOML that adds it

    def add(self, step: Step, verdict: Verdict, text: str) -> None:
        self.found.append(Finding(step, verdict, text))

    def has(self, step: Step) -> bool:
        return any(finding.step is step for finding in self.found)

    @property
    def failed(self) -> bool:
        return any(finding.verdict is Verdict.FAIL for finding in self.found)

    def lines(self) -> list[str]:
        return [self.title, *(f"  {finding}" for finding in self.findings())]

    def findings(self) -> list[Finding]:
        """At least one for each step, in the order of the steps."""
        return [
            finding
            for step in Step
            for finding in [each for each in self.found if each.step is step]
            or [Finding(step, Verdict.SKIP, "not tried")]
        ]
