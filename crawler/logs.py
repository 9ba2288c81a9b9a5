"""The log: one line for each event on stderr, shaped for a terminal or for journald."""

from __future__ import annotations

import logging
import os
import sys
import time

from chancore.printable import printable

_SYSLOG_PRIORITIES = ((logging.CRITICAL, 2), (logging.ERROR, 3), (logging.WARNING, 4), (logging.INFO, 6))
_SYSLOG_DEBUG = 7
_OURS = ("chanvault", "crawler", "publish", "spiders", "storage")
# These also warn of each failed request or skipped job, which the crawler reports once, in its own words.
_NOISY = ("apscheduler", "httpcore", "httpx", "protego", "py.warnings", "scrapy", "twisted")


class _LineFormatter(logging.Formatter):
    """Only a traceback takes further lines, indented so that none can pass for an event."""

    def __init__(self, journal: bool) -> None:
        super().__init__()
        self.journal = journal

    def format(self, record: logging.LogRecord) -> str:
        lines = [record.getMessage()]
        if record.exc_info:
            lines += [f"  {line}" for line in self.formatException(record.exc_info).split("\n")]
        prefix = self._prefix(record)
        return "\n".join(prefix + printable(line) for line in lines)

    def _prefix(self, record: logging.LogRecord) -> str:
        if self.journal:
            priorities = (priority for level, priority in _SYSLOG_PRIORITIES if record.levelno >= level)
            return f"<{next(priorities, _SYSLOG_DEBUG)}>"
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        return f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(record.created))} {level}"


class _StderrHandler(logging.Handler):
    """Looks up sys.stderr for each line, since a progress bar swaps it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except Exception:
            self.handleError(record)


def _stderr_is_journal() -> bool:
    """A child inherits JOURNAL_STREAM even if its stderr goes elsewhere, so the variable alone proves nothing."""
    try:
        stream = os.fstat(sys.stderr.fileno())
    except (OSError, ValueError):
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def set_up_logging(verbose: bool = False) -> None:
    handler = _StderrHandler()
    handler.setFormatter(_LineFormatter(_stderr_is_journal()))
    handler.addFilter(_should_log)
    root = logging.getLogger()
    root.handlers = [other for other in root.handlers if not isinstance(other, _StderrHandler)] + [handler]
    root.setLevel(logging.WARNING)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.DEBUG if verbose else logging.INFO)
    for name in _NOISY:
        logging.getLogger(name).setLevel(logging.ERROR)


def _should_log(record: logging.LogRecord) -> bool:
    """Drop what noisy libraries log below ERROR. Levels alone would not do, as Scrapy resets its own when it starts."""
    return record.levelno >= logging.ERROR or not record.name.startswith(_NOISY)
