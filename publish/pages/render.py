"""The templates, their filters, and the content security policy."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from functools import cache
from http import HTTPStatus
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from config import ServeSettings
from publish.pages import paths, periods
from publish.pages.attachments import file_html
from publish.pages.links import Link, Links
from publish.pages.post_html import number_links, posts_html

POLICY = (
    "default-src 'none'; img-src 'self'; media-src 'self'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'"
)
ASSET_TYPES = {
    "site.css": "text/css",
    "posts.css": "text/css",
    "site.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


class Page(NamedTuple):
    path: str
    content: bytes  # HTML, in UTF-8
    status: int = 200
    continued: bool = False  # its list goes on, on the next page


@cache
def asset(name: str) -> bytes:
    return files(__package__).joinpath("assets", name).read_bytes()


@cache
def asset_version(name: str) -> str:
    """Return a digest that a served page adds to the asset's address, so that browsers may keep the file for good."""
    return f"{zlib.crc32(asset(name)):08x}"


@cache
def _asset_paths(served: bool) -> dict[str, str]:
    return {name: f"assets/{name}?v={asset_version(name)}" if served else f"assets/{name}" for name in ASSET_TYPES}


def render(
    template: str, path: str, links: Links, *, status: int = 200, continued: bool = False, **context: Any
) -> Page:
    links = links.relative_to(path)
    settings = links.lists.archive.config.serve
    context.update(links=links, root=links.root, served=links.served, settings=settings, continued=continued)
    context.update(assets=_asset_paths(links.served))
    return Page(path, _environment().get_template(template).render(context).encode(), status, continued)


def error_page(settings: ServeSettings, status: int, message: str, offers: Sequence[Link] = ()) -> str:
    """Render an error without reading the archive, since the archive may be the cause."""
    template = _environment().get_template("error.html")
    return template.render(
        root=f"{settings.base_path}/",
        served=True,
        assets=_asset_paths(served=True),
        settings=settings,
        status=HTTPStatus(status),
        message=message,
        offers=offers,
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(policy=POLICY, paths=paths, number_links=number_links)
    environment.globals.update(posts_html=posts_html, file_html=lambda file, links: Markup(file_html(file, links)))
    environment.filters.update(
        when=periods.format_time,
        date=lambda time: periods.day_of(int(time)).title,
        counted=_counted,
        thousands="{:,}".format,
    )
    return environment
