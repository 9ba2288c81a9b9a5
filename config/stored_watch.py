"""Reading a stored watch, whose target and options are checked like those of a [[watch]]."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from chancore import Registry
from chancore.names import Target
from config.errors import ConfigError
from config.model import Watch


@cache
def _adapter() -> TypeAdapter[Watch]:
    return TypeAdapter(Watch)


def parse_stored(target: str, options: Mapping[str, object], registry: Registry) -> tuple[Target, dict[str, Any]]:
    """Return the target and the options as the fields of a `Watch` hold them."""
    try:
        watch = _adapter().validate_python({"boards": target, **options}, context=registry)
    except ValidationError as error:
        raise ConfigError(error.errors()[0]["msg"]) from None
    return watch.targets[0], {name: getattr(watch, name) for name in options}
