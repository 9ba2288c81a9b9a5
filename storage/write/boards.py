"""Boards, and the entries of the suppliers that they belong to."""

from __future__ import annotations

from typing import NamedTuple

from chancore import Supplier
from storage.database import Archive, to_json


class Board(NamedTuple):
    id: int
    supplier: str
    name: str
    authority: str  # '' for our own captures
    title: str | None
    has_archive: bool | None


def find(archive: Archive, supplier: str, name: str, authority: str = "") -> Board | None:
    row = archive.one("SELECT * FROM boards WHERE (supplier, name, authority) = (?, ?, ?)", supplier, name, authority)
    return Board(*row) if row else None


def ensure(archive: Archive, supplier: str, name: str, authority: str = "") -> Board:
    return find(archive, supplier, name, authority) or get(
        archive, archive.insert("boards", supplier=supplier, name=name, authority=authority)
    )


def get(archive: Archive, id: int) -> Board:
    return Board(*archive.all("SELECT * FROM boards WHERE id = ?", id)[0])


def every(archive: Archive) -> list[Board]:
    return [Board(*row) for row in archive.all("SELECT * FROM boards ORDER BY supplier, name, authority")]


def describe(archive: Archive, id: int, title: str | None, has_archive: bool | None) -> None:
    archive.run(
        "UPDATE boards SET title = coalesce(?, title), has_archive = coalesce(?, has_archive) WHERE id = ?",
        *(title, has_archive, id),
    )


def remember_supplier(archive: Archive, supplier: Supplier, replace: bool = True) -> None:
    """Keep an entry with the posts. One from someone else's file passes `replace=False`."""
    verb = "REPLACE" if replace else "IGNORE"
    archive.run(f"INSERT OR {verb} INTO suppliers VALUES (?, ?)", supplier.id, to_json(supplier.to_dict()))
