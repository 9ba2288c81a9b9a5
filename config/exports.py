"""The options of an export. Each is a flag of `chanvault export` and a key of [[export]], under the same name."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, PlainValidator

from chancore import State
from chancore.values import parse_time
from config import values
from config.name_template import parse_template
from config.table import Table

STREAMS = ("jsonl", "csv", "mbox")
FOLDERS = ("html", "parquet", "asagi", "files")

_Format = Annotated[str, PlainValidator(lambda value: values.choice(value, STREAMS + FOLDERS))]
_Time = Annotated[int, PlainValidator(lambda value: parse_time(str(value)))]
_State = Annotated[State, PlainValidator(lambda value: values.choice(value, get_args(State)))]


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Table):
    """Which threads to take. The fields are the keyword arguments of `chanvault.operations.selection.select`."""

    targets: Annotated[tuple[values.Text, ...], BeforeValidator(values.texts)] = ()
    since: _Time | None = None
    until: _Time | None = None
    states: Annotated[tuple[_State, ...], BeforeValidator(values.texts)] = field(
        default=(), metadata={"alias": "state"}
    )
    labels: Annotated[tuple[values.Text, ...], BeforeValidator(values.texts)] = field(
        default=(), metadata={"alias": "label"}
    )

    def selection_arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(SelectionOptions)}


@dataclass(frozen=True, kw_only=True)
class ExportOptions(SelectionOptions):
    format: _Format | None = None  # None: by the output's name
    output: values.LocalPath | None = None  # None: standard output
    name: Annotated[str, PlainValidator(lambda value: parse_template(values.text(value)))] | None = None
    link: values.Flag = False
    full: values.Flag = False

    @property
    def chosen_format(self) -> str:
        return self.format or ("files" if self.name or self.link else _implied_format(self.output))

    def misplaced_option(self) -> str | None:
        """Say which option the format has no use for, if any."""
        for option, format in (("name", "files"), ("link", "files"), ("full", "html")):
            if getattr(self, option) and self.chosen_format != format:
                return f"{option} is an option of the format {format}, not of {self.chosen_format}"
        return None


def _implied_format(output: Path | None) -> str:
    suffixes = [suffix[1:].lower() for suffix in output.suffixes[-2:]] if output else []
    named = next((suffix for suffix in reversed(suffixes) if suffix in (*STREAMS, "parquet")), None)
    return named or ("html" if suffixes[-1:] == ["zip"] else "jsonl")
