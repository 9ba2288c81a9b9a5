"""What an export wrote, and by which rule it chose that."""

from __future__ import annotations

from collections.abc import Iterator

from chanvault.operations.export import Exported
from chanvault.output import counted
from config.exports import ExportOptions
from storage.search import parse_query


def summary(exported: Exported, options: ExportOptions) -> Iterator[str]:
    if options.query:
        yield from parse_query(options.query).hints
    if exported.made_key:
        yield f"Made a new key in {options.key_file}. Keep it secret."
    written = counted(exported.threads, "thread")
    if exported.posts is not None and (options.query or options.sample):
        written = f"{counted(exported.posts, 'post')} in {written}"
    if (added := exported.added_files) is not None:
        written += f" and {counted(added.total(), 'new file')}"
    rules = "; ".join(_rules(options))
    if options.output or rules:
        yield f"Wrote {written}{f' to {options.output}' if options.output else ''}{f' ({rules})' if rules else ''}"
    if added and added["thumb"]:
        yield (
            f"The archive has only a thumbnail for {added['thumb']:,} of those files. "
            "To fetch full files, scrape or watch with --media full."
        )
    if options.output and not options.format and options.chosen_format == "jsonl" and "json" not in options.output.name:
        yield "The format is jsonl, since --format named no other. For a folder of pictures, give --format files."


def _rules(options: ExportOptions) -> Iterator[str]:
    if options.since is not None or options.until is not None:
        yield "--since and --until go by when a thread began"
    if options.query:
        yield "the query chose posts, and its dates go by each post's own time"
    if options.sample:
        yield f"a random sample of posts, with seed {options.seed or 0}"
    if options.whole_threads:
        yield "with the rest of their threads"
