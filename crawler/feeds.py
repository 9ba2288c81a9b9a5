"""Feed exporters that replace Scrapy's own."""

from __future__ import annotations

from typing import Any

import orjson
from scrapy.exporters import CsvItemExporter

from chancore.printable import spreadsheet_text


class CsvExporter(CsvItemExporter):
    """Writes lists and objects as JSON, and keeps a spreadsheet from running a subject as a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, list | dict) and "serializer" not in field:
            return orjson.dumps(value, default=str).decode()
        value = super().serialize_field(field, name, value)
        return spreadsheet_text(value) if isinstance(value, str) else value
