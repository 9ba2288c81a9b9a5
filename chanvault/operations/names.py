"""Reads the names and labels that a user gives. A malformed one is bad usage."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from chancore.names import BoardTarget, Name, parse_name, parse_pasted
from chancore.partial_names import FileHash, PartialName
from chancore.values import parse_label
from chanvault.errors import BadUsage, Failure, parsing_input
from config import Config
from storage.database import DATABASE, Archive
from storage.federation import Labels
from storage.read import NotHeld, read_name, read_pasted


def has_archive(config: Config) -> bool:
    return (config.path / DATABASE).is_file()


def any_name(config: Config, archive: Archive | None, text: str) -> Name:
    with _reading_name():
        return read_name(archive, text) if archive else _full_name(config, text)


def _full_name(config: Config, text: str) -> Name:
    """Nothing can complete a partial name here, so `parse_name` is left to say what it lacks."""
    name = parse_pasted(text, config.registry, our_hosts=config.own_hosts)
    return parse_name(text, config.registry) if isinstance(name, PartialName) else name


def name_or_file(archive: Archive, text: str) -> Name | FileHash:
    """For takedowns, where a file's name or address means the file, and not a post that has it."""
    with _reading_name():
        return read_pasted(archive, text)


@contextmanager
def _reading_name() -> Iterator[None]:
    with parsing_input():
        try:
            yield
        except NotHeld as error:
            raise Failure(str(error)) from None


def thread_or_post_name(config: Config, archive: Archive | None, text: str) -> Name:
    if isinstance(name := any_name(config, archive, text), BoardTarget):
        raise BadUsage(f"{name} is a board: name a thread or a post, as in chan:4chan/g/123#456")
    return name


def existing_label(archive: Archive | None, text: str) -> str:
    """A label that is held is taken as it is spelt, since version 1.0 imported labels without checking them."""
    if archive and text in Labels(archive).counts():
        return text
    with parsing_input():
        return parse_label(text)
