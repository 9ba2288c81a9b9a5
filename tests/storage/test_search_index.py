import random
from dataclasses import replace

import pytest

from chancore import File
from storage.maintenance import Verifier
from storage.read import search
from storage.search import index as search_index
from storage.search import newest_first, sqlite
from storage.search.words import FIRST_RULE, RULE
from storage.takedowns import erase_files
from storage.write import Changes, apply_changes, get_file
from storage.write.posts import delete_posts
from tests.storage.building import NEW_YEAR, add_posts, add_thread, move, new_archive, post_id, rewrite, said


@pytest.fixture
def archive(tmp_path):
    with new_archive(tmp_path) as archive:
        yield archive


def found(archive, query):
    return len(search(archive, query).hits)


def contents(archive):
    archive.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.occurrences USING fts5vocab(main, search, instance)")
    return list(map(tuple, archive.all("SELECT term, doc, offset FROM occurrences")))


def test_edits_and_moves_leave_what_a_rebuild_would(archive):
    thread = add_thread(archive, "4chan/a", said(1, "古い words", name="Zoë", trip="!x"), said(2, "reply"))
    rewrite(archive, post_id(archive, 1), said(1, "新しい text"))
    move(archive, thread, "b", {1: 7, 2: 8})
    assert (found(archive, "古い"), found(archive, "name:zoe"), found(archive, "新しい board:b is:op")) == (0, 0, 1)

    kept, batches = contents(archive), []
    search_index.rebuild(archive, batches.append)
    assert (contents(archive), batches) == (kept, [2])


@pytest.mark.parametrize("rule", [FIRST_RULE, RULE])
@pytest.mark.parametrize("time", [-5, 1_700_000_000, 2**32 + 5])
def test_new_posts_are_indexed_as_a_rebuild_would(archive, rule, time):
    archive.state.search_rule.set(rule)
    files = File("k", "猫 C++.png"), File("l", None), File("m", "Zoë.webm")
    every_field = {"name": "Lain", "trip": "!x", "capcode": "mod", "poster_id": "a+B", "country": "FI", "files": files}
    opener = replace(said(1, "古い words", subject="On C#", **every_field), time=time)
    add_thread(archive, "4chan/a", opener, replace(said(1, "ghost"), sub_number=1), said(2, None))
    kept = contents(archive)
    archive.run("INSERT INTO search (search) VALUES ('delete-all')")
    search_index.index(archive, archive.column("SELECT id FROM posts"))
    assert kept
    assert contents(archive) == kept


def test_changes_to_files_leave_what_a_rebuild_would(archive):
    thread = add_thread(archive, "4chan/a", said(1, files=(File("k", "cat.png"),)))
    added = get_file(archive, 1)._replace(key="l", name="dog.png")
    apply_changes(archive, thread.id, Changes(new_files=[(post_id(archive, 1), added)]), 0)
    erase_files(archive, [1], 0)
    assert (found(archive, "filename:cat"), found(archive, "filename:dog")) == (0, 1)
    kept = contents(archive)
    search_index.rebuild(archive)
    assert contents(archive) == kept


def test_an_index_of_the_first_rule_is_kept_up_until_a_repair_rebuilds_it(archive):
    archive.state.search_rule.set(FIRST_RULE)
    add_thread(archive, "4chan/a", said(1, "draft", country="FI"))
    rewrite(archive, post_id(archive, 1), said(1, "final", country="FI"))
    assert [term for term, *_ in contents(archive)] == ["final", "¡b1", "¡op"]
    assert list(Verifier(archive, 0).index()) == []
    assert [finding.state for finding in Verifier(archive, 0, repair=True).index()] == ["repaired"]
    assert [term for term, *_ in contents(archive)] == ["final", "¡b1", "¡cfi", "¡op"]


def test_the_id_of_a_deleted_post_is_not_given_again(archive):
    thread = add_thread(archive, "4chan/a", said(1), said(2))
    delete_posts(archive, [2])
    assert add_posts(archive, thread, said(3)) == [3]


def test_a_batch_indexes_posts_as_they_are_at_its_end(archive):
    add_thread(archive, "4chan/a", said(1, "earlier"))
    with search_index.batched(archive):
        add_thread(archive, "4chan/a", said(2, "draft"))
        for number in (1, 2):
            rewrite(archive, post_id(archive, number), said(number, "final"))
    assert [found(archive, word) for word in ("earlier", "draft", "final")] == [0, 0, 2]
    assert search_index.check(archive) == []


def test_a_failed_batch_leaves_nothing_waiting(archive):
    with pytest.raises(KeyError), search_index.batched(archive):
        add_thread(archive, "4chan/a", said(1, "lost"))
        raise KeyError
    add_thread(archive, "4chan/a", said(2, "kept"))
    assert (found(archive, "lost"), found(archive, "kept")) == (0, 1)


@pytest.mark.parametrize("time", [-5, 0, 2**32, 253_402_300_799])
def test_a_post_with_a_wild_time_is_found(archive, time):
    thread = add_thread(archive, "4chan/a", said(1))
    add_posts(archive, thread, said(2, "fox", time))
    assert (found(archive, "fox"), search_index.check(archive)) == (1, [])


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ("INSERT INTO search (search) VALUES ('delete-all')", "lacks: 2"),
        ("DELETE FROM posts WHERE number = 2", "no post: 1"),
        ("UPDATE posts SET text = 'changed' WHERE number = 2", "do not find: 1"),
        ("UPDATE meta SET value = 0 WHERE key = 'search_rule'", "rule 0"),
        ("DELETE FROM search_data WHERE id > 10", "cannot be read"),
    ],
)
def test_check_names_damage_and_rebuild_mends_it(archive, damage, complaint):
    add_thread(archive, "4chan/a", said(1, "one"), said(2, "two"))
    assert search_index.check(archive) == []
    archive.run(damage)
    (problem,) = search_index.check(archive)
    assert complaint in problem
    search_index.rebuild(archive)
    assert search_index.check(archive) == []


@pytest.mark.parametrize("small", [0, 10_000], ids=["by merging", "by rebuilding"])
@pytest.mark.parametrize("seed", range(3))
def test_purged_words_are_gone_from_the_file(archive, monkeypatch, small, seed):
    monkeypatch.setattr(search_index, "SMALL_INDEX_PAGES", small)
    monkeypatch.setattr(search_index, "MERGE_STEP_PAGES", 2)
    chance, secrets = random.Random(seed), ["xylophonist", "zeppelinist", "quarterback"]
    for number in range(1, 30 + 17 * seed):
        add_thread(archive, "4chan/a", said(number, " ".join(f"w{chance.random():.6f}" for _ in range(100))))
    for number, secret in enumerate(secrets, 1000):
        add_thread(archive, "4chan/a", said(number, secret))

    def on_disk(secret):
        archive.run("PRAGMA wal_checkpoint(TRUNCATE)")
        return secret[1:].encode() in (archive.folder / "archive.db").read_bytes()

    for number, secret in enumerate(secrets, 1000):
        search_index.unindex(archive, [post_id(archive, number)])
        archive.update("posts", post_id(archive, number), text=None, fate="removed")
        assert on_disk(secret)
        search_index.purge(archive)
        assert not on_disk(secret)
    assert search_index.check(archive) == []
    archive.run("INSERT INTO search (search) VALUES ('integrity-check')")


@pytest.mark.parametrize("query", ["fox", "fox is:deleted"])
def test_posts_are_listed_in_order_however_far_apart_or_crowded_their_times(tmp_path, monkeypatch, query):
    monkeypatch.setattr(newest_first, "MOST_KEYS", 2)
    monkeypatch.setattr(sqlite, "FEW_POSTS", 0)
    times = [-5, 0, 1, *[NEW_YEAR - 3600] * 5, NEW_YEAR - 1, NEW_YEAR, 2**32 - 1, 2**33]
    with new_archive(tmp_path) as archive:
        add_thread(archive, "4chan/g", *(said(n, "fox", time, deleted=True) for n, time in enumerate(times, 1)))
        assert [hit.time for hit in search(archive, query, deadline=60).hits] == times[::-1]
