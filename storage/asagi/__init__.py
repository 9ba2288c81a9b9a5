"""Databases in the schema of Asagi, another archiver. A failure of SQLite is raised as a `DatabaseError`."""

from storage.asagi.reader import IMAGE_DETAILS, READ_COLUMNS, AsagiReader, AsagiRow
from storage.asagi.schema import (
    CAPCODES,
    ESSENTIAL_COLUMNS,
    IMAGE_COLUMNS,
    POST_COLUMNS,
    PUBLIC_COLUMNS,
    SIDE_TABLES,
    TEXT_COLUMNS,
    media_path,
)
from storage.asagi.writer import AsagiWriter, md5_of

__all__ = [
    "CAPCODES",
    "ESSENTIAL_COLUMNS",
    "IMAGE_COLUMNS",
    "IMAGE_DETAILS",
    "POST_COLUMNS",
    "PUBLIC_COLUMNS",
    "READ_COLUMNS",
    "SIDE_TABLES",
    "TEXT_COLUMNS",
    "AsagiReader",
    "AsagiRow",
    "AsagiWriter",
    "md5_of",
    "media_path",
]
