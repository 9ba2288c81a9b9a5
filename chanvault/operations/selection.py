"""Builds a selection from what a user gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chancore import State, TagURI
from chancore.names import board_named, message_named, number_of_post, parse_pasted
from chancore.partial_names import PartialName
from chanvault.errors import BadUsage, parsing_input
from chanvault.operations.names import any_name, existing_label
from config import Config
from storage.database import Archive
from storage.read import Selection
from storage.search import QueryError, parse_query


def select_offered(config: Config, targets: Sequence[str], **filters: Any) -> Selection:
    """For an import, where a name such as `>>123` is completed from the source, and not from the archive."""
    with parsing_input():
        names = {text: parse_pasted(text, config.registry, our_hosts=config.own_hosts) for text in targets}
    names = {text: number_of_post(name, text) or name for text, name in names.items()}
    whole = [text for text, name in names.items() if not isinstance(name, PartialName)]
    partial = tuple(name for name in names.values() if isinstance(name, PartialName))
    return replace(select(config, None, whole, **filters), partial_names=partial)


def select(
    config: Config,
    archive: Archive | None,
    targets: Sequence[str] = (),
    since: int | None = None,
    until: int | None = None,
    states: Sequence[State] = (),
    labels: Sequence[str] = (),
    query: str | None = None,
    whole_threads: bool = False,
    sample: int | None = None,
    seed: int | None = None,
    include_hidden: bool = False,
) -> Selection:
    if since is not None and until is not None and since >= until:
        raise BadUsage("--until must be later than --since: it is the first moment that is left out")
    if seed is not None and sample is None:
        raise BadUsage("--seed is for --sample")
    if whole_threads and query is None and sample is None:
        raise BadUsage("--whole-threads is for --query or --sample; without them, threads are whole anyway")
    names = tuple(any_name(config, archive, target) for target in targets)
    for name in names:
        if isinstance(name, TagURI) and not (board_named(name) or message_named(name)):
            raise BadUsage(f"{name} is not the tag of a board, a thread or a post; for a label, give --label")
    try:
        parsed = None if query is None else parse_query(query)
    except QueryError as error:
        raise BadUsage(str(error)) from None
    return Selection(
        names, since, until, tuple(states), tuple(existing_label(archive, label) for label in labels),
        query=parsed, sample=sample, seed=seed or 0, whole_threads=whole_threads, include_hidden=include_hidden,
    )  # fmt: skip
