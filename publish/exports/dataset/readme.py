"""The README of a dataset: its method, a citation, and how to open it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from config import Config
from storage.stats import PeriodCount

_TEXT = """\
# {title}

## Method

{method}

## Citation

{publisher} ({year}). {title} [Data set]. Exported on {date} with chanvault {version}.
posts.csv has the checksum {hash}.

## Files

- `posts.csv` has a row for each post.
- `quotes.csv` has a row for each quote, whether or not the quoted post is held.
- `coverage.csv` says how complete the archive is for each board and day.
- `datapackage.json` describes every column, and has checksums for `frictionless validate datapackage.json`.

**`posts.csv` is for programs. Do not open it in a spreadsheet.** It has the exact text that strangers wrote, and a
spreadsheet would run a post that starts with `=` as a formula. For spreadsheets, use `chanvault export --format csv`.

```python
import networkx, pandas

# Without these options, pandas would take a post that says "NA" for a missing value, and a board called 3 for a number.
options = dict(keep_default_na=False, na_values=[""], dtype={{"board": str, "text": str}})
posts = pandas.read_csv("posts.csv", parse_dates=["time"], **options)
replies = networkx.from_pandas_edgelist(pandas.read_csv("quotes.csv", **options), create_using=networkx.DiGraph)
```
"""


def readme(package: dict[str, Any], days: Sequence[PeriodCount], config: Config) -> str:
    facts, posts = package["chanvault"], package["resources"][0]
    return _TEXT.format(
        title=_escaped(package["title"]),
        method=" ".join([*_selection(facts, posts["rows"], days), *_completeness(facts, days)]),
        publisher=_escaped(config.domain or "[Your name]"),
        year=facts["created"][:4],
        date=facts["created"][:10],
        version=facts["version"],
        hash=posts["hash"],
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_<>\[\]&]", r"\\\g<0>", " ".join(text.split()))


def _selection(facts: dict[str, Any], posts: int, days: Sequence[PeriodCount]) -> Iterator[str]:
    dates = sorted(day.period for day in days)
    span = f", made from {dates[0]} to {dates[-1]} (UTC)" if dates else ""
    yield f"This dataset holds {posts:,} posts{span}."
    suppliers = ", ".join(supplier["id"] for supplier in facts["suppliers"])
    origin = f", whose posts came from {suppliers}" if suppliers else ""
    yield f"It was exported on {facts['created'][:10]} with chanvault {facts['version']} from an archive{origin}."
    limits = {
        "of": ", ".join(facts["targets"]),
        "started at or after": facts["threads_started_since"],
        "started before": facts["threads_started_until"],
        "in the state": " or ".join(facts["states"]),
        "with the label": " or ".join(facts["labels"]),
    }
    if given := [f"{words} {_escaped(value)}" for words, value in limits.items() if value]:
        yield f"Only threads {' and '.join(given)} were considered."
    if facts["query"]:
        yield f"Posts were selected by the query “{_escaped(facts['query'])}”, in which dates mean a post's own time."
    if sample := facts["sample"]:
        yield f"A simple random sample of up to {sample['posts']:,} posts was drawn, with the seed {sample['seed']}."
    if facts["whole_threads"]:
        yield "The other posts of their threads were added, and have `matched` set to false."
    if facts["pseudonymised"]:
        yield (
            "Names, tripcodes, poster ids and file names were replaced with keyed hashes (HMAC-SHA-256). This does not "
            "make the data anonymous: text, post numbers and file hashes still lead back to public archives."
        )


def _completeness(facts: dict[str, Any], days: Sequence[PeriodCount]) -> Iterator[str]:
    left_out = facts["posts_left_out"]
    yield f"The archive's operator had removed {left_out['removed']:,} and hidden {left_out['hidden']:,} other posts."
    known = [day.coverage for day in days if day.coverage is not None]
    yield (
        f"Completeness was estimated from the gaps in each board's post numbers. Counting each board's days, "
        f"{known.count(1):,} of {len(days):,} had every post, {len(known) - known.count(1) - known.count(0):,} lacked "
        f"some, {known.count(0):,} lacked all, and for {len(days) - len(known):,} it cannot be known."
    )
