"""The types of settings, and the functions that check them.

Each function returns the value as the program uses it, or raises a ValueError that names the fix.
"""

from __future__ import annotations

import ipaddress
import logging
import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast, get_args
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from chancore import Registry, TagURI
from chancore.hosts import base_url, domain_of, split_url
from chancore.names import BoardTarget, Target
from chancore.suppliers import check_flag, check_text
from chancore.values import composed, parse_date, parse_label
from config.file_rules import parse_file_types
from config.hints import did_you_mean
from config.targets import UrlNeedsPlugin, parse_target
from config.units import parse_duration, parse_size

log = logging.getLogger(__name__)

T = TypeVar("T")
Media = Literal["none", "thumbs", "full"]


def text(value: object) -> str:
    if not (words := check_text(value)):
        raise ValueError("is empty: give a value, or leave the key out")
    if re.search(r"[\x00-\x1f\x7f]", words):
        raise ValueError(f"{words!r} holds a control character: put text with backslashes in single quotes")
    return words


def texts(value: object) -> list[str]:
    """A list of strings, or a single one."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError(f"expected text in quotes, or a list of such, not {value!r}")
    return items


def choice(value: object, choices: Iterable[str]) -> str:
    if (word := str(value).strip().lower()) not in choices:
        raise ValueError(f"{value!r} is not one of {', '.join(choices)}{_hint(word, choices)}")
    return word


def _hint(typed: str, names: Iterable[str]) -> str:
    hint = did_you_mean(typed, names, "")
    return hint and f": {hint}"


def number(value: object) -> object:
    """A number that was put in quotes is still that number."""
    return float(value) if isinstance(value, str) and re.fullmatch(r"[0-9]*\.?[0-9]+", value.strip()) else value


def label(value: object) -> str:
    return parse_label(check_text(value))


def path(value: object) -> Path:
    try:
        return Path(text(value)).expanduser()
    except RuntimeError:
        raise ValueError(f"no home folder is known for {value!r}: write the path in full") from None


def url(value: object) -> str:
    return base_url(text(value))


def peer_url(value: object) -> str:
    address = url(value)
    if address.startswith("http:") and not _is_loopback(domain_of(address)):
        raise ValueError(f'plain http is only for loopback: write "https{address.removeprefix("http")}"')
    return address


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def domain(value: object) -> str:
    """A domain that can stand in a tag URI. It may be pasted with its scheme."""
    try:
        parts = split_url(text(value))
        name = TagURI(domain_of(parts.geturl()), "2000", "").domain
    except ValueError:
        raise ValueError(f'{value!r} is not a domain name, such as "archive.example"') from None
    if parts.port or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError(f'a domain has no port or path: write "{name}"')
    return name


def day(value: object) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    return parse_date(check_text(value)).date()


def contact(value: object) -> str:
    if not (words := text(value)).isascii():
        raise ValueError(f"{words!r} goes into an HTTP header, so it must be ASCII")
    return words


def patterns(value: object) -> tuple[re.Pattern[str], ...]:
    return tuple(map(_pattern, texts(value)))


def _pattern(source: str) -> re.Pattern[str]:
    if not source:
        raise ValueError("an empty pattern matches every thread: remove it")
    if "\b" in source:
        raise ValueError("between double quotes, \\b is a backspace: put the pattern in single quotes")
    try:
        return re.compile(composed(source), re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise ValueError(
            f"'{source}' is not a regular expression ({error}): to match it as it is, write '{re.escape(source)}'"
        ) from None


def timezone(value: object) -> str:
    zones = {zone.lower(): zone for zone in sorted({"UTC", *available_timezones()})}
    if zone := zones.get((name := text(value)).lower().replace(" ", "_")):
        return zone
    hint = did_you_mean(name, zones.values(), 'use a name such as "Europe/Berlin"')
    raise ValueError(f"{name!r} is not a time zone: {hint}")


def cron(value: object) -> str:
    from config.cron import cron_trigger  # APScheduler is slow to import

    cron_trigger(expression := text(" ".join(check_text(value).split())))
    return expression


def file_size_limit(value: object) -> int:
    if not (size := parse_size(value)):
        raise ValueError('must be above 0; to fetch no files, set media = "none" in a watch')
    if size > 1024**4:
        raise ValueError("must be at most 1TB")
    return size


def _registry(info: ValidationInfo) -> Registry:
    return cast(Registry, info.context)  # the loader passes it


def _target(typed: str, info: ValidationInfo) -> Target:
    return parse_target(typed, _registry(info))


def _readable_targets(value: object, info: ValidationInfo) -> list[str]:
    """A missing plug-in must cost only its own sites, so a URL that cannot be read without it is left out."""
    kept = []
    for typed in texts(value):
        try:
            _target(typed, info)
        except UrlNeedsPlugin as error:
            log.warning("a watch is left out: %s", error)
            continue
        except ValueError:
            pass  # reported with its place, when it is read again
        kept.append(typed)
    return kept


def _offered_board(typed: str, info: ValidationInfo) -> BoardTarget:
    if not isinstance(target := parse_target(typed, _registry(info), to_fetch=False), BoardTarget):
        raise ValueError(f'{target} is a thread: only boards can be offered, as in "4chan/g"')
    return target


def _tables(value: object) -> list[object]:
    """The tables of an array such as [[watch]]. A single [watch] is accepted too."""
    tables = value if isinstance(value, list) else [value]
    if not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"expected settings under a header with double brackets, as in [[watch]], not {value!r}")
    return tables


Flag = Annotated[bool, PlainValidator(check_flag)]
Text = Annotated[str, PlainValidator(text)]
Label = Annotated[str, PlainValidator(label)]
Contact = Annotated[str, PlainValidator(contact)]
Patterns = Annotated[tuple[re.Pattern[str], ...], PlainValidator(patterns)]
MediaChoice = Annotated[Media, PlainValidator(lambda value: choice(value, get_args(Media)))]
FileTypes = Annotated[tuple[str, ...], PlainValidator(lambda value: parse_file_types(texts(value)))]

LocalPath = Annotated[Path, PlainValidator(path)]
Prefix = Annotated[str, PlainValidator(lambda value: check_text(value).strip("/"))]
Url = Annotated[str, PlainValidator(url)]
PeerUrl = Annotated[str, PlainValidator(peer_url)]
Domain = Annotated[str, PlainValidator(domain)]

Size = Annotated[int, PlainValidator(parse_size)]  # bytes
FileSizeLimit = Annotated[int, PlainValidator(file_size_limit)]
Duration = Annotated[float, PlainValidator(parse_duration)]  # seconds
Day = Annotated[date, PlainValidator(day)]
Cron = Annotated[str, PlainValidator(cron)]
TimeZone = Annotated[str, PlainValidator(timezone)]

Tables = Annotated[tuple[T, ...], BeforeValidator(_tables)]
_DistinctTexts = Annotated[
    tuple[T, ...], BeforeValidator(texts), AfterValidator(lambda items: tuple(dict.fromkeys(items)))
]
Targets = Annotated[_DistinctTexts[Annotated[Target, PlainValidator(_target)]], BeforeValidator(_readable_targets)]
OfferedBoards = _DistinctTexts[Annotated[BoardTarget, PlainValidator(_offered_board)]]
