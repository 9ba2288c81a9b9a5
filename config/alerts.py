"""The [[alert]] table. Its URLs may hold secrets, so no message ever repeats one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import PlainValidator

from config import values
from config.table import Fault, Table

_EXAMPLE = 'notify = ["ntfy://ntfy.example/topic"]'


def _urls(value: object) -> tuple[str, ...]:
    urls = value if isinstance(value, list) else [value]
    if not urls or not all(isinstance(url, str) and re.match(r"\s*(\w+://|\$\{\w+\})", url) for url in urls):
        raise ValueError(f"expected Apprise URLs in quotes, as in {_EXAMPLE}")
    return tuple(dict.fromkeys(str(url).strip() for url in urls))


@dataclass(frozen=True, kw_only=True)
class Alert(Table):
    notify: Annotated[tuple[str, ...], PlainValidator(_urls)] = field(
        repr=False, metadata={"description": f"say where to send it, as in {_EXAMPLE}"}
    )
    query: values.Text | None = None
    health: values.Flag = False
    follow: values.Flag = False  # keep each matching thread with its full files
    name: values.Text = ""  # the title of its messages, and what the archive knows it by
    every: values.Duration = 10  # the least time between two messages

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.query or "health")

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        if not (table.get("query") or table.get("health")):
            yield (), "nothing to be alerted to: add a query, or health = true"
        if table.get("follow") and not table.get("query"):
            yield ("follow",), "only an alert with a query finds threads to follow"
