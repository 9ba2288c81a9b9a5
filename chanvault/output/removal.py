"""What `remove` is about to erase, formatted for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from chanvault.operations.remove import Preview
from chanvault.output import counted


def describe_removal(preview: Preview) -> Iterator[str]:
    plan = preview.plan
    yield "This will erase:"
    for thread in preview.threads:
        yield f"  the thread {thread['uri']}  {thread['subject'] or ''}".rstrip()
    for post in preview.posts:
        yield f"  the post {post['uri']}  {' '.join((post['text'] or '').split())[:60]}".rstrip()
    counts = {"post": plan.posts, "attachment": plan.files, "stored file": plan.blobs}
    yield "  " + ", ".join(counted(len(ids), noun) for noun, ids in counts.items())
    if plan.hashes:
        yield f"and block {len(plan.hashes)} {'hash' if len(plan.hashes) == 1 else 'hashes'}."
