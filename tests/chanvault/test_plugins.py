"""The manual's example engine, installed as a package of its own."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from chancore import Pages, Registry, Supplier, plugins
from chanvault.cli import main
from chanvault.demo.virtual import VirtualCrawl
from config import ConfigError, load, parse_target
from crawler.http.messages import Response
from spiders import detect
from storage.database import Archive
from tests.docs.manual import ROOT, blocks

TEA, LAIN, NOW = "http://127.0.0.1:1", "http://127.0.0.1:2", 1_700_000_100
REPLY = {"id": 2, "posted": NOW - 40, "body": '&gt;&gt;1<br>Yes, <span class="steam">oolong</span>'}
PAGES = {
    f"{TEA}/a/threads.json": [{"id": 1, "count": 1, "bumped": NOW - 40}],
    f"{TEA}/a/1.json": {"id": 1, "posted": NOW - 100, "body": "Tea?", "replies": [REPLY]},
    f"{LAIN}/a/catalog.json": [{"threads": [{"no": 1, "time": NOW - 100, "com": "Coffee?", "replies": 0}]}],
    f"{LAIN}/a/res/1.json": {"posts": [{"no": 1, "time": NOW - 100, "com": "Coffee?"}]},
}
TEA_ENTRY = f'[suppliers.tea]\nengine = "teapot"\nurl = "{TEA}"\n'
LAIN_ENTRY = f'[suppliers.lain]\nengine = "vichan"\nurl = "{LAIN}"\n'
WATCH = '[[watch]]\nboards = ["tea/a", "lain/a"]\nmedia = "none"\n'


def example(language):
    [block] = (block for block in blocks(language) if block.place.startswith("adding-an-engine.md"))
    return block.text


def forget_plugins():
    plugins._entry_points.cache_clear()
    plugins._load.cache_clear()
    sys.modules.pop("teapot", None)


class Machine:
    """A folder of installed packages, a config and an archive."""

    def __init__(self, folder):
        self.folder, self.packages, self.config = folder, folder / "packages", folder / "chanvault.toml"
        self.packages.mkdir()
        self.config.write_text(TEA_ENTRY + LAIN_ENTRY + WATCH)

    def install(self, source=None):
        """Write the files that an installer would, which needs no build back end."""
        project = tomllib.loads(example("toml"))["project"]
        [(group, entries)] = project["entry-points"].items()
        (info := self.packages / f"{project['name']}-{project['version']}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}")
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, entries.items())]))
        (self.packages / "teapot.py").write_text(source or example("python"))
        forget_plugins()

    def uninstall(self):
        shutil.rmtree(self.packages)
        forget_plugins()

    def scrape(self, *targets):
        def answer(url, headers, now):
            return Response(url, 200, json.dumps(PAGES[url]).encode()) if url in PAGES else Response(url, 404)

        config = load(self.config)
        with Archive.write(config) as archive:
            return VirtualCrawl(archive, answer, NOW).scrape(parse_target(text, config.registry) for text in targets)

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(main, ["--config", self.config, *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def thread_page(self):
        shutil.rmtree(site := self.folder / "site", ignore_errors=True)
        self.run("export", "tea/a", "--format", "html", "--output", site)
        return "".join(page.read_text() for page in site.rglob("*.html"))


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    monkeypatch.syspath_prepend(machine.packages)
    yield machine
    forget_plugins()


@pytest.mark.parametrize("entry", [TEA_ENTRY, ""], ids=["still in the config", "taken out of it"])
def test_a_plugin_archives_a_board_that_still_reads_when_it_is_gone(machine, entry):
    machine.install()
    assert machine.scrape() == []
    assert '<span class="spoiler">oolong</span>' in machine.thread_page()
    exported = machine.run("export", "tea/a").stdout
    assert [post["text"] for post in json.loads(exported)["posts"]] == ["Tea?", ">>1\nYes, oolong"]

    machine.uninstall()
    machine.config.write_text(entry)
    assert machine.run("export", "tea/a").stdout == exported
    assert f'href="{TEA}/a/cup/1' in (page := machine.thread_page()) and "oolong" in page
    assert json.loads(machine.run("resolve", "--json", f"{TEA}/a/cup/1#sip2").stdout)["uri"].startswith("chan:tea/a/1")
    (dump := machine.folder / "tea.jsonl").write_text(exported)
    machine.run("--archive", machine.folder / "copy", "import", dump)
    assert "oolong" in machine.run("--archive", machine.folder / "copy", "search", "oolong").stdout


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import kettle", "'teapot' (teapot:TeapotSpider) failed to load: ModuleNotFoundError"),
        ("raise SystemExit(3)", "failed to load: SystemExit"),
        ("TeapotSpider = 1", "must be a subclass of EngineSpider"),
        (example("python").replace('name = "teapot"', 'name = "kettle"'), "must have the same name"),
        (example("python").replace("cup/{number}", "cup"), "must have one {board} and one {number}"),
        (None, "no engine called 'teapot' is installed"),
    ],
    ids=["import", "exit", "type", "name", "shape", "absent"],
)
def test_a_broken_plugin_is_named_and_costs_only_its_own_sites(machine, source, reason):
    if source:
        machine.install(source)
    [problem] = machine.scrape()
    assert "tea/a" in problem and reason in problem
    assert json.loads(machine.run("export").stdout)["suppliers"] == ["lain"]
    assert machine.scrape("lain/a") == [] and len(machine.scrape("lain/a", "tea/a/1")) == 1
    assert reason in machine.run("status").stdout
    for command in (["scrape"], ["watch", "add"]):
        assert reason in machine.run(*command, "tea/a", status=2).stderr


def test_a_watched_url_that_needs_a_missing_plugin_costs_only_itself(machine, caplog):
    machine.config.write_text(f'{TEA_ENTRY}{LAIN_ENTRY}[[watch]]\nthreads = ["{TEA}/a/cup/1", "lain/a/1"]')
    assert [str(target) for target in load(machine.config).watches[0].targets] == ["chan:lain/a/1"]
    assert "a watch is left out" in caplog.text
    machine.install()
    assert len(load(machine.config).watches[0].targets) == 2


def test_a_plugin_imports_its_saved_threads(machine):
    machine.install()
    (saved := machine.folder / "saved.json").write_text(json.dumps(PAGES[f"{TEA}/a/1.json"]))
    assert "added 2 posts" in machine.run("import", saved, "--supplier", "tea", "--board", "a").stderr


def test_a_plugins_site_is_detected_by_its_signs_and_its_page_shape(machine):
    machine.install()
    url, body = f"{TEA}/boards/a/cup/1", json.dumps(PAGES[f"{TEA}/a/threads.json"]).encode()
    [probe] = (probe for probe in detect.probes(url) if detect.recognises(probe, body))
    assert probe[:3] == ("teapot", f"{TEA}/boards", f"{TEA}/boards/a/threads.json")
    assert detect.place_in(url, "teapot") == ("a", 1) and not detect.recognises(probe, b"{}")


def test_reading_the_config_imports_no_plugin(machine):
    machine.install()
    code = "import sys, config; print(config.load().registry['tea'].engine, {'teapot', 'scrapy'} & set(sys.modules))"
    environment = {"PYTHONPATH": f"{machine.packages}:{ROOT}"}
    said = subprocess.run([sys.executable, "-c", code], cwd=machine.folder, env=environment, capture_output=True)
    assert (said.stdout, said.stderr) == (b"teapot set()\n", b"")


def test_a_typo_of_a_plugins_name_is_a_fault_of_the_config(machine):
    machine.install()
    machine.config.write_text(TEA_ENTRY.replace("teapot", "tepot"))
    with pytest.raises(ConfigError, match='did you mean "teapot"'):
        load(machine.config)


def test_stored_page_shapes_give_links_both_ways():
    pages = Pages("read.php?b={board}&t={number}", "list.php?b={board}", anchor="m")
    site = Supplier.from_dict(Supplier("tea", "", "kettle", f"{TEA}/x", plugin_pages=pages).to_dict())
    registry, url = Registry([site]), f"{TEA}/x/read.php?b=%CE%BB&t=5#m6"
    assert registry.urls_for(registry.uri_for(url)) == [url] and not site.readable
    assert registry.board_for(site.board_url("λ")) == ("tea", "λ")


@pytest.mark.parametrize(
    "shape", ["{board.__class__}/{number}", "/{board}/{number}", '{board}/"{number}', 7, "{board}"]
)
def test_a_stored_page_shape_from_elsewhere_is_checked(shape):
    with pytest.raises(ValueError, match="thread"):
        Supplier.from_dict({"id": "tea", "engine": "kettle", "url": TEA, "plugin_pages": {"thread": shape}})
