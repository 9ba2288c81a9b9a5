"""Rows, databases and files for the importers' tests."""

import base64
import csv
import hashlib
import io
import json
import sqlite3
from contextlib import closing

from storage.asagi.schema import POST_COLUMNS, TEXT_COLUMNS


def packed_md5(data):
    return base64.b64encode(hashlib.md5(data).digest()).decode()


def lay(root, files):
    for name, content in files.items():
        save(root / name, content if isinstance(content, bytes) else json.dumps(content, indent=2).encode())
    return root


def row(num, timestamp, thread_num=100, **cells):
    blank = {name: None if name in TEXT_COLUMNS else 0 for name in POST_COLUMNS}
    known = {"doc_id": num, "num": num, "thread_num": thread_num, "op": int(num == thread_num), "capcode": "N"}
    return blank | known | {"timestamp": timestamp} | cells


def database(path, **tables):
    with closing(sqlite3.connect(path)) as db, db:
        for name, rows in tables.items():
            db.execute(f'CREATE TABLE "{name}" ({", ".join(rows[0])})')
            db.executemany(
                f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(rows[0]))})', [[*r.values()] for r in rows]
            )
    return path


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def spreadsheet(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(r.values() for r in rows)])
    return text.getvalue()
