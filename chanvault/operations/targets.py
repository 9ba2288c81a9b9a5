"""Reads any name as a target to fetch. A post, a tag or a file stands for its thread."""

from __future__ import annotations

import re

from chancore import ChanURI, TagURI
from chancore.names import Name, board_named, message_named, number_of_post, parse_pasted
from chancore.partial_names import Number, PartialName
from chanvault.operations.names import has_archive
from config import Config, ConfigError, Target, parse_target
from storage.database import Archive
from storage.read import NotHeld, find_name, read_name
from storage.rows import load_thread

_THREAD_PAGE = re.compile(r"/(thread|res)/")
_ON_THIS_MACHINE = re.compile(r"\W*(https?://)?(localhost|127\.0\.0\.1|\[::1\])")  # may be `serve`, or a board


def read_target(config: Config, text: str, to_fetch: bool = True) -> Target:
    """Like `parse_target`, for every spelling. The archive is opened only if the text does not say enough."""
    try:
        name = parse_pasted(text, config.registry, our_hosts=config.own_hosts)
    except ValueError:  # `parse_target` words the error, with advice on the config
        return parse_target(text, config.registry, to_fetch=to_fetch)
    # A thread's page always means that thread: after a reset, its number may once have been a reply's.
    may_be_post = number_of_post(name, text) and not _THREAD_PAGE.search(text)
    found: Target | None = board_named(name) if not isinstance(name, PartialName) else None
    may_be_new_site = isinstance(name, Number) and not name.supplier and _ON_THIS_MACHINE.match(text)
    if not found and not may_be_new_site and (may_be_post or not isinstance(name, ChanURI)):
        found = _held_thread(config, text) or _thread_named(name)
    try:
        return parse_target(str(found) if found else text, config.registry, to_fetch=to_fetch)
    except ConfigError as error:
        if found or may_be_new_site or not isinstance(name, PartialName):
            raise
        raise ConfigError(f"{name} is not in the archive, and {error}") from None


def _held_thread(config: Config, text: str) -> ChanURI | None:
    if not has_archive(config):
        return None
    with Archive.read(config) as archive:
        try:
            name = read_name(archive, text)
        except NotHeld:
            return None
        except ValueError as error:
            raise ConfigError(str(error)) from None
        if isinstance(name, ChanURI):
            return name
        found = find_name(archive, name)
        return ChanURI.parse(load_thread(archive, found.thread_id).uri) if found else None


def _thread_named(name: Name | PartialName) -> ChanURI | None:
    """A thread's tag, and its page in any chanvault, say where it began."""
    if isinstance(name, TagURI) and name.kind == "thread" and (id := message_named(name)):
        return ChanURI((id.supplier,), (id.board,), (id.number,))
    if isinstance(name, Number) and name.prefers_thread and name.supplier and name.board:
        return ChanURI((name.supplier,), (name.board,), (name.number,))
    return None
