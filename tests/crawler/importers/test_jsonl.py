import json
import multiprocessing
import os
import shutil

import pytest
from xopen import xopen

from crawler.importers import batches, reading, streams
from crawler.importers import records as importer
from storage import lock
from storage.search.words import field_words
from tests.support.holdings import PNG, T, md5, write_records


def uris(records):
    return [record["uri"] for record in records]


@pytest.mark.parametrize("name", ["all.jsonl", "all.jsonl.gz", "all.xz", "all.bz2"])
def test_the_round_trip_loses_nothing(origin, vault, tmp_path, name):
    origin.run("export", "--output", tmp_path / name)
    assert "added 13 posts and 2 files" in vault.run("import", tmp_path / name, "--media", origin.folder).stderr
    assert vault.run("export").stdout == origin.run("export").stdout
    changes = vault.changes()
    assert "added 0 posts and 0 files" in vault.run("import", tmp_path / name, "--media", origin.folder).stderr
    assert vault.changes() == changes


def test_the_name_of_a_blocked_file_is_not_indexed(vault, records, tmp_path):
    vault.run("remove", md5(PNG), "--yes")
    vault.run("import", write_records(tmp_path / "all.jsonl", records))
    with vault.open() as archive:
        words = field_words("filename", ["cat"]), field_words("subject", ["cats"])
        assert [bool(archive.value("SELECT 1 FROM search(?)", f'"{word}"')) for word in words] == [False, True]


def test_a_file_is_stored_only_once_its_true_bytes_are_here(origin, vault, records, tmp_path):
    def stored():
        return vault.records()[0]["posts"][0]["files"][0]["stored"]

    dump = write_records(tmp_path / "all.jsonl", records)
    vault.run("import", dump)
    assert not stored()
    [copied] = shutil.copytree(origin.folder / "media", tmp_path / "media").rglob("*.png")
    whole = copied.read_bytes()
    copied.write_bytes(whole[:-1])
    assert "damaged" in vault.run("import", dump, status=1).stderr
    assert not stored()
    copied.write_bytes(whole)
    vault.run("import", dump)
    assert stored()


@pytest.mark.parametrize(
    "save",
    [
        lambda lines, _: "\r\n\r\n".join(lines).encode("utf-8-sig"),
        lambda lines, _: "\r".join(lines).encode("utf-16"),
        lambda _, records: "\n".join(json.dumps(record, indent=2, sort_keys=True) for record in records).encode(),
        lambda _, records: json.dumps(records, indent="\t", ensure_ascii=False).encode(),
        lambda _, records: json.dumps(records).encode(),
    ],
)
def test_a_file_imports_however_it_was_saved(origin, vault, records, tmp_path, monkeypatch, save):
    monkeypatch.setattr(streams, "HEAD", 2000)
    (tmp_path / "saved").write_bytes(save([json.dumps(record) for record in records], records))
    vault.run("import", tmp_path / "saved", "--media", origin.folder)
    assert vault.records() == records


def test_another_encoding_is_named_and_can_be_given(vault, records, tmp_path):
    records[0]["posts"][0]["text"] = "café"
    (tmp_path / "a.jsonl").write_bytes(json.dumps(records[0], ensure_ascii=False).encode("cp1252", "replace"))
    assert "--encoding cp1252" in vault.run("import", tmp_path / "a.jsonl", status=1).stderr
    vault.run("import", tmp_path / "a.jsonl", "--encoding", "cp1252")
    assert vault.records()[0]["posts"][0]["text"] == "café"


def test_a_bad_record_is_reported_by_line_and_costs_no_other(vault, records, tmp_path):
    good = [json.dumps(record) for record in records]
    lines = [good[0][:99], good[0], "\x1b[2Jnonsense", "[1]", json.dumps(records[1] | {"ts": "x"}), good[-1]]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    said = vault.run("import", tmp_path / "a.jsonl", status=1).stderr
    assert [number for number in range(1, 7) if f"line {number}:" in said] == [1, 3, 4, 5]
    assert uris(vault.records()) == uris([records[0], records[-1]])


def test_a_bad_indented_record_costs_no_other(vault, records, tmp_path):
    text = json.dumps(records, indent=2).replace('"merged",', "merged,")
    (tmp_path / "a.json").write_text(text)
    line = text[: text.index("merged,")].count("\n") + 1
    assert f"line {line}:" in vault.run("import", tmp_path / "a.json", status=1).stderr
    assert len(vault.records()) == len(records) - 1


@pytest.fixture(params=["gz", "xz", "bz2", "zst"])
def compressed(request, records, tmp_path):
    with xopen(tmp_path / "packed", "wb", threads=0, format=request.param) as file:
        file.write(write_records(tmp_path / "plain", records).read_bytes())
    return tmp_path / "packed"


def test_compression_is_known_by_the_content_and_not_the_name(vault, records, compressed):
    vault.run("import", compressed.rename(compressed.with_name("a.jsonl.gz")))
    assert uris(vault.records()) == uris(records)


def test_a_cut_off_download_says_so(vault, compressed):
    compressed.write_bytes(compressed.read_bytes()[:-99])
    assert "cut off" in vault.run("import", compressed, status=1).stderr


def test_a_damaged_download_says_so(vault, compressed):
    data = compressed.read_bytes()
    compressed.write_bytes(data[:12] + b"\xff" * 200 + data[212:])
    assert "cannot be read any further" in vault.run("import", compressed, status=1).stderr


def test_a_record_that_cannot_be_stored_does_not_take_its_batch_with_it(vault, records, tmp_path, monkeypatch):
    def restore(archive, record, *arguments, **options):
        restored = real(archive, record, *arguments, **options)
        if record["uri"] == records[0]["uri"]:
            raise ValueError("half way")
        return restored

    real = importer.restore
    monkeypatch.setattr(importer, "restore", restore)
    assert "line 1:" in vault.run("import", write_records(tmp_path / "a.jsonl", records), status=1).stderr
    assert uris(vault.records()) == uris(records[1:])


def test_a_running_crawler_gets_turns_within_a_batch(vault, records, tmp_path, monkeypatch):
    held_at_pauses = []
    monkeypatch.setattr(batches.time, "sleep", lambda seconds: held_at_pauses.append(len(vault.changes())))
    with lock.crawling(vault.folder, lock.DAEMON):
        vault.run("import", write_records(tmp_path / "a.jsonl", records))
    assert 1 < len(set(held_at_pauses)) <= batches.PARTS_BESIDE_DAEMON
    assert uris(vault.records()) == uris(records)


def test_an_interrupted_import_resumes(origin, vault, records, tmp_path, monkeypatch):
    def validate(data):
        if data["uri"] in stop_at:
            raise KeyboardInterrupt
        return real(data)

    stop_at, real, dump = uris(records[3:]), importer.validate_record, write_records(tmp_path / "a.jsonl", records)
    monkeypatch.setattr(importer, "validate_record", validate)
    monkeypatch.setattr(reading, "BATCH_THREADS", 2)
    vault.run("import", dump, "--media", origin.folder, status=1)
    assert len(vault.records()) == 2
    stop_at = uris(records[:2])  # which must not be read again
    assert "Resuming" in vault.run("import", dump, "--media", origin.folder).stderr
    assert vault.records() == records


@pytest.mark.parametrize(
    ("narrowing", "ids"),
    [
        (["lain/b"], [3]),
        (["4chan/*", "lain/c/1"], [1, 100]),
        (["--since", T + 300, "--until", T + 500], [20, 30]),
        (["--since", "2023-11-15"], [3]),
        (["--state", "merged", "--state", "removed"], [20, 40]),
        (["--label", "pets"], [3]),
    ],
)
def test_both_directions_are_narrowed_alike(origin, vault, records, tmp_path, narrowing, ids):
    vault.run("import", write_records(tmp_path / "a.jsonl", records), *narrowing)
    assert sorted(record["ids"][0] for record in vault.records()) == ids
    assert sorted(uris(origin.records(*narrowing))) == sorted(uris(vault.records()))


def test_a_mirrored_copy_stays_one_and_a_file_cannot_edit_it(vault, records, tmp_path):
    tag = f"tag:peer.example,2026-01-01:thread/{records[0]['message_id']}"
    record = records[0] | {"tag": tag, "mirrored_from": "relay.example"}
    forged = record | {"state": "removed", "posts": []}
    vault.run("import", write_records(tmp_path / "a.jsonl", [record, forged]))
    [held] = vault.records()
    assert (held["tag"], held["mirrored_from"], held["state"]) == (tag, "relay.example", "live")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04...", "zip"),
        (b"7z\xbc\xaf", "7z"),
        (b"PRAGMA foreign_keys=OFF;", "sqlite3 new.db"),
        (b"<html>", "web page"),
        (b"--\nINSERT INTO g", "SQL"),
        (b"\x01\x02", "no format"),
    ],
)
def test_an_unknown_file_is_named_and_leaves_no_archive(vault, tmp_path, content, cause):
    (tmp_path / "what").write_bytes(content)
    shutil.rmtree(vault.folder)
    assert cause in vault.run("import", tmp_path / "what", status=1).stderr
    assert not vault.folder.exists()


def test_an_empty_export_imports(vault, tmp_path):
    shutil.rmtree(vault.folder)
    vault.run("import", write_records(tmp_path / "a.jsonl", []))
    assert vault.run("export").stdout == ""


def test_the_death_of_the_reading_process_is_a_failure(vault, records, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "validate_record", lambda data: os._exit(9))
    assert "was killed" in vault.run("import", write_records(tmp_path / "a.jsonl", records), status=1).stderr
    assert not multiprocessing.active_children()
