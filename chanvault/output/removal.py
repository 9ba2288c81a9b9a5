"""What a takedown reaches and what it leaves public, formatted for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from chanvault.errors import Failure
from chanvault.operations.takedown_subjects import PREVIEWED, Preview
from chanvault.output import counted, say


def say_reach(heading: str, preview: Preview, erases: bool) -> None:
    plan = preview.plan
    hashes = f"{len(plan.hashes):,} {'hash' if len(plan.hashes) == 1 else 'hashes'}"
    if erases and only_blocks(preview):
        say(f"The archive holds no such file, so all there is to do is to block {hashes}.")
        return
    say(heading)
    for board in preview.boards:
        say(f"  the board {board}")
    for thread in preview.threads:
        say(f"  the thread {thread['uri']}  {thread['subject'] or ''}".rstrip())
    for post in preview.posts:
        say(f"  the post {post['uri']}  {' '.join((post['text'] or '').split())[:60]}".rstrip())
    if not plan.is_empty:
        counts = {"post": plan.posts, "attachment": plan.files} | ({"stored file": plan.blobs} if erases else {})
        say("  " + ", ".join(counted(len(ids), noun) for noun, ids in counts.items()))
    if plan.hashes and erases:
        say(f"and block {hashes}.")


def only_blocks(preview: Preview) -> bool:
    plan = preview.plan
    return bool(plan.hashes) and not (preview.boards or preview.threads or plan.posts or plan.files or plan.blobs)


def say_leftovers(preview: Preview) -> None:
    if only_blocks(preview):
        return
    same_file, quoting = preview.leftovers
    _say_list(f"Still public: the same file on {counted(len(same_file), 'other post')} (see --with-files)", same_file)
    _say_list(f"Still public: quotes of it in {counted(len(quoting), 'post')}", quoting)
    _say_list("These exports may hold it until you run them again", preview.exports)
    say(f"{'Other earlier' if preview.exports else 'Earlier'} exports and backups are yours to replace.")


def _say_list(heading: str, items: Sequence[object]) -> None:
    if items:
        say(f"{heading}:")
    for item in items[:PREVIEWED]:
        say(f"  {item}")
    if len(items) > PREVIEWED:
        say(f"  and {len(items) - PREVIEWED:,} more")


def report_problems(problems: Sequence[str]) -> None:
    for problem in problems:
        say(problem)
    if problems:
        raise Failure(f"{counted(len(problems), 'name')} could not be acted on")
