"""The options of an export. Each is a flag of `chanvault export` and a key of [[export]], under the same name."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, PlainValidator

from chancore import State
from chancore.values import parse_time
from config import values
from config.name_template import parse_template
from config.table import Table

STREAMS = ("jsonl", "csv", "mbox")
FOLDERS = ("html", "parquet", "asagi", "files", "dataset")
WITH_ROWS = ("jsonl", "csv", "mbox", "parquet", "dataset")  # they hold no media, and can mark a post

_Format = Annotated[str, PlainValidator(lambda value: values.choice(value, STREAMS + FOLDERS))]
_Time = Annotated[int, PlainValidator(lambda value: parse_time(str(value)))]
_State = Annotated[State, PlainValidator(lambda value: values.choice(value, get_args(State)))]


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Table):
    """What to take. The fields are the keyword arguments of `chanvault.operations.selection.select`."""

    targets: Annotated[tuple[values.Text, ...], BeforeValidator(values.texts)] = ()
    since: _Time | None = None
    until: _Time | None = None
    states: Annotated[tuple[_State, ...], BeforeValidator(values.texts)] = field(
        default=(), metadata={"alias": "state"}
    )
    labels: Annotated[tuple[values.Text, ...], BeforeValidator(values.texts)] = field(
        default=(), metadata={"alias": "label"}
    )
    query: values.Text | None = None
    sample: Annotated[int, Field(strict=True, gt=0)] | None = None
    seed: Annotated[int, Field(strict=True)] | None = None
    whole_threads: values.Flag = False
    include_hidden: values.Flag = False

    def selection_arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(SelectionOptions)}


@dataclass(frozen=True, kw_only=True)
class ExportOptions(SelectionOptions):
    format: _Format | None = None  # None: by the output's name
    output: values.LocalPath | None = None  # None: standard output
    name: Annotated[str, PlainValidator(lambda value: parse_template(values.text(value)))] | None = None
    link: values.Flag = False
    full: values.Flag = False
    pseudonymise: values.Flag = False
    key_file: values.LocalPath | None = None

    @property
    def chosen_format(self) -> str:
        return self.format or ("files" if self.name or self.link else _implied_format(self.output))

    def misplaced_option(self) -> str | None:
        """Say which option the format has no use for, if any. The text begins with that option's name."""
        if not self.format and self.chosen_format == "jsonl":
            if re.search(r"(?i)\.html?(\.\w+)?$", str(self.output)):
                return "output can't be one .html file: for a site, choose the format html, and a folder or a .zip"
            if re.search(r"(?i)\.(xlsx?|ods)$", str(self.output)):
                return "output can't be a workbook: end its name in .csv, which any spreadsheet opens"
        for option, format in (("name", "files"), ("link", "files"), ("full", "html")):
            if getattr(self, option) and self.chosen_format != format:
                return f"{option} is an option of the format {format}, not of {self.chosen_format}"
        if self.key_file and not self.pseudonymise:
            return "key-file is for --pseudonymise"
        for option in ("pseudonymise", "include_hidden"):
            if getattr(self, option) and self.chosen_format not in WITH_ROWS:
                return (
                    f"{option.replace('_', '-')} can't be honoured by {self.chosen_format}: use {', '.join(WITH_ROWS)}"
                )
        if self.chosen_format in ("html", "files") and (self.query or self.sample) and not self.whole_threads:
            return f"whole-threads is needed with a query or a sample, since {self.chosen_format} holds whole threads"
        return None


def _implied_format(output: Path | None) -> str:
    suffixes = [suffix[1:].lower() for suffix in output.suffixes[-2:]] if output else []
    named = next((suffix for suffix in reversed(suffixes) if suffix in (*STREAMS, "parquet")), None)
    return named or ("html" if suffixes[-1:] == ["zip"] else "jsonl")
