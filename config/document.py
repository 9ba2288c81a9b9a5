"""A TOML file whose faults are gathered, each with its line, to be reported together."""

from __future__ import annotations

import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from config.errors import ConfigError
from config.table import Key

_HEADER = re.compile(r"\s*(\[\[?)([^\[\],=]+)\]\]?\s*(?:#.*)?")
_ASSIGNMENT = re.compile(r"\s*([\w.\"' -]+?)\s*=")
_SYNTAX_HINTS = (
    (r"[“”„‘’«»]", 'replace the curly quotes with straight ones (")'),
    (r'"[^"]*\\', "a backslash starts an escape between double quotes: use single quotes, as in 'C:\\archive'"),
    (
        r"^\s*\[(?:watch|mirror|export|alert)\]",
        "to have several, give each a header with double brackets, as in [[watch]]",
    ),
    (r"^\s*[\w-]+\s*:", "write key = value"),
    (r"^\s*```", "delete the lines with ```, which only frame an example"),
    (r"^\s*(?:;|//)", "a comment starts with #"),
    (r"=\s*(?:True|False|TRUE|FALSE|[Yy]es|[Nn]o)\s*(?:#|$)", "write true or false, in lower case"),
    (r"=\s*[0-9]+,[0-9]", "write a decimal point, not a comma"),
    (r"^\s*founded\s*=\s*[0-9]", "write the date as YYYY-MM-DD"),
    (r"=\s*\[?\s*(?!true|false|[0-9.]+\s*(?:#|$))[^\s\"'\[{]", 'put text in quotes, as in media = "full"'),
)


class Document:
    def __init__(self, file: Path) -> None:
        self.file = file
        text = _read_text(file)
        self._lines = text.split("\n")
        self._faults: list[tuple[int, str]] = []
        try:
            self.data = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(self._explain(error)) from None

    def add_fault(self, key: Key, problem: str) -> None:
        key = tuple(self._as_written(key))
        line = self._line_of(key)
        name = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
        self._faults.append((line, f"{self.file}{f', line {line}' if line else ''}: {name}: {problem}"))

    def raise_faults(self) -> None:
        messages = [message for _, message in sorted(self._faults, key=lambda fault: fault[0])]
        if len(messages) > 1:
            raise ConfigError("\n  ".join([f"the config has {len(messages)} faults:", *messages]))
        if messages:
            raise ConfigError(messages[0])

    def line_of_item(self, key: Key, text: str) -> int:
        """The line of one string in a list that may run over several."""
        first = self._line_of(tuple(self._as_written(key)))
        quoted = re.compile(f"[^#]*[\"']{re.escape(text)}[\"']")
        return next((n for n, line in enumerate(self._lines, 1) if n >= first and quoted.match(line)), first)

    def _as_written(self, key: Key) -> Iterator[str | int]:
        """The key without the indexes that number no table: those of a single [watch], and of a list of strings."""
        value: Any = self.data
        for part in key:
            if isinstance(part, str):
                value = value.get(part) if isinstance(value, dict) else None
                yield part
            elif isinstance(value, list) and isinstance(value := value[part], dict):
                yield part

    def _line_of(self, key: Key) -> int:
        """The line of a key, else of the nearest table around it, else 0. tomllib keeps no positions."""
        wanted = ".".join(map(str, key)).lower() + "."
        keys = [(f"{name}.".lower(), number) for name, number in self._keys()]
        around = [(len(name), number) for name, number in keys if wanted.startswith(name)]
        inside = [number for name, number in keys if name.startswith(wanted)]
        return inside[0] if inside else max(around, default=(0, 0))[1]

    def _keys(self) -> Iterator[tuple[str, int]]:
        table = ""
        counts: dict[str, int] = {}
        for number, line in enumerate(self._lines, 1):
            if header := _HEADER.fullmatch(line):
                table = _unquoted(header[2])
                if header[1] == "[[":
                    counts[table] = counts.get(table, -1) + 1
                    table += f".{counts[table]}"
                yield table, number
            elif assignment := _ASSIGNMENT.match(line):
                yield f"{table}.{_unquoted(assignment[1])}".removeprefix("."), number

    def _explain(self, error: tomllib.TOMLDecodeError) -> str:
        if not (match := re.fullmatch(r"(.*) \(at line ([0-9]+), column ([0-9]+)\)", str(error))):
            return f"{self.file}: not valid TOML: {error}; look for a quote or bracket that is never closed"
        line = self._lines[int(match[2]) - 1]
        stray = line[int(match[3]) - 1 :][:1]
        if stray and not stray.isprintable():
            hint = f"delete the invisible character {unicodedata.name(stray, ascii(stray))}, or type a plain space"
        elif re.search("overwrite|twice", match[1]) and not re.match(r"\s*\[(?:watch|mirror|export|alert)\]", line):
            hint = "this is given twice: keep one"
        else:
            hint = next((hint for pattern, hint in _SYNTAX_HINTS if re.search(pattern, line)), "")
        message = f"{self.file}, line {match[2]}: not valid TOML ({match[1]}, column {match[3]})"
        if any("notify" in each for each in self._lines):  # an alert's URL may hold a secret
            line = re.sub(r"://\S+", "://…", line)
        return f"{message}{': ' if hint else ''}{hint}\n  {line.strip()[:200]!r}"


def _unquoted(key: str) -> str:
    return re.sub(r"[\"'\s]", "", key)


def _read_text(file: Path) -> str:
    try:
        data = file.read_bytes()
        return re.sub(r"\r+\n|\r", "\n", data.decode(json.detect_encoding(data)))
    except FileNotFoundError:
        raise ConfigError(f"{file}: no such file; `chanvault --config {file} init` writes one") from None
    except OSError as error:
        raise ConfigError(f"{file}: cannot be read as a config: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{file}, line {line}: not UTF-8: save the file again with that encoding") from None
