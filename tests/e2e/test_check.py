"""`check` as a process: the entry that it prints for an unknown site is all that `scrape` needs."""

import tomllib


def test_check_prints_an_entry_that_works_and_stores_nothing(chanvault, server, tmp_path):
    config, saved = tmp_path / "chanvault.toml", tmp_path / "saved"
    config.write_text("")
    checked = chanvault(config, "check", "--save", saved, f"{server.url}/a/thread/1")
    report, _, entry = checked.stdout.partition("\n\n")
    assert checked.returncode == 0, checked.stderr
    assert "ok    full file" in report and report in (saved / "report.txt").read_text()
    assert tomllib.loads(entry) == {"suppliers": {"127.0.0.1": {"engine": "yotsuba", "url": server.url}}}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chanvault.toml", "saved"]

    config.write_text(f"{entry}requests_per_second = 100\nmedia_requests_per_second = 100")
    failed = chanvault(config, "check", "127.0.0.1/a", "127.0.0.1/z")
    assert failed.returncode == 1 and failed.stdout.count("FAIL") == 1 and "HTTP 404" in failed.stdout
