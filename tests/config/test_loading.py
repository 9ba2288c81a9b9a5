import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from config import BoardTarget, ConfigError, Mirror, ObjectStore, load
from config.example import example

WATCH = '[[watch]]\nboards = ["4chan/g"]\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "my.toml").write_bytes(text.encode(encoding))
        return load(tmp_path / "my.toml", None)

    return read


def test_without_a_file_then_with_the_default_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = load(None, None)
    assert (config.path, config.file, config.watches) == (tmp_path / "archive", None, ())
    Path("chanvault.toml").write_text('[archive]\npath = "kept"')
    assert load(None, None).path == tmp_path / "kept"
    assert load(None, Path("other")).path == tmp_path / "other"


def test_paths_are_relative_to_the_file_or_home(read, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert read("").path == tmp_path / "archive"
    assert read('archive.path = "~/boards"').path == tmp_path / "home" / "boards"


@pytest.mark.parametrize(("name", "cause"), [("missing.toml", "no such file"), (".", "cannot be read")])
def test_a_file_that_cannot_be_read(tmp_path, name, cause):
    with pytest.raises(ConfigError, match=cause):
        load(tmp_path / name, None)


def test_every_setting_of_the_example(read):
    assert read(example()).watches == ()
    config = read(re.sub(r"(?m)^#(?=\S)", "", example()))
    assert (config.domain, config.founded, config.moved_to) == ("archive.example", date(2026, 12, 25), "new.example")
    assert (config.min_free_space, config.max_file_size) == (2**30, 2**27)
    assert config.s3 == ObjectStore("chanvault-media", "media", "https://s3.example", "us-east-1")
    assert config.mirrors == (Mirror("https://other.example", "other.example", 300, "full"),)
    assert config.registry.archives_for("lain", "a") == [config.registry["desu"]]
    boards, some_files, recurring, thread = config.watches
    assert (some_files.file_types, some_files.max_file_size) == (("image", "mp4"), 8 * 2**20)
    assert (boards.continuous, boards.backfill, len(boards.targets)) == (True, True, 2)
    assert (recurring.every, recurring.wants("/DPT/", None), recurring.wants("/dpt/", "Giveaway")) == (900, True, False)
    assert (str(thread.targets[0]), thread.timezone) == ("chan:4chan/po/570368", "Europe/Berlin")


def test_the_manuals_examples_are_valid(read):
    manual = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text(encoding="utf-8")
    assert {read(block).file.name for block in re.findall(r"(?s)```toml\n(.*?)```", manual)} == {"my.toml"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_as_editors_save_it(read, encoding, newline):
    config = read(f'[[watch]]{newline}boards = ["lainchan.org/λ"]{newline}', encoding)
    assert config.watches[0].targets == (BoardTarget("lainchan.org", "λ"),)


def test_decomposed_accents(read):
    (watch,) = read('[watch]\nboards = "4chan/é"\ninclude = "é"\nlabel = "é"'.replace("é", "e\u0301")).watches
    assert (watch.targets[0].board, watch.label, watch.wants("café", None)) == ("é", "é", True)


def test_a_legacy_encoding_is_named(read):
    with pytest.raises(ConfigError, match="line 3: not UTF-8"):
        read(WATCH + 'label = "café"', "cp1252")


def test_as_people_type_it(read):
    config = read("""
        [archive]
        domain = "https://Archive.Example/"
        founded = "2026-12-25"
        offer = ["peer.example/a", "8chan/*"]
        [suppliers.my.example]
        engine = "Yotsuba"
        url = "https://My.Example/"
        requests_per_second = "0.5"
        [suppliers.desu]
        engine = "FoolFuuka"
        url = "https://desu.example"
        archives = { my.example = ["/a/"] }
        [watch]
        boards = "my.example/a/"
        media = "Full"
        include = "cats?"
        timezone = "america/new york"
        [[mirror]]
        url = "http://127.0.0.1:8000/"
    """)
    (watch,), site = config.watches, config.registry["my.example"]
    assert (config.domain, config.founded) == ("archive.example", date(2026, 12, 25))
    assert config.offer == (BoardTarget("peer.example", "a"), BoardTarget("8chan", None))
    assert (site.engine, site.url, site.volatile_ids) == ("yotsuba", "https://my.example", False)
    assert site.requests_per_second == 0.5
    assert config.registry["desu"].origin_of("a") == "my.example"
    assert (watch.media, watch.timezone, watch.wants("CAT", None)) == ("full", "America/New_York", True)
    assert config.mirrors == (Mirror("http://127.0.0.1:8000", "127.0.0.1"),)


def test_an_override_keeps_the_rest(read):
    site = read("[suppliers.4chan]\nrequests_per_second = 0.5").registry["4chan"]
    assert (site.requests_per_second, site.api_url, site.api_rules) == (0.5, "https://a.4cdn.org", True)


def test_an_entry_pointed_elsewhere_leaves_its_hosts_and_limits_behind(read):
    registry = read('[suppliers.4chan]\nurl = "http://127.0.0.1:9"\nrequests_per_second = 50').registry
    assert (registry["4chan"].sites, registry["4chan"].requests_per_second) == ({"127.0.0.1:9"}, 50)
    assert registry.archives_for("4chan", "g") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[archve]", 'line 1: archve: unknown key: did you mean "archive"?'),
        ('path = "x"', "line 1: path: this key belongs under [archive]"),
        ('archive = "x"', "line 1: archive: expected a table"),
        ('watch = ["4chan/g"]', "line 1: watch: expected settings under a header with double brackets"),
        ('[archive]\ndomain = "a.example"', "line 2: archive.domain: also set founded"),
        ('[archive]\ndomain = "a.example:80"\nfounded = 2026-01-01', "no port or path"),
        ('[archive]\ndomain = "a.example"\nfounded = "01/02/2026"', "line 3: archive.founded: '01/02/2026' is not"),
        ('[archive]\noffer = ["4chan/g/1"]', "only boards"),
        ('[archive]\ncontact = "a\\nb"', "control character"),
        ('[archive]\npath = "C:\\Users"', "use single quotes"),
        ("[archive]\nmax_file_size = 0", "above 0"),
        ('[archive.s3]\nregion = "x"', "line 1: archive.s3: name the bucket"),
        ('[watch]\nboards = ["4chan/g", "4chn/v"]', "line 2: watch.boards: '4chn' is not a known supplier"),
        (WATCH + 'targets = ["4chan/v"]', "line 3: watch[1].targets: unknown key"),
        (WATCH + 'contact = "me"', "line 3: watch[1].contact: this key belongs under [archive]"),
        (WATCH + 'media = "{message}"', "'{message}' is not one of"),
        ("[[watch]]", "nothing to watch"),
        (WATCH + WATCH + 'media = "thumbnails"', "line 5: watch[2].media: 'thumbnails' is not one of"),
        (WATCH + "media = “full”", "curly quotes"),
        ("```toml\n" + WATCH, "only frame an example"),
        (WATCH + "media = full", "put text in quotes"),
        (WATCH + 'media =\u00a0"full"', "NO-BREAK SPACE"),
        (WATCH + "backfill = True", "lower case"),
        (WATCH + 'backfill = "no"', "true or false"),
        (WATCH + 'boards = ["4chan/v"]\n', "given twice"),
        (WATCH + 'every = "1h"\ncron = "@daily"', "either every or cron"),
        (WATCH + 'cron = "0 25 * * *"', "bad hour"),
        (WATCH + 'timezone = "Berlin"', 'did you mean "Europe/Berlin"?'),
        (WATCH + 'include = ["*cats"]', r"write '\*cats'"),
        (WATCH + 'include = ["\\bcat"]', "single quotes"),
        (WATCH + 'exclude = [""]', "matches every thread"),
        ('[[watch]]\nboards = ["4chan/g"', "never closed"),
        ('[[mirror]]\nurl = "http://other.example"', 'write "https://other.example"'),
        ("[[mirror]]", "name the peer"),
        ('[suppliers.x]\nengine = "vichan"', "needs url"),
        ('[suppliers.my-chan]\nengine = "vichan"', "no supplier id"),
        ('[suppliers.x]\nengine = "vichan"\nurl = "x.example"', "needs a scheme"),
        ('[suppliers."archived.moe"]\narchives = { 4chn = ["a"] }', 'did you mean "4chan"?'),
        (
            "[suppliers.4chan]\napi_rules = false\nrequests_per_second = 2",
            "line 3: suppliers.4chan.requests_per_second",
        ),
        ('[suppliers.x]\nengine = "yotsuba"\nurl = "https://a.4cdn.org"\nmin_thread_interval = 1', "10 or more"),
    ],
)
def test_a_fault_names_the_file_the_place_and_the_fix(read, text, message):
    with pytest.raises(ConfigError, match=r"^\S+my\.toml") as caught:
        read(text)
    assert message in str(caught.value)


def test_all_faults_come_at_once_and_none_causes_another(read):
    with pytest.raises(ConfigError) as caught:
        read('[[watch]]\nboards = ["x/a"]\nevry = "1h"\n[suppliers.x]\nengine = "vichn"\nurl = 1')
    assert re.findall(r"line (\d+): ([^:]+)", str(caught.value)) == [
        ("3", "watch[1].evry"),
        ("5", "suppliers.x.engine"),
        ("6", "suppliers.x.url"),
    ]


def test_a_bad_value_hides_no_other_fault_of_its_table(read):
    with pytest.raises(ConfigError) as caught:
        read('[[watch]]\nevery = "soon"\ncron = "@daily"\nlable = "x"\n[[mirror]]\nmedia = 1')
    assert re.findall(r"line (\d+): ([^:]+)", str(caught.value)) == [
        ("1", "watch[1]"),
        ("2", "watch[1].every"),
        ("3", "watch[1].cron"),
        ("4", "watch[1].lable"),
        ("5", "mirror[1]"),
        ("6", "mirror[1].media"),
    ]


def test_help_does_not_wait_for_pydantic():
    code = """if True:
        import sys, click
        from chanvault.cli import main
        for command in ([], *([name] for name in main.list_commands(click.Context(main)))):
            main([*command, "--help"], standalone_mode=False)
        sys.exit("pydantic" in sys.modules)"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "scrape [OPTIONS]" in result.stdout
