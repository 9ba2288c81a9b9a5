import logging
import os
import re
import sys

import pytest

from crawler.logs import set_up_logging

log = logging.getLogger("crawler.test")


@pytest.fixture(autouse=True)
def logging_as_it_was():
    root = logging.getLogger()
    handlers = root.handlers[:]
    yield
    root.handlers = handlers
    logging.captureWarnings(False)


@pytest.fixture
def journal(capfd, monkeypatch):
    def start(verbose=False):
        stream = os.fstat(sys.stderr.fileno())
        monkeypatch.setenv("JOURNAL_STREAM", f"{stream.st_dev}:{stream.st_ino}")
        set_up_logging(verbose)

    return start


def test_an_event_is_one_line_whatever_a_post_says(capfd):
    logging.getLogger().handlers = []  # pytest-xdist crashes on a lone surrogate in a captured log
    set_up_logging()
    set_up_logging()
    log.warning("subject: %s", "日本\n<2>forged\x1b[2J\u202e\ud800")
    out, err = capfd.readouterr()
    stamp, line = err[:19], err[20:]
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", stamp)
    assert (out, line) == ("", "warning: subject: 日本\\n<2>forged\\x1b[2J\\u202e\\ud800\n")


def test_the_journal_gets_priorities_and_no_times(journal, capfd):
    journal(verbose=True)
    for level in (logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR):
        log.log(level, "event")
    assert capfd.readouterr().err == "<7>event\n<6>event\n<4>event\n<3>event\n"


def test_every_line_of_a_traceback_has_its_priority(journal, capfd):
    journal()
    log.error("failed", exc_info=ValueError("one\ntwo"))
    assert capfd.readouterr().err == "<3>failed\n<3>  ValueError: one\n<3>  two\n"


def test_an_inherited_journal_variable_is_not_believed(capfd, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "0:0")
    set_up_logging()
    log.info("event")
    assert capfd.readouterr().err[0].isdigit()


def test_libraries_are_heard_only_when_they_fail(journal, capfd):
    journal()
    logging.getLogger("scrapy").setLevel(logging.DEBUG)  # as Scrapy does when it starts
    for name in ("scrapy.core.engine", "twisted", "apscheduler.scheduler", "httpx"):
        logging.getLogger(name).warning("chatter")
    log.debug("detail")
    logging.getLogger("twisted").error("broken")
    assert capfd.readouterr().err == "<3>broken\n"
