"""Boards, and the entries of the suppliers that they belong to."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from chancore import Supplier
from storage.database import Archive, to_json
from storage.rows import Board, find_board, get_board


def ensure_board(archive: Archive, supplier: str, name: str, authority: str = "") -> Board:
    return find_board(archive, supplier, name, authority) or get_board(
        archive, archive.insert("boards", supplier=supplier, name=name, authority=authority)
    )


def describe_board(archive: Archive, id: int, title: str | None, has_archive: bool | None) -> None:
    archive.run(
        "UPDATE boards SET title = coalesce(?, title), has_archive = coalesce(?, has_archive) WHERE id = ?",
        *(title, has_archive, id),
    )


def unknown_suppliers(archive: Archive, ids: Collection[str]) -> list[str]:
    sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM suppliers)"
    return archive.column(sql, to_json(sorted(ids)))


def remember_supplier(archive: Archive, supplier: Supplier, replace: bool = True) -> None:
    """Keep an entry with the posts. One from someone else's file passes `replace=False`."""
    verb = "REPLACE" if replace else "IGNORE"
    archive.run(f"INSERT OR {verb} INTO suppliers VALUES (?, ?)", supplier.id, _entry(supplier))


@lru_cache(maxsize=64)
def _entry(supplier: Supplier) -> str:
    return to_json(supplier.to_dict())
