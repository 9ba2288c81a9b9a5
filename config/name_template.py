"""The template for the paths of a `files` export."""

from __future__ import annotations

from datetime import UTC, datetime
from string import Formatter

from config.hints import did_you_mean

DEFAULT_TEMPLATE = "{site}/{board}/{thread} {subject}/{name}"

# Each field, with a value of its type to try a template on.
THREAD_FIELDS: dict[str, object] = {"site": "", "board": "", "thread": 0, "subject": ""}
FILE_FIELDS: dict[str, object] = {
    "name": "", "site_name": "", "post": 0, "hash": "", "date": datetime.fromtimestamp(0, UTC),
}  # fmt: skip
_FIELDS = THREAD_FIELDS | FILE_FIELDS
_LONGEST = 200


def fields_in(template: str) -> set[str]:
    return {field for _, field, _, _ in Formatter().parse(template) if field is not None}


def parse_template(text: str) -> str:
    """Return the template as it is used: with a day for a bare `{date}`, and no extension, which is always added."""
    template = text.strip().replace("\\", "/").removesuffix(".{ext}").removesuffix(".{extension}")
    template = template.replace("{date}", "{date:%Y-%m-%d}")
    try:
        fields = fields_in(template)
    except ValueError as error:
        raise ValueError(f"{text!r} is not a template ({error}): write it like {DEFAULT_TEMPLATE!r}") from None
    if unknown := sorted(fields - _FIELDS.keys()):
        hint = did_you_mean(unknown[0], _FIELDS, f"the fields are {', '.join(_FIELDS)}")
        raise ValueError(f"{{{unknown[0]}}} is not a field: {hint}")
    try:
        is_too_long = len(template.format(**_FIELDS)) > _LONGEST
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{text!r} has a bad format after a colon: {error}") from None
    if is_too_long:
        raise ValueError(f"{text!r} makes paths of more than {_LONGEST} characters")
    if {"", ".", ".."} & set(template.split("/")):
        raise ValueError(f"{text!r} must be a path below the output folder, with no empty part and no '..'")
    if fields.isdisjoint(FILE_FIELDS):
        raise ValueError(f"{text!r} gives every file of a thread the same name: add {{name}} or {{post}}")
    return template
