"""A thread that outgrows the limit on records still exports and imports whole, and jams no feed."""

from tests.crawler.mirrors.support import post

LIMIT = 6000


def test_a_thread_past_the_limit_is_exported_in_parts_that_import_as_one(a, b, tmp_path, monkeypatch):
    monkeypatch.setattr("publish.exports.jsonl.MAX_RECORD_SIZE", LIMIT)
    monkeypatch.setattr("crawler.importers.json_values.MAX_RECORD", LIMIT)
    a.see(*(post(number) for number in range(1, 30)))
    assert a.run("export", "--output", str(exported := tmp_path / "all.jsonl")).exit_code == 0
    assert len(exported.read_text().splitlines()) > 1
    assert b.run("import", str(exported)).exit_code == 0
    assert b.texts() == a.texts()


def test_a_record_past_the_limit_is_reported_and_the_feed_goes_on(a, b, monkeypatch, caplog):
    monkeypatch.setattr("storage.federation.feed.MAX_RECORD_SIZE", LIMIT)
    monkeypatch.setattr("storage.federation.feed.FEED_PAGE_SIZE", LIMIT)
    a.see(*(post(number) for number in range(1, 30)))
    a.see(post(100))
    threads, [problem] = b.pull()
    assert (threads, list(b.texts())) == (1, ["chan:lain-a.example/a/100"])
    assert "chan:lain/a/1'" in problem and "limit" in problem
    assert "chan:lain/a/1 is too large for the mirror feed" in caplog.text
    assert b.pull() == (0, []) and "1 thread too large for a mirror's feed" in b.run("status").stdout
