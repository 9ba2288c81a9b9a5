"""Rewrites the corpus as mysqldump writes Asagi's tables: `python -m benchmarks.sql_dump < threads.jsonl > dump.sql`.

Rows are in the order in which they were posted, as in a real table, within each run of 50,000.
"""

from __future__ import annotations

import base64
import sys
from collections import defaultdict
from typing import Any

import orjson

from storage.asagi import POST_COLUMNS, TEXT_COLUMNS

RUN = 50_000
ROWS_A_STATEMENT = 3000
NEW_YORK_LAG = 5 * 3600

_BLANK = {name: None if name in TEXT_COLUMNS else 0 for name in POST_COLUMNS} | {"poster_ip": 0, "capcode": "N"}
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n"})


def _literal(value: object) -> str:
    return "NULL" if value is None else f"'{value.translate(_ESCAPES)}'" if isinstance(value, str) else str(value)


def _row(thread: int, post: dict[str, Any]) -> str:
    cells = _BLANK | {
        "doc_id": post["number"], "num": post["number"], "thread_num": thread, "op": int(post["number"] == thread),
        "timestamp": post["time"] - NEW_YORK_LAG, "deleted": int(post["deleted"]), "name": post["name"],
        "trip": post["trip"], "title": post["subject"], "comment": post["text"], "poster_hash": post["poster_id"],
        "poster_country": post["country"],
    }  # fmt: skip
    for file in post["files"]:
        extra = file["extra"]
        cells |= {
            "media_filename": file["name"], "media_w": file["width"], "media_h": file["height"],
            "media_size": file["size"], "media_hash": base64.b64encode(bytes.fromhex(file["md5"])).decode(),
            "media_orig": f"{extra['tim']}.jpg", "preview_orig": f"{extra['tim']}s.jpg", "preview_w": extra["tn_w"],
            "preview_h": extra["tn_h"],
        }  # fmt: skip
    return f"({','.join(map(_literal, cells.values()))})"


def _write(board: str, rows: list[tuple[int, str]]) -> None:
    columns = ",".join(f"`{name}`" for name in POST_COLUMNS)
    rows.sort()
    for start in range(0, len(rows), ROWS_A_STATEMENT):
        values = ",\n".join(row for _, row in rows[start : start + ROWS_A_STATEMENT])
        sys.stdout.write(f"INSERT INTO `{board}` ({columns}) VALUES\n{values};\n")
    rows.clear()


def main() -> None:
    waiting: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for record in map(orjson.loads, sys.stdin):
        rows = waiting[board := record["boards"][0]]
        rows += [(post["number"], _row(record["ids"][0], post)) for post in record["posts"]]
        if len(rows) >= RUN:
            _write(board, rows)
    for board, rows in waiting.items():
        _write(board, rows)


if __name__ == "__main__":
    main()
