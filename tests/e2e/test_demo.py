import re
import shlex
import tempfile

from click.testing import CliRunner

from chanvault.cli import main


def test_the_demo_shows_each_mishap_and_suggests_commands_that_work(tmp_path, monkeypatch):
    home, scratch = tmp_path / "home", tmp_path / "scratch space"
    home.mkdir()
    scratch.mkdir()
    (home / "chanvault.toml").write_text("reading this would be an error")
    monkeypatch.chdir(home)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    result = CliRunner().invoke(main, ["demo", "--seconds", "0"])
    assert result.exit_code == 0, result.output
    assert "marked deleted: “Buy my marvellous paper" in result.stdout
    assert "the first: “Mine took 3 weeks and 1,000 sheep.”" in result.stdout
    assert "marked deleted: “Surprise party for the admin”" in result.stdout
    assert re.search(r"chan:demo/sky-tea/\d+-\d+", result.stdout)
    assert len(set(re.findall(r"chan:demo/lit/1\?ts=\d+", result.stdout))) == 2
    assert [path.name for path in home.iterdir()] == ["chanvault.toml"]

    suggested = [shlex.split(line)[1:] for line in result.stdout.splitlines() if " --config " in line]
    assert [arguments[2] for arguments in suggested] == ["serve", "search", "resolve", "status", "export"]
    for arguments in suggested[1:]:
        assert CliRunner().invoke(main, arguments).exit_code == 0, arguments
