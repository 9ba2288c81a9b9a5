"""What a reader asks of the search page: the words in the box, the fields of the form, and the place in the results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from storage.search import QueryError, quote_filter, with_filters

# Each field is named after its filter.
TEXT_FIELDS = {
    "subject": "Subject", "name": "Name", "trip": "Tripcode", "id": "Poster id", "country": "Country code",
    "capcode": "Capcode", "filename": "File name", "hash": "File hash", "thread": "Thread", "label": "Label",
}  # fmt: skip
# Each choice has its label and its options: the filter as it is typed, and what to call it.
CHOICES = {
    "position": ("Position", {"is:op": "Opening posts", "-is:op": "Replies"}),
    "files": ("Files", {"has:file": "With a file", "-has:file": "Without a file"}),
    "deleted": ("Deleted posts", {"is:deleted": "Only those", "-is:deleted": "Leave out"}),
    "ghost": ("Ghost posts", {"is:ghost": "Only those", "-is:ghost": "Leave out"}),
}
_FILTER_FIELDS = (*TEXT_FIELDS, *CHOICES, "since", "through")


@dataclass(frozen=True)
class SearchForm:
    words: str = ""
    boards: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)
    oldest_first: bool = False
    before: str | None = None  # the cursor after which the page starts

    @classmethod
    def read(cls, parameters: Iterable[tuple[str, str]]) -> SearchForm:
        given = [(name, value.strip()) for name, value in parameters if value.strip()]
        last = dict(given)
        return cls(
            last.get("q", ""),
            tuple(dict.fromkeys(value for name, value in given if name == "board")),
            {name: last[name] for name in _FILTER_FIELDS if name in last},
            last.get("order") == "oldest",
            last.get("before"),
        )

    @property
    def has_filters(self) -> bool:
        return bool(self.boards or self.fields)

    def parameters(self, before: str | None) -> list[tuple[str, str]]:
        """Return the parameters of another page of the same search."""
        pairs = [("q", self.words), *(("board", board) for board in self.boards), *self.fields.items()]
        pairs += [("order", "oldest" if self.oldest_first else ""), ("before", before or "")]
        return [(name, value) for name, value in pairs if value]

    def query_text(self) -> str:
        """Return the whole form as one query. Raises QueryError for a field that can't be read."""
        return with_filters(self.words, self._filters())

    def _filters(self) -> Iterator[str]:
        yield from (quote_filter("board", board) for board in self.boards)
        for name, value in self.fields.items():
            if name == "through":
                yield f"until:{_day_after(value)}"
            elif name not in CHOICES:
                yield quote_filter(name, value)
            elif value in CHOICES[name][1]:
                yield value
            else:
                raise QueryError(f"The choices for {name} are {' and '.join(CHOICES[name][1])}.")


def _day_after(day: str) -> date:
    try:
        return date.fromisoformat(day) + timedelta(days=1)
    except (ValueError, OverflowError):
        raise QueryError(f"{day!r} is not a day to end on: write one such as 2026-01-31.") from None
