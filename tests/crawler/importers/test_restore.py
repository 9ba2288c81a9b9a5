import copy
from dataclasses import replace

import pytest

from crawler.ingest import moves
from crawler.ingest.record import restore, validate_record
from storage.read.lookup import Found
from storage.rows import load_thread
from storage.search import index as search_index
from storage.takedowns import (
    apply_removal,
    erase,
    erase_files,
    erase_post,
    erase_thread,
    plan_hash_removal,
    plan_removal,
)
from tests.support.holdings import MOVED, OPENER, PNG, REPLY, T, Vault, fill, md5, picture, post

PEER = "peer.example,2026-01-01"
FIXED = {
    "thread": "version uri ts suppliers boards ids subject state first_seen last_seen posts",
    "post": "uri message_id number time captured_at suppliers name trip capcode poster_id country subject text html "
    "ghost deleted deleted_at quotes revisions files extra removed",
    "file": "name size md5 sha256 thumb_sha256 stored spoiler deleted",
}


def put(vault, records, **options):
    with vault.open() as archive:
        results = [restore(archive, validate_record(copy.deepcopy(r)), T + 10**6, **options) for r in records]
        assert search_index.check(archive) == []
        assert archive.value("SELECT total(posts) FROM activity") == archive.value("SELECT count(*) FROM posts")
        return results


def without(value, *keys):
    if isinstance(value, list):
        return [without(item, *keys) for item in value]
    return {k: without(v, *keys) for k, v in value.items() if k not in keys} if isinstance(value, dict) else value


def comparable(records):
    local = ("stored", "type", "thumb_type", "tag", "canonical_url", "mirrored_from", "labels")
    return sorted(without(records, *local), key=lambda record: record["uri"])


def fixed_fields(record):
    def only(item, kind):
        return {key: value for key, value in item.items() if key in FIXED[kind].split()}

    posts = [only(p, "post") | {"files": [only(file, "file") for file in p["files"]]} for p in record["posts"]]
    return only(record, "thread") | {"posts": posts}


def test_the_fixture_has_one_of_everything(records):
    posts = [post for record in records for post in record["posts"]]
    assert {record["state"] for record in records} == {"live", "merged", "archived", "removed"}
    assert all(any(r[key] for r in records) for key in ("moves", "merged_into", "moved_posts", "labels"))
    assert all(any(p.get(key) for p in posts) for key in ("aliases", "revisions", "ghost", "removed", "deleted"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("options", [{}, {"authority": PEER, "mirrored_from": "peer.example"}])
def test_records_come_back_whole_in_any_order_and_only_once(vault, records, order, options):
    put(vault, records[::order], **options)
    assert comparable(vault.records()) == comparable(records)
    changes = vault.changes()
    assert not any(result.changed or result.added for result in put(vault, records, **options))
    assert vault.changes() == changes


def test_a_post_keeps_its_stops_in_threads_that_are_not_held(tmp_path, records):
    for index, record in enumerate(records):
        vault = Vault(tmp_path / str(index))
        put(vault, [record])
        [restored] = vault.records()
        assert [(p.get("stops"), p.get("aliases")) for p in restored["posts"]] == [
            (p.get("stops"), p.get("aliases")) for p in record["posts"]
        ]


def test_the_fixed_fields_are_enough(vault, records):
    put(vault, map(fixed_fields, records))
    assert without([fixed_fields(r) for r in vault.records()], "stored") == without(
        [fixed_fields(r) | ({"subject": "Twin"} if r["state"] == "merged" else {}) for r in records], "stored"
    )
    assert vault.posts()[f"lain/a/4.{T + 60}"]["aliases"] == [f"lain/b/8.{T + 60}"]


@pytest.mark.parametrize("ends", ["a", "b", "ab"])
def test_a_longer_route_extends_and_joins_what_is_held(vault, records, ends):
    if "a" in ends:
        vault.see("a", OPENER, REPLY)
    if "b" in ends:
        vault.see("b", *MOVED)
    put(vault, records[:1])
    [thread] = vault.records()
    assert thread["uri"] == f"chan:lain/a-b/3-7?ts={T}"
    assert [(p["uri"], p["message_id"], p["quotes"]) for p in thread["posts"]] == [
        (p["uri"], p["message_id"], p["quotes"]) for p in records[0]["posts"]
    ]
    assert not put(vault, records[:1])[0].changed


def test_a_shorter_route_takes_nothing_back(vault, tmp_path, records):
    early = Vault(tmp_path / "early")
    early.see("a", OPENER, REPLY, post(10, 99, "only they saw this"))
    put(vault, records[:1])
    put(vault, early.records())
    [thread] = vault.records()
    assert thread["uri"] == records[0]["uri"]
    assert [p["number"] for p in thread["posts"]] == [7, 8, 5, 6, 10, 9]


def test_our_own_posts_are_never_overwritten_or_erased(vault):
    vault.see("a", OPENER, REPLY)
    [ours] = vault.records()
    theirs = copy.deepcopy(ours)
    theirs["posts"][0] |= {"text": "forged", "html": "forged"}
    theirs["posts"][1] |= {"removed": True}
    put(vault, [theirs, theirs | {"state": "removed", "posts": []}])
    assert vault.records() == [ours]


def test_a_later_record_adds_its_deletions_and_an_earlier_one_does_not_undo_them(vault, tmp_path):
    source = Vault(tmp_path / "source")
    source.see("a", OPENER, REPLY, post(5, 70, "last"))
    early = source.records()
    source.see("a", OPENER, post(5, 70, "last"), archived=True)
    put(vault, [*early, *source.records(), *early])
    [thread] = vault.records()
    assert (thread["state"], [p["deleted"] for p in thread["posts"]]) == ("archived", [False, True, False])


@pytest.mark.parametrize("options", [{}, {"authority": PEER}])
def test_what_the_operator_removed_stays_removed(vault, tmp_path, options):
    first, second = vault.see("a", OPENER, REPLY), vault.see("a", post(50, 5, "whole thread"))
    before = vault.records()
    with vault.open() as archive:
        for plan in (
            plan_removal(archive, Found(first.thread_id, first.post_ids[1]), False),
            plan_removal(archive, Found(second.thread_id), True),
            plan_hash_removal(archive, [md5(PNG)]),
        ):
            apply_removal(archive, plan, None, T)
    put(vault, before, **options)
    exported = vault.run("export").stdout
    assert [words for words in ("hello", 'first"', "whole thread", "cat.png") if words in exported] == ["hello"]


def test_a_mirrored_copy_follows_its_origin(vault, tmp_path):
    source = Vault(tmp_path / "source")
    stray, other = post(6, 80, "stray", stable_id="s"), post(50, 5, "whole thread")
    seen = source.see("a", OPENER, REPLY, post(5, 70, "x"), stray, post(7, 90, "y", files=(picture("2.png", b"2"),)))
    doomed = source.see("a", other)
    put(vault, source.records(), authority=PEER)

    source.see("c", post(1, 1, "takes one in"), replace(stray, number=2))
    source.see("a", replace(OPENER, text="edited", html="edited", files=()), post(5, 70, "x"), archived=True)
    with source.open() as archive:
        erase_post(archive, seen.post_ids[2], T)
        erase_files(archive, erase.files_of(archive, [seen.post_ids[4]]), T)
        erase_thread(archive, doomed.thread_id, T)
    latest = source.records()
    put(vault, latest[:1], authority=PEER)
    assert "stray" not in vault.run("export").stdout
    put(vault, latest, authority=PEER)
    assert comparable(vault.records()) == comparable(latest)
    assert not any(result.changed for result in put(vault, latest, authority=PEER))


def test_a_mirrored_copy_stands_beside_our_own(tmp_path, records):
    vault = fill(Vault(tmp_path))
    put(vault, records, authority=PEER, mirrored_from="peer.example")
    assert vault.records()[: len(records)] == records
    assert len(vault.records()) == 2 * len(records)


@pytest.mark.parametrize(("engine", "typed"), [("vichan", None), ("lynxchan", "**first**"), ("jschan", "||first||")])
def test_a_restored_post_that_is_seen_live_is_edited_only_if_it_was(tmp_path, engine, typed):
    site = f'[suppliers.site]\nengine = "{engine}"\nurl = "http://127.0.0.1:11"'
    source, vault, reply = (
        Vault(tmp_path / "source", site),
        Vault(tmp_path / "vault", site),
        replace(REPLY, typed=typed),
    )
    source.see("a", OPENER, reply, site="site")
    put(vault, source.records())
    assert vault.records() == source.records()
    vault.see("a", OPENER, reply, site="site")
    assert [len(p["revisions"]) for p in vault.posts().values()] == [0, 0]
    vault.see("a", OPENER, replace(reply, text="new", html="new", typed=typed and "new"), site="site")
    assert [len(p["revisions"]) for p in vault.posts().values()] == [0, 1]


def test_a_restored_post_is_known_after_a_move_by_what_was_typed(tmp_path):
    site = '[suppliers.site]\nengine = "lynxchan"\nurl = "http://127.0.0.1:11"'
    source, vault = Vault(tmp_path / "source", site), Vault(tmp_path / "vault", site)
    source.see("a", post(3, 0, "bold", typed="**bold**"), site="site")
    [restored] = put(vault, source.records())
    moved = vault.see("b", post(7, 0, "bold", typed="**bold**"), site="site")
    with vault.open() as archive:
        lookalikes = moves.lookalikes(archive, load_thread(archive, moved.thread_id))
    assert [thread.id for thread in lookalikes] == [restored.thread_id]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], 2, "version 2"),
        (["uri"], "http://x", "bad chan URI"),
        (["state"], "lost", "state is 'lost'"),
        (["ids"], [3, 8], "not those of its URI"),
        (["ts"], 5, "ts is not that of its URI"),
        (["merged_into"], "chan:4chan/g/1", "same site"),
        (["registry", "lain", "url"], "file:///etc", "url"),
        (["posts", 1, "time"], 2**40, r"posts\[1\].time is"),
        (["posts", 1, "text"], {"a": 1}, r"posts\[1\].text is"),
        (["posts", 1, "uri"], "chan:lain/z/1#2", "not in the thread"),
        (["posts", 1, "message_id"], f"4chan/a/4.{T + 60}", "another site's"),
        (["posts", 1, "message_id"], f"lain/../4.{T + 60}", "no board name"),
        (["posts", 1, "message_id"], None, r"posts\[1\].message_id is missing"),
        (["posts", 1, "name"], "\ud800", "cannot be stored"),
        (["posts", 0, "files", 0, "sha256"], "../../etc/passwd", "sha256 is"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(records, path, value, cause):
    target = records[0]
    for key in path[:-1]:
        target = target[key]
    target[path[-1]] = value
    with pytest.raises(ValueError, match=cause):
        validate_record(records[0])


def test_what_cannot_be_shown_safely_is_dropped(records):
    records[0]["posts"][0] |= {"text": "a\0b \\u0000", "stops": None, "extra": {"kept": None}}
    records[0]["posts"][0]["files"][0]["url"] = "javascript:alert(1)"
    opener = validate_record(records[0])["posts"][0]
    assert (opener["text"], opener["files"][0]["url"], opener["extra"]) == ("a\ufffdb \\u0000", None, {"kept": None})
