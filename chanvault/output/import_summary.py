"""The summary of an import, in which every row and every file is accounted for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chanvault.output import counted
from crawler.importers.tally import MissingFile, Tally


def summary_lines(tally: Tally, examples: Sequence[MissingFile]) -> Iterator[str]:
    read = f"Read {counted(tally.posts, 'post')} in {counted(tally.threads, 'thread')}"
    added = f"added {counted(tally.added, 'post')} and {counted(tally.new_blobs, 'file')}"
    yield f"{read}; {added}{f'; skipped {tally.skipped:,}' if tally.skipped else ''}."
    yield _sum(
        f"Rows: {tally.rows:,} read",
        {"added": tally.added, "already held": tally.held, "refused": tally.refused},
        {"kept out by takedowns": tally.kept_out, "not selected": tally.not_selected},
    )
    for title, counts in (("Files", tally.files["full"]), ("Thumbnails", tally.files["thumb"])):
        if counts.expected:
            yield _sum(
                f"{title}: {counts.expected:,} expected",
                {"found": counts.found, "already held": counts.held, "missing": counts.missing},
                {"refused": counts.refused, "banned, blocked or deleted": counts.left_out},
            )
        if counts.recompressed:
            yield f"Recompressed: {counts.recompressed:,} of those found, kept with their own MD5 in extra.fetched_md5."
    if tally.not_looked_for:
        yield f"Files: {tally.not_looked_for:,} expected, and not looked for: name their folder with --media."
    if tally.passed_over:
        yield f"Passed over: {counted(tally.passed_over, 'piece')} of JSON with no thread or post."
    for missing in examples:
        yield f"Missing: {missing.path} ({'the file' if missing.kind == 'full' else 'the thumbnail'} of {missing.post})"
    if tally.missing > len(examples):
        yield f"Missing: {tally.missing - len(examples):,} more. --missing FILE lists them all."
    if tally.sources_removed:
        yield f"Moved: {counted(tally.sources_removed, 'source file')} removed."


def _sum(total: str, always: dict[str, int], if_any: dict[str, int]) -> str:
    parts = always | {name: count for name, count in if_any.items() if count}
    return f"{total} = {' + '.join(f'{count:,} {name}' for name, count in parts.items())}"
