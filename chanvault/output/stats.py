"""Counts by board and period, as a table with a chart, as CSV or as JSON."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from itertools import groupby
from typing import TextIO

import orjson

from chancore.printable import printable, spreadsheet_text
from storage.stats import PeriodCount

BAR_WIDTH = 20


def write_json(rows: Iterable[PeriodCount], output: TextIO) -> None:
    output.writelines(orjson.dumps(row._asdict(), option=orjson.OPT_APPEND_NEWLINE).decode() for row in rows)


def write_csv(rows: Iterable[PeriodCount], output: TextIO) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(PeriodCount._fields)
    writer.writerows((spreadsheet_text(row.board), *row[1:]) for row in rows)


def write_table(rows: Iterable[PeriodCount], output: TextIO) -> None:
    """Each board has its own heading, and its bars are scaled to its own busiest period."""
    block = "█" if "utf" in (output.encoding or "").lower() else "#"
    for index, (board, group) in enumerate(groupby(rows, lambda row: row.board)):
        periods = list(group)
        peak, width = max(row.posts for row in periods), len(periods[0].period)
        output.write(f"{chr(10) if index else ''}{printable(board)}\n")
        output.write(
            f"{'period':<{width}} {'posts':>10} {'all posts':>10} {'threads':>8} {'coverage':>9} {'watched':>8}\n"
        )
        for row in periods:
            counts = f"{row.posts:>10,} {row.all_posts:>10,} {row.threads:>8,}"
            bar = block * -(-BAR_WIDTH * row.posts // peak)
            line = f"{row.period} {counts} {_percent(row.coverage):>9} {_percent(row.watched):>8}  {bar}"
            output.write(f"{line.rstrip()}\n")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
