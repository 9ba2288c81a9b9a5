"""The links, paths, commands and options that the manual names must exist."""

import re
from urllib.parse import unquote, urlsplit

import click

from chanvault.cli import main
from tests.docs.manual import PAGES, ROOT, anchors, code_spans, each_page, links
from tests.release.surface import command_tree, flags_of

SOURCE_FOLDERS = ["chancore", "chanvault", "config", "crawler", "publish", "spiders", "storage"]
SOURCE_FOLDERS += [".ci", "benchmarks", "docs", "systemd", "tests"]
COMMANDS = dict(command_tree(main))


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in links(page):
        if not (parts := urlsplit(link)).scheme:
            target = page.parent / unquote(parts.path) if parts.path else page
            if not target.exists() or (parts.fragment and parts.fragment not in anchors(target)):
                broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {ROOT / link.partition("#")[0] for link in links(PAGES[0])} == set()


@each_page
def test_source_paths_exist(page):
    def exists(word):
        if "/" in word and word.partition("/")[0] in SOURCE_FOLDERS:
            return any(ROOT.glob(word.replace("ENGINE", "vichan").rstrip("/")))
        if re.fullmatch(r"benchmarks\.\w+", word):
            return (ROOT / f"{word.replace('.', '/')}.py").exists()
        return not re.fullmatch(r"\w+\.py", word) or any(any((ROOT / top).rglob(word)) for top in SOURCE_FOLDERS)

    words = (word.rpartition("=")[2] for span in code_spans(page) for word in span.split())
    assert [word for word in words if not exists(word)] == []


@each_page
def test_commands_and_flags_in_the_text_exist(page):
    """A span such as `chanvault verify --repair`, `label list --json` or `--full`."""
    elsewhere = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "benchmarks").glob("*.py"))
    unknown = []
    for span in code_spans(page):
        words = re.sub(r"^chanvault |--(?:config|archive) \S+ ", "", span).split()
        name = max((name for name in COMMANDS if name.split() == words[: len(name.split())]), key=len)
        if span.startswith("--"):
            known = {flag for command in COMMANDS.values() for flag in flags_of(command)}
            known |= set(re.findall(r'"(--[a-z-]+)"', elsewhere))
        elif name or span.startswith("chanvault "):
            known = flags_of(COMMANDS[name])
            following = " ".join(words[len(name.split()) :])
            if span.startswith("chanvault ") and isinstance(COMMANDS[name], click.Group) and following[:1].islower():
                unknown.append(span)
        else:
            continue
        unknown += [span for flag in re.findall(r"--[a-z][a-z-]*", " ".join(words)) if flag not in {*known, "--help"}]
    assert unknown == []
