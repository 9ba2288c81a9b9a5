"""An updated site equals a new one, though only what changed is rendered."""

import sqlite3
from contextlib import closing

import pytest

from chancore import Post, Quote
from publish.exports import folder as export_folder
from publish.exports.html import MANIFEST, export_site, site_writer
from publish.pages import Pages, site
from storage.read import Selection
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
