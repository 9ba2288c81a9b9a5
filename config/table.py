"""The base of every table of settings. pydantic checks a table when it is read from a file, and at no other time."""

import inspect
from collections.abc import Collection, Iterator
from dataclasses import Field
from typing import Any, ClassVar

from pydantic import ValidationError, ValidatorFunctionWrapHandler, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from config.hints import did_you_mean

Key = tuple[str | int, ...]  # the path to a setting, such as ("watch", 0, "media")
Fault = tuple[Key, str]


def unknown_key(name: str, keys: Collection[str]) -> str:
    return "unknown key: " + did_you_mean(name, keys, f"the keys here are {', '.join(keys)}")


class Table:
    """Each field of a dataclass that derives from this is a key, and the field's type checks the value.

    In a field's metadata, "alias" gives its key another name, and "internal" says that it has no key.
    A field without a default is required, and its "description" is the message for when it is missing.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @classmethod
    def setting_names(cls) -> list[str]:
        fields = [cls.__dataclass_fields__[name] for name in inspect.signature(cls).parameters]
        return [field.metadata.get("alias", field.name) for field in fields if not field.metadata.get("internal")]

    @classmethod
    def faults_between_keys(cls, table: dict[str, Any]) -> Iterator[Fault]:
        """Keys that need or exclude each other. `table` is unchecked, so that a bad value hides none of these."""
        yield from ()

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, table: object, check_values: ValidatorFunctionWrapHandler) -> Any:
        if not isinstance(table, dict):
            raise ValueError(f"expected a table of settings under a [header], not {table!r}")
        names = cls.setting_names()
        errors = [_error("unknown_key", (key,), unknown_key(key, names)) for key in table if key not in names]
        errors += [_error("between_keys", key, message) for key, message in cls.faults_between_keys(table)]
        try:
            checked = check_values({key: value for key, value in table.items() if key in names})
        except ValidationError as error:
            for found in error.errors():
                if found["type"] == "missing":
                    field = cls.__dataclass_fields__[str(found["loc"][0])]
                    errors.append(_error("required", (), field.metadata.get("description", f"add {field.name}")))
                else:
                    errors.append(_error(found["type"], found["loc"], found["msg"].removeprefix("Value error, ")))
        if errors:
            raise ValidationError.from_exception_data(cls.__name__, errors)
        return checked


def _error(kind: str, key: Key, message: str) -> InitErrorDetails:
    return {"type": PydanticCustomError(kind, "{message}", {"message": message}), "loc": key, "input": None}
