"""What an export says of how it was made."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any

from chancore import ThreadRecord
from publish.exports.post_rows import to_datetime
from storage.read import LeftOut, Selected
from storage.search import names_a_poster

WITHHELD_QUERY = "(left out, since it names a poster)"


class Provenance:
    def __init__(self, selected: Selected, pseudonymised: bool) -> None:
        self.selection, self.pseudonymised = selected.selection, pseudonymised
        self._selected, self._created = selected, datetime.now(UTC)
        self._suppliers: dict[str, dict[str, Any]] = {}

    @property
    def marks(self) -> tuple[str, ...]:
        """The columns that only some exports have."""
        return ("matched",) * self.selection.whole_threads + ("hidden",) * self.selection.include_hidden

    def noting_suppliers(self, records: Iterable[ThreadRecord]) -> Iterator[ThreadRecord]:
        for record in records:
            for id in {*record["suppliers"], *(id for post in record["posts"] for id in post["suppliers"])}:
                entry = record["registry"].get(id, {})
                self._suppliers[id] = {"id": id} | {
                    key: entry[key] for key in ("name", "engine", "url") if key in entry
                }
            yield record

    @cached_property
    def _left_out(self) -> LeftOut:
        return self._selected.left_out()

    def as_json(self) -> dict[str, Any]:
        """It names the suppliers of the records that have been read so far."""
        selection, query = self.selection, self.selection.query
        return {
            "version": version("chanvault"),
            "created": _timestamp(self._created),
            "query": query and (WITHHELD_QUERY if self.pseudonymised and names_a_poster(query) else query.text),
            "targets": list(map(str, selection.targets)),
            "threads_started_since": _timestamp(to_datetime(selection.since)),
            "threads_started_until": _timestamp(to_datetime(selection.until)),
            "states": list(selection.states),
            "labels": list(selection.labels),
            "sample": None if selection.sample is None else {"posts": selection.sample, "seed": selection.seed},
            "whole_threads": selection.whole_threads,
            "include_hidden": selection.include_hidden,
            "pseudonymised": self.pseudonymised,
            "suppliers": [self._suppliers[id] for id in sorted(self._suppliers)],
            "posts_left_out": self._left_out._asdict(),
        }


def _timestamp(time: datetime | None) -> str | None:
    return None if time is None else f"{time:%Y-%m-%dT%H:%M:%SZ}"
