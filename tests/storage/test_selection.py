import pytest

from chancore import ChanURI
from config import BoardTarget
from storage.read import count_selected, not_held, selected_records
from storage.read.selection import Selection
from storage.write import label_thread
from tests.storage.building import NEW_YEAR, add_thread, move, new_archive, said

A, B, SITE = BoardTarget("4chan", "a"), BoardTarget("4chan", "b"), BoardTarget("4chan", None)
LAIN = ChanURI.parse("chan:lain/a/4")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with new_archive(tmp_path_factory.mktemp("selection")) as archive:
        add_thread(archive, "4chan/a", said(1), state="pruned")
        move(archive, add_thread(archive, "4chan/a", said(2)), "b", {2: 20})
        label_thread(archive, add_thread(archive, "4chan/b", said(3)).id, ["keep", "best"])
        add_thread(archive, "lain/a", said(4))
        yield archive


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (Selection(), [1, 2, 3, 4]),
        (Selection((A,)), [1, 2]),
        (Selection((B,)), [2, 3]),
        (Selection((SITE, A)), [1, 2, 3]),
        (Selection((LAIN,)), [4]),
        (Selection((B, LAIN)), [2, 3, 4]),
        (Selection((BoardTarget("4chan", "z"),)), []),
        (Selection(since=NEW_YEAR + 2, until=NEW_YEAR + 4), [2, 3]),
        (Selection((A,), states=("live", "gone")), [2]),
        (Selection(labels=("keep", "best")), [3]),
    ],
)
def test_narrowing(archive, monkeypatch, chosen, expected):
    monkeypatch.setattr("storage.read.selected.BATCH", 2)
    assert [record["ids"][0] for record in selected_records(archive, chosen)] == expected
    assert count_selected(archive, chosen) == len(expected)


def test_names_the_targets_that_are_not_held(archive):
    missing = [BoardTarget("8chan", None), ChanURI.parse("chan:lain/a/5")]
    assert not_held(archive, Selection((A, *missing, LAIN))) == missing
