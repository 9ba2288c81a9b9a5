"""The ledger of losses counts each item once, for as long as it is lost."""

import pytest

from config import load
from storage.database import Archive
from storage.losses import KEPT_FOR, Cause, Ledger


@pytest.fixture
def ledger(tmp_path):
    (tmp_path / "chanvault.toml").write_text("")
    with Archive.write(load(tmp_path / "chanvault.toml", None)) as archive:
        yield Ledger(archive)


def sums(losses):
    return [(loss.cause, loss.source, loss.count) for loss in losses]


def test_an_item_counts_once_under_its_latest_cause(ledger):
    for now in (1, 2):
        ledger.report(Cause.THREAD_FAILED, "lain/a", "lain/a/1", now, "HTTP 500")
        ledger.report(Cause.THREAD_FAILED, "lain/a", "lain/a/2", now, "HTTP 502")
    assert list(map(str, ledger.totals())) == [
        "lain/a: 2 threads that could not be fetched (latest: lain/a/2: HTTP 502)"
    ]
    ledger.report(Cause.THREAD_NOT_FOUND, "lain/a", "lain/a/2", 3)
    assert {loss.cause: loss.example for loss in ledger.totals()} == {
        Cause.THREAD_FAILED: "lain/a/1: HTTP 500",
        Cause.THREAD_NOT_FOUND: "lain/a/2",
    }


def test_items_leave_the_totals_when_they_are_kept_or_old(ledger):
    for number in (1, 2, 3):
        ledger.report(Cause.POST_UNREADABLE, "lain/a", f"lain/a/{number}", number, count=10 * number)
    ledger.clear("lain/a/3")
    assert sums(ledger.totals()) == [(Cause.POST_UNREADABLE, "lain/a", 30)]
    ledger.forget_old(KEPT_FOR + 1.5)
    assert sums(ledger.totals()) == [(Cause.POST_UNREADABLE, "lain/a", 20)]
    ledger.clear("lain/a/2")
    assert ledger.totals() == []


def test_a_pass_sees_only_its_own_reports_whatever_the_clock_does(ledger):
    for item in ("lain/a/1", "lain/a/2"):
        ledger.report(Cause.THREAD_FAILED, "lain/a", item, 100)
    start = ledger.position()
    assert ledger.since(start) == []
    ledger.report(Cause.THREAD_FAILED, "lain/a", "lain/a/2", 50)
    assert sums(ledger.since(start)) == [(Cause.THREAD_FAILED, "lain/a", 1)]


def test_no_two_causes_read_alike():
    assert len(Cause) == len(Cause.__members__)  # an enum makes one an alias of the other
