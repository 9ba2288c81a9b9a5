"""A thread as plain text, which says which file belongs to which post."""

from __future__ import annotations

import re
from collections.abc import Callable

from chancore import PostRecord, ThreadRecord
from publish.exports.files.paths import uploaders_name
from publish.exports.post_rows import mirror_warning_of, shown_posts, to_datetime
from publish.pages.posts import number_of

_CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")

PathOf = Callable[[PostRecord, int], str | None]  # where the post's attachment at this position is, if it was written


def transcript(record: ThreadRecord, path_of: PathOf) -> bytes:
    facts = (mirror_warning_of(record), record["subject"], record["uri"], record.get("canonical_url"))
    entries = (_entry(post, path_of) for post in shown_posts(record))
    return _CONTROLS.sub("\ufffd", "\n\n".join(["\n".join(filter(None, facts)), *entries]) + "\n").encode()


def _entry(post: PostRecord, path_of: PathOf) -> str:
    time = f"{to_datetime(post['time']):%Y-%m-%d %H:%M:%S} UTC"
    facts = (f"No. {number_of(post)}", time, post["name"], post["trip"], post["subject"])
    lines = [" ".join("  ".join(filter(None, facts)).splitlines()) + ("  [deleted]" if post["deleted"] else "")]
    for position, file in enumerate(post["files"]):
        if not file["removed"]:
            absent = f"{uploaders_name(post, file)} ({'banned by the source' if file['banned'] else 'not stored'})"
            lines.append(f"File: {path_of(post, position) or absent}")
    # Indented, so that nothing a poster typed passes for the heading of another post.
    return "\n".join([*lines, *(f"    {line}".rstrip() for line in (post["text"] or "").splitlines())])
