"""Tells how a table's dump is written from its structure alone. What posters typed is no evidence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from crawler.importers import streams
from crawler.importers.csv_dumps import DIALECTS, Layout, Syntax, column_name, is_filler
from storage.asagi import IMAGE_COLUMNS, POST_COLUMNS, TEXT_COLUMNS, asagi_columns, fits_by_position, usual_columns

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 30
SAMPLE_ROWS = 200

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_SERVERS_TEXT = {"preview_orig", "media_hash", "media_orig", "capcode", "poster_hash", "poster_country", "media"}
_NOT_TYPED = ({*POST_COLUMNS, *IMAGE_COLUMNS} - TEXT_COLUMNS) | _SERVERS_TEXT
_RARE = ("csv-null", "csv-escaped", "postgres")  # used only where no commoner dialect with the same NULL fits as well


class _Sample(NamedTuple):
    rows: list[list[str]]  # those that fit, as written
    misfits: int


def layout_of(head: str, is_images: bool, dialect: str | None) -> Layout | None:
    """None if this is no dump of a table of posts or, with `is_images`, of `_images`."""
    if not (found := _by_header(head, is_images) or _by_position(head, is_images)):
        return None
    columns, start, delimiter, spaced = found
    syntaxes = {name: Syntax(each, delimiter, spaced) for name, each in DIALECTS.items()}
    if dialect:
        return Layout(columns, start, [syntaxes[dialect]])
    if delimiter != "\t":
        del syntaxes["batch"]
    samples = {name: _sample(head, start, syntax, columns) for name, syntax in syntaxes.items()}
    names = _fitting(samples, asagi_columns(columns), has_header=bool(head[:start].strip()))
    return Layout(columns, start, [syntaxes[name] for name in names])


def _by_header(head: str, is_images: bool) -> tuple[Sequence[str], int, str, bool] | None:
    essential = {"media_hash"} if is_images else {"num", "thread_num", "timestamp"}
    for line in islice(_LINE.finditer(head), MAX_TITLE_LINES):
        for delimiter in DELIMITERS:
            columns = [column_name(cell) for cell in line[1].split(delimiter)]
            if set(asagi_columns(columns)) >= essential:
                return columns, line.end(), delimiter, line[1].count(f"{delimiter} ") == len(columns) - 1
        if re.match(r'"?[0-9]+"?[,;\t|]"?[0-9]+"?[,;\t|]', line[1]):
            break  # a row, whose comment may go on with any words
    return None


def _by_position(head: str, is_images: bool) -> tuple[Sequence[str], int, str, bool] | None:
    for delimiter in DELIMITERS:
        for syntax in (Syntax(DIALECTS[name], delimiter) for name in ("csv", "outfile", "outfile-quoted")):
            at = 0
            for _ in range(MAX_TITLE_LINES):
                cells, at = syntax.split(head, at)
                for columns in usual_columns(is_images):
                    if fits_by_position(columns, [cell.strip('"') for cell in cells]):
                        return columns, 0, delimiter, False
    return None


def _sample(head: str, at: int, syntax: Syntax, columns: Sequence[str]) -> _Sample:
    rows: list[list[str]] = []
    misfits = 0
    while at < len(head) and len(rows) + misfits < SAMPLE_ROWS:
        if len(head) >= streams.HEAD and at > len(head) // 2:
            break  # the head may end in the middle of a row
        cells, at = syntax.split(head, at)
        if is_filler(cells, columns):
            continue
        if syntax.fault(cells, len(columns)):
            misfits += 1
        else:
            rows.append(cells)
    return _Sample(rows, misfits)


def _fitting(samples: dict[str, _Sample], columns: Sequence[str], has_header: bool) -> list[str]:
    """The dialects that write NULL and quote as the columns do that no poster can type in."""
    rows = min(samples.values(), key=lambda sample: sample.misfits).rows
    cells = {(name, cell) for row in rows for name, cell in zip(columns, row, strict=False)}
    written = {cell for name, cell in cells if name in _NOT_TYPED}
    null = next((word for word in ("\\N", "NULL", "") if word in written), None)
    if null is None and any(name in TEXT_COLUMNS and cell == "" for name, cell in cells):
        null = ""  # nobody can type an empty value

    names = [name for name in samples if null in (None, DIALECTS[name].null)]
    if any(cell.startswith('"') for cell in written):
        names = [name for name in names if DIALECTS[name].quoted]
    elif any(name in _SERVERS_TEXT and cell != null for name, cell in cells):
        names = [name for name in names if name != "outfile-quoted"]  # which quotes all text
    if null is None:
        may_be_outfile = not has_header or any(cell == "\\N" for _, cell in cells)  # which writes no header itself
        unlikely = ("csv-escaped", "postgres", *(() if may_be_outfile else ("outfile", "outfile-quoted")))
        names = [name for name in names if name not in unlikely]

    fewest = min(samples[name].misfits for name in names)
    names = [name for name in names if samples[name].misfits == fewest]
    return names if null is None else [name for name in names if name not in _RARE] or names[:1]
