"""Sends messages through Apprise. A URL may hold a secret, so it appears in no log, error or table."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from typing import TYPE_CHECKING

from config import ConfigError
from config.alerts import Alert
from publish.alerts.messages import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

# These hand the text to a program or a mail reader. Any other service may be a chat that reads markup.
_PLAIN_SCHEMES = re.compile(r"(json|form|xml|mailto)s?")


class _StatusCatcher(logging.Handler):
    """Takes the place of Apprise's log, which can quote a URL, and keeps only the HTTP status of a failure."""

    status: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if found := re.search(r"\berror=([1-5][0-9]{2})\b", record.getMessage()):
            self.status = found[1]


_catcher = _StatusCatcher()
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).handlers, logging.getLogger(_name).propagate = [_catcher], False


class Destination:
    def __init__(self, url: str, place: str) -> None:
        """`place` says where the config has the URL."""
        from apprise import Apprise, OverflowMode  # slow to import

        self.digest = hashlib.sha256(url.encode()).hexdigest()[:16]
        url = _with_variables(url, place)
        service: NotifyBase | None = Apprise.instantiate(url)
        if service is None:
            raise ConfigError(f"{place} is not a URL that Apprise can send to: check its scheme and its tokens")
        if "overflow=" not in url:
            service.overflow_mode = OverflowMode.SPLIT  # or a long digest would be refused every time
        self.name = f"{place} ({service.service_name})"
        self._reads_markup = not _PLAIN_SCHEMES.fullmatch(url.partition(":")[0].lower())
        self._apprise = Apprise(service)

    def send(self, message: Message) -> str | None:
        """Return what went wrong, or None."""
        _catcher.status = None
        body = message.body(self._reads_markup)
        if self._apprise.notify(body, message.title, body_format="text", interpret_escapes=False):
            return None
        return f"cannot send to {self.name}: " + (
            f"HTTP {_catcher.status}" if _catcher.status else "it did not accept the message, or could not be reached"
        )


def _with_variables(url: str, place: str) -> str:
    """Fill in `${NAME}` from the environment, so that a secret need not be in the config."""
    if unset := [name for name in re.findall(r"\$\{(\w+)\}", url) if name not in os.environ]:
        raise ConfigError(f"{place} needs the environment variable {unset[0]}, which is not set")
    return re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], url)


def destinations_of(alert: Alert) -> list[Destination]:
    return [Destination(url, f"URL {number} of the alert {alert.name!r}") for number, url in enumerate(alert.notify, 1)]
