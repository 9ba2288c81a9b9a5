"""An updated site equals a new one, though only what changed is rendered."""

import multiprocessing
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from chancore import Post, Quote
from publish.exports import folder as export_folder
from publish.exports.html import MANIFEST, export_site, site_writer, threads
from publish.pages import Pages, periods, site
from storage.exports import known_folders, note_folder
from storage.exports.folder_list import LIST_FILE
from storage.read import SelectedThreadLists, Selection
from storage.rows import load_thread
from storage.takedowns import erase_post, erase_thread
from storage.write import label_thread, set_thread_state
from tests.publish import exhibit
from tests.publish.exhibit import START, page, wrote
from tests.publish.test_site import contents
from tests.storage.building import add_posts, add_thread, post_id


@pytest.fixture
def archive(tmp_path):
    with exhibit.build(tmp_path / "archive") as archive:
        yield archive


def export(archive, folder, selection=None, **options):
    export_site(archive, selection or Selection(), folder, lambda done: None, **options)
    return contents(folder)


@pytest.fixture
def rendered(monkeypatch):
    """The ids of the threads that are rendered."""
    ids, of_thread = [], Pages.of_thread
    monkeypatch.setattr(Pages, "of_thread", lambda self, id: ids.append(id) or of_thread(self, id))
    return ids


def test_each_kind_of_change_gives_the_site_that_a_new_export_would(archive, tmp_path, monkeypatch):
    for size in ("THREADS_PER_PAGE", "POSTS_PER_MONTH_PAGE", "POSTS_PER_DAY_PAGE"):
        monkeypatch.setattr(site, size, 3)
    live = Selection(states=("live",))
    asking = add_thread(archive, "lain/q", Post(500, START + 500, text="see above", quotes=(Quote(None, 400),)))
    quoted = []
    changes = [
        lambda: add_posts(archive, load_thread(archive, 1), wrote(900, "A reply", START + 430)),
        lambda: quoted.append(add_thread(archive, "lain/q", Post(400, START + 400, text="the quoted one"))),
        lambda: add_thread(archive, "lain/z", Post(1000, START + 500, text="see above")),  # a crosspost
        lambda: label_thread(archive, asking.id, ["questions"]),
        lambda: set_thread_state(archive, quoted[0].id, "archived", START + 600),  # it leaves the selection
        lambda: erase_post(archive, post_id(archive, 1), START),
    ]
    export(archive, tmp_path / "site", live)
    for step, change in enumerate(changes):
        change()
        assert export(archive, tmp_path / "site", live) == export(archive, tmp_path / str(step), live), step


def test_only_the_changed_thread_is_rendered(archive, tmp_path, rendered):
    export(archive, tmp_path / "site")
    everything, rendered[:] = rendered[:], []
    export(archive, tmp_path / "site")
    assert rendered == []
    add_posts(archive, load_thread(archive, 2), wrote(900, "A reply", START + 430))
    export(archive, tmp_path / "site")
    assert 2 in rendered and len(rendered) < len(everything) / 2
    rendered.clear()
    export(archive, tmp_path / "site", full=True)
    assert rendered == everything


def test_updates_take_turns_to_find_a_lost_page(archive, tmp_path, monkeypatch):
    before = export(archive, tmp_path / "site")
    monkeypatch.setattr(site_writer, "CHECKED_AT_ONCE", len(before) // 2)
    (tmp_path / "site/index.html").unlink()
    assert [export(archive, tmp_path / "site") for _ in range(3)][-1] == before


def test_what_a_killed_export_wrote_goes_at_a_takedown(archive, tmp_path, monkeypatch):
    def kill(self):
        self.manifest._db.close()  # with nothing committed that a real kill would not have

    def interrupt(done):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(export_folder.ExportFolder, "close", kill)
        export_site(archive, Selection(), tmp_path / "site", interrupt)
    assert any(path.startswith("media/") for path in contents(tmp_path / "site"))
    erase_thread(archive, 1, START)
    assert export(archive, tmp_path / "site") == export(archive, tmp_path / "new")


def test_a_folder_with_the_manifest_of_version_1_is_taken_over(archive, tmp_path):
    export(archive, tmp_path / "site")
    with closing(sqlite3.connect(tmp_path / "site" / MANIFEST)) as db:
        for (table,) in db.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'files'"
        ).fetchall():
            db.execute(f"DROP TABLE {table}")
    narrowed = export(archive, tmp_path / "site", Selection(states=("archived",)))
    assert page("thread", 1) not in narrowed
    assert narrowed == export(archive, tmp_path / "new", Selection(states=("archived",)))


def test_a_folder_is_recorded_after_a_line_that_was_cut_short(tmp_path):
    (tmp_path / LIST_FILE).write_text('"/a"\n"/b')
    note_folder(tmp_path, tmp_path / "site")
    assert known_folders(tmp_path) == [Path("/a"), tmp_path / "site"]


def test_an_update_reads_no_posts_of_a_month_that_has_not_changed(archive, tmp_path, monkeypatch):
    export(archive, tmp_path / "site")
    starts, post_keys = set(), SelectedThreadLists.post_keys
    monkeypatch.setattr(SelectedThreadLists, "post_keys", lambda *given: starts.add(given[1]) or post_keys(*given))
    add_thread(archive, "lain/a", wrote(900, "A year on", later := START + 365 * 86_400))
    export(archive, tmp_path / "site")
    assert starts == {periods.month_of(later).start}


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 2)
    monkeypatch.setattr(threads, "POSTS_A_BATCH", 5)
    monkeypatch.setattr(threads, "BATCHES_A_WORKER", 1)


def test_workers_write_the_same_site(archive, tmp_path, rendered, request):
    alone, rendered[:] = export(archive, tmp_path / "alone"), []
    request.getfixturevalue("two_workers")
    assert export(archive, tmp_path / "shared") == alone
    assert rendered == [] and not multiprocessing.active_children()


def test_the_threads_of_a_killed_worker_are_written_without_it(archive, tmp_path, request, monkeypatch):
    alone, receive = export(archive, tmp_path / "alone"), threads._receive

    def kill_first(pipe):
        for worker in multiprocessing.active_children():
            worker.kill()
        return receive(pipe)

    request.getfixturevalue("two_workers")
    monkeypatch.setattr(threads, "_receive", kill_first)
    assert export(archive, tmp_path / "shared") == alone


def test_an_interrupt_stops_the_workers(archive, tmp_path, two_workers, monkeypatch):
    def interrupt(pipe):
        assert len(multiprocessing.active_children()) == 2
        raise KeyboardInterrupt

    monkeypatch.setattr(threads, "_receive", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export(archive, tmp_path / "site")
    assert not multiprocessing.active_children()
