"""Databases in the schema of Asagi, another archiver. A failure of SQLite is raised as a `DatabaseError`."""

from storage.asagi.reader import IMAGE_DETAILS, READ_COLUMNS, AsagiReader, AsagiRow
from storage.asagi.schema import (
    CAPCODES,
    ESSENTIAL_COLUMNS,
    FUUKA_COLUMNS,
    IMAGE_COLUMNS,
    POST_COLUMNS,
    PUBLIC_COLUMNS,
    SIDE_TABLES,
    TEXT_COLUMNS,
    UNKNOWN_COLUMN,
    asagi_columns,
    fits_by_position,
    media_path,
    usual_columns,
)
from storage.asagi.staging import Staging
from storage.asagi.writer import AsagiWriter, md5_of

__all__ = [
    "CAPCODES",
    "ESSENTIAL_COLUMNS",
    "FUUKA_COLUMNS",
    "IMAGE_COLUMNS",
    "IMAGE_DETAILS",
    "POST_COLUMNS",
    "PUBLIC_COLUMNS",
    "READ_COLUMNS",
    "SIDE_TABLES",
    "TEXT_COLUMNS",
    "UNKNOWN_COLUMN",
    "AsagiReader",
    "AsagiRow",
    "AsagiWriter",
    "Staging",
    "asagi_columns",
    "fits_by_position",
    "md5_of",
    "media_path",
    "usual_columns",
]
