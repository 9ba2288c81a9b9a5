"""Named patterns for the parts of a route's path."""

from collections.abc import Mapping

from starlette.convertors import StringConvertor, register_url_convertor


def register_patterns(patterns: Mapping[str, str]) -> None:
    """Let routes use the names of these regular expressions, as in `/{month:month}/`."""
    for name, pattern in patterns.items():
        convertor = StringConvertor()
        convertor.regex = pattern  # type: ignore[misc]  # declared for the class, read from the instance
        register_url_convertor(name, convertor)
