"""Writes the generated part of docs/reference/commands.md: `python -m tests.docs.commands_page`."""

import inspect
import re
from pathlib import Path

import click

from chanvault.cli import main
from tests.release.surface import command_tree

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"
MARKER = "<!-- The rest is generated from --help. To update it, run: python -m tests.docs.commands_page -->\n"
FEWEST_SHARED = 3  # options that a command must share with an earlier one, before it refers to that one


def _markdown(text):
    """Escape what Markdown would take for markup, outside code spans."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    return "".join(part if part.startswith("`") else re.sub(r"([*<|\\])", r"\\\1", part) for part in parts)


def _paragraphs(command):
    for paragraph in inspect.cleandoc(command.help).partition("\f")[0].split("\n\n"):
        if paragraph.startswith("\b\n"):  # click's mark for lines that must not be wrapped
            yield f"```text\n{paragraph[2:]}\n```"
        else:
            yield _markdown(paragraph)


def _options(command, context):
    records = (option.get_help_record(context) for option in command.params if isinstance(option, click.Option))
    return [record for record in records if record]


def _table(options):
    rows = ("| `{}` | {} |".format(flags.replace("|", r"\|"), _markdown(text)) for flags, text in options)
    return "\n".join(["| Option | Meaning |", "| --- | --- |", *rows])


def _sections():
    earlier = {}
    for name, command in command_tree(main):
        if not name or isinstance(command, click.Group):
            continue
        context = click.Context(command)
        usage = " ".join(["chanvault", name, *command.collect_usage_pieces(context)])
        options = _options(command, context)
        yield from (f"## {name}", f"`{usage if options else usage.replace(' [OPTIONS]', '')}`", *_paragraphs(command))

        closest = max(earlier, key=lambda other: len(set(options) & set(earlier[other])), default=None)
        shared = [option for option in options if option in earlier.get(closest, ())]
        if len(shared) >= FEWEST_SHARED:
            flags = ", ".join("`{}`".format(re.search(r"--[\w-]+", flags)[0]) for flags, _ in shared)
            yield f"It takes these options of [`{closest}`](#{closest.replace(' ', '-')}): {flags}."
            options = [option for option in options if option not in shared]
        earlier[name] = options
        if options:
            yield _table(options)


def current_text():
    written, marker, _ = PAGE.read_text(encoding="utf-8").partition(MARKER)
    assert marker, f"{PAGE.name} has lost the line that marks its generated part"
    return written + MARKER + "\n" + "\n\n".join(_sections()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_text(), encoding="utf-8")
