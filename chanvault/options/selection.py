"""The options that narrow an import or an export."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from chanvault.context import BAD_USAGE, Failure

if TYPE_CHECKING:
    from chancore import Registry
    from storage.read.selection import Selection

# chancore.State, spelt out to keep `--help` quick
STATES = ("live", "archived", "pruned", "deleted", "gone", "merged", "removed")

Command = TypeVar("Command", bound=Callable[..., None])


class Moment(click.ParamType[int]):
    """A time in UTC, unless it names another zone. A month or a year stands for its first second."""

    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip()
        if re.fullmatch(r"[0-9]{9,11}", text):
            return int(text)
        if re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", text):
            text = f"{text}-01-01"[:10]
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            self.fail(f"{value!r} is no date: write 2026-01-31, 2026-01, 2026-01-31T18:30 or Unix seconds", param, ctx)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


_OPTIONS = (
    click.option("--since", type=Moment(), help="Only threads started at or after this time (UTC)."),
    click.option("--until", type=Moment(), help="Only threads started before this time."),
    click.option(
        "--state", "states", multiple=True, type=click.Choice(STATES, case_sensitive=False),
        help="Only threads in this state; may be repeated.",
    ),
    click.option("--label", "labels", multiple=True, help="Only threads with this label; may be repeated."),
)  # fmt: skip


def narrowing_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def selection_of(registry: Registry, targets: Sequence[str], **narrowing: Any) -> Selection:
    from config import parse_target
    from storage.read.selection import Selection

    selection = Selection(tuple(parse_target(target, registry, to_fetch=False) for target in targets), **narrowing)
    if selection.since is not None and selection.until is not None and selection.since >= selection.until:
        raise Failure("--until must be later than --since: it is the first moment that is left out", BAD_USAGE)
    return selection
