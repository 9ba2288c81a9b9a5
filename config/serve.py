"""The [serve] table: how the web interface presents itself."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args
from urllib.parse import quote, urlsplit

from pydantic import PlainValidator

from chancore.hosts import split_url
from chancore.suppliers import check_text
from config import values
from config.table import Fault, Table

Robots = Literal["index", "noindex", "disallow"]


def _base_path(value: object) -> str:
    """Return the path with a slash at its start and none at its end, or "" for the root."""
    if "://" in (typed := check_text(value)):
        raise ValueError(f'{typed!r} is a URL: give only a path such as "/archive", or set public_url to it')
    folders = [folder for folder in typed.split("/") if folder]
    if not all(re.fullmatch(r"[A-Za-z0-9_~-][A-Za-z0-9._~-]*", folder) for folder in folders):
        raise ValueError(f'the path {typed!r} may hold only letters, digits, "-", "_" and "/", as in "/archive"')
    if folders[:1] == ["r"]:
        raise ValueError('tags are served at "/r/": choose another path')
    return "".join(f"/{folder}" for folder in folders)


def _public_url(value: object) -> str:
    parts = urlsplit(values.url(value))
    return parts._replace(path=_base_path(parts.path)).geturl()


def _contact(value: object) -> str:
    """Return a mailto: or web address."""
    typed = values.text(value)
    if email := re.fullmatch(r"(?i:mailto:)?([^\s@:/?<>]+@[^\s@:/?<>]+)", typed):
        return f"mailto:{quote(email[1], safe='@+')}"
    if not re.fullmatch(r"(?i:https?)://\S+", typed):
        raise ValueError(f'{typed!r} is neither an e-mail address nor a URL such as "https://tea.example/report"')
    return split_url(typed).geturl()


def _count(value: object) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", typed := str(value).strip()):
        raise ValueError(f"expected a whole number from 1 to 999999, not {value!r}")
    return int(typed)


@dataclass(frozen=True)
class ServeSettings(Table):
    name: values.Text = "chanvault"
    base_path: Annotated[str, PlainValidator(_base_path)] = ""  # by default, the path of `public_url`
    public_url: Annotated[str, PlainValidator(_public_url)] | None = None  # includes `base_path`; no slash at its end
    contact: Annotated[str, PlainValidator(_contact)] | None = None  # where a post's report link leads
    robots: Annotated[Robots, PlainValidator(lambda value: values.choice(value, get_args(Robots)))] = "index"
    short_urls: values.Text | None = None  # the site whose boards answer at /g/thread/1
    metrics: values.Flag = True
    access_log: values.LocalPath | None = None  # relative to the config file; "-" is standard error
    max_searches: Annotated[int, PlainValidator(_count)] = 8  # at a time, in each worker

    def __post_init__(self) -> None:
        if self.public_url:
            parts = urlsplit(self.public_url)
            object.__setattr__(self, "base_path", self.base_path or parts.path)
            object.__setattr__(self, "public_url", parts._replace(path=self.base_path).geturl())

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        with suppress(KeyError, ValueError):  # a bad value is reported by its own check
            base_path, public_path = _base_path(table["base_path"]), urlsplit(_public_url(table["public_url"])).path
            if public_path not in ("", base_path):
                yield ("base_path",), f'it differs from the path of public_url: write "{public_path}", or leave it out'
