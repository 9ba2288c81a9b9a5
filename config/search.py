"""The [search] table: an OpenSearch cluster for an archive that has outgrown SQLite's index."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainValidator

from config import values
from config.table import Table


def _nodes(value: object) -> tuple[str, ...]:
    if any("@" in node for node in values.texts(value)):  # the message must not repeat a password
        raise ValueError("give the login in CHANVAULT_OPENSEARCH_USER and CHANVAULT_OPENSEARCH_PASSWORD, not in a URL")
    return tuple(dict.fromkeys(map(values.url, values.texts(value))))


def _index_prefix(value: object) -> str:
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,99}", prefix := values.text(value)):
        raise ValueError(f'{prefix!r} may hold only small letters, digits, "-" and "_", as in "chanvault"')
    return prefix


def _whole_number_from(least: int) -> Callable[[object], int]:
    def check(value: object) -> int:
        if type(value) is not int or not least <= value <= 1024:
            raise ValueError(f"give a whole number from {least} to 1024")
        return value

    return check


@dataclass(frozen=True)
class SearchSettings(Table):
    opensearch: Annotated[tuple[str, ...], PlainValidator(_nodes)] = ()  # the URLs of its nodes
    index_prefix: Annotated[str, PlainValidator(_index_prefix)] = "chanvault"
    shards: Annotated[int, PlainValidator(_whole_number_from(1))] = 1
    replicas: Annotated[int, PlainValidator(_whole_number_from(0))] = 0
    ca_file: values.LocalPath | None = None  # the certificates to trust, in place of the public ones
