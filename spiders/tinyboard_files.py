"""The attachments on a Tinyboard page. It states no hash and only a rounded size, so both are unknown."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

from chancore import File, Supplier
from spiders.parsing import absolute_urls, segment
from spiders.tinyboard_page import Element, classes_of, text_of, without_closing_marks

_SIZE = r"(?P<size>[0-9][0-9.,]{0,9} ?[KMGT]?i?B)\b(?:\s*,\s*(?P<width>[0-9]{1,6})[x×](?P<height>[0-9]{1,6}))?"
_DETAILS = re.compile(rf"\(\s*(?P<spoiler>[^(),0-9]{{1,40}},)?\s*{_SIZE}(?:\s*,\s*[0-9]+:[0-9]+)?(?P<rest>.*)", re.S)
_NAME_IN_DETAILS = re.compile(r"\s*,\s*(.+\.\w{1,8})\s*\)\s*", re.S)
_TITLE = re.compile(rf"(?P<name>.*) \({_SIZE}\)", re.S)  # some themes give only this, when the link is pointed at
_FILE_LINK = re.compile(r"[^?#:]*(?:://[^?#]*)?\.(?!html?$|php$)\w{1,8}")
_LONGEST_DETAILS = 2000


@dataclass
class _Parts:
    """The elements that show one file."""

    href: str | None = None  # None if it is deleted
    info: Element | None = None
    thumb: str = ""
    links: list[Element] = field(default_factory=list)


def read_files(supplier: Supplier, board: str, elements: Iterable[Element]) -> tuple[File, ...]:
    """The files that these elements show. Their order is what identifies them, so a deleted one keeps its place."""
    return tuple(_file(supplier, board, parts) for parts in _group(supplier, elements))


def _group(supplier: Supplier, elements: Iterable[Element]) -> list[_Parts]:
    """Themes differ in how they wrap a file, so one begins at its line of details, or else at a link to it."""
    files: list[_Parts] = []
    for element in elements:
        classes, href = classes_of(element), element.get("href", "").strip()
        if "fileinfo" in classes:
            hrefs = (link.get("href", "").strip() for link in element.iter("a"))
            files.append(_Parts(next(filter(_FILE_LINK.fullmatch, hrefs), None), element))
        elif element.tag == "img" and "deleted" in classes:
            files.append(_Parts())
        elif element.tag == "a" and _FILE_LINK.fullmatch(href):
            is_new = not files or _last_part(files[-1].href or "") != _last_part(href)
            if is_new and f"/{supplier.file_dir}/" in href and href.count("//") < 2:
                files.append(_Parts(href, links=[element]))
            elif not is_new:
                files[-1].links.append(element)
        elif files and ("post-image" in classes or (element.tag == "img" and element.getparent() in files[-1].links)):
            files[-1].thumb = files[-1].thumb or (element.get("data-src") or element.get("src", "")).strip()
    return files


def _file(supplier: Supplier, board: str, parts: _Parts) -> File:
    if not parts.href:
        return File(deleted=True)
    stored, thumb = PurePosixPath(_last_part(parts.href)), _last_part(parts.thumb)
    titles = (_TITLE.fullmatch(link.get("title", "")[:_LONGEST_DETAILS]) for link in parts.links)
    line = "" if parts.info is None else text_of(parts.info)[:_LONGEST_DETAILS]
    shown = [link for link in parts.links if not link.get("download")]  # an uploader's name may look like details
    found = next((title for title, link in zip(titles, parts.links, strict=True) if title and link in shown), None)
    details = found.groupdict() if (found := found or _DETAILS.search(line)) else {}
    has_thumb = bool(thumb) and (stored.stem in thumb or f"/{supplier.thumb_dir}/" in parts.thumb)
    name = _uploaded_name(parts, details) or stored.name
    return File(
        name=(name.rpartition(".")[0] or name) + stored.suffix,  # the stored extension, as in the JSON
        width=int(details["width"]) if details.get("width") else None,
        height=int(details["height"]) if details.get("height") else None,
        urls=_urls(supplier, board, parts.href, supplier.file_dir),
        thumb_urls=_urls(supplier, board, parts.thumb, supplier.thumb_dir) if has_thumb else (),
        spoiler=not has_thumb and (bool(details.get("spoiler")) or "spoiler" in thumb.lower()),
        extra={"rounded_size": details["size"]} if details else {},
    )


def _uploaded_name(parts: _Parts, details: dict[str, str]) -> str | None:
    """A long name is shortened in the text, and whole in an attribute."""
    names = [link.get("download") for link in parts.links] + [details.get("name")]
    for element in () if parts.info is None else parts.info.iter("*"):
        if "postfilename" in classes_of(element):
            names += [element.get("title"), text_of(element)]
        elif element.tag == "span" and "…" in (element.text or ""):
            names.append(element.get("title"))
    if in_text := _NAME_IN_DETAILS.fullmatch(details.get("rest", "")):
        names.append(in_text[1])
    name = next(filter(None, names), None)
    return name and without_closing_marks(name)


def _last_part(href: str) -> str:
    return unquote(href.partition("?")[0].rpartition("/")[2]).replace("\0", "")


def _urls(supplier: Supplier, board: str, href: str, folder: str) -> tuple[str, ...]:
    """Where a link leads. If the config names another address for files than the page does, that is tried first."""
    usual = f"{supplier.media_url}/{segment(board)}/{folder}/{segment(_last_part(href))}"
    if not href.startswith(("/", "http:", "https:")):  # a program that saved the page has rewritten it
        return (usual,)
    linked = absolute_urls(supplier.api_url, href)
    is_moved = supplier.media_url != supplier.url and any(url.startswith(f"{supplier.api_url}/") for url in linked)
    return tuple(dict.fromkeys([usual, *linked])) if is_moved else linked
