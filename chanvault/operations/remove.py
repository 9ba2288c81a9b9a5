"""What `remove` does: find what is meant, say what will go, ask, erase."""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Iterator
from typing import BinaryIO

import click

from chancore import ChanURI, MessageId, TagURI
from chancore.printable import printable
from chanvault.context import BAD_USAGE, Failure
from chanvault.operations.names import parse_name
from chanvault.output.progress import counted
from storage.database import Archive
from storage.federation.tags import find_name
from storage.read.records import Reader
from storage.takedowns import erase, removals
from storage.takedowns.removals import Plan
from storage.write import threads

_HEX = re.compile(r"(?:md5:|sha-?256:|.*tag:[^:]+:file/)?([0-9a-f]{64}|[0-9a-f]{32})", re.IGNORECASE)
_BASE64_MD5 = re.compile(r"[A-Za-z0-9+/_-]{21}[AQgw]==")  # as imageboards show it
_FIELD_BREAK = re.compile(r"""[\s,;"']+""")
_SHOWN = 10


def hashes_named(text: str) -> list[str]:
    """The hash that `text` is, in lower-case hex; nothing if it is none."""
    if match := _HEX.fullmatch(text := text.strip()):
        return [match[1].lower()]
    return [base64.urlsafe_b64decode(text).hex()] if _BASE64_MD5.fullmatch(text) else []


def hashes_in(file: BinaryIO) -> list[str]:
    """Read a plain list, `sha256sum`'s output or a CSV file. One bad line refuses it all, since it may be a typo."""
    found: list[str] = []
    data = file.read()
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        hashes = [hash for field in _FIELD_BREAK.split(line) for hash in hashes_named(field)]
        if not hashes and (found or not re.search(r"(?i)md5|sha|hash", line)):  # a heading may come first
            problem = f"line {number} of the list has no MD5 or SHA-256 hash: {line[:80]!r}; nothing was blocked"
            raise Failure(problem, BAD_USAGE)
        found += hashes
    if not found:
        raise Failure("the list has no hashes", BAD_USAGE)
    return found


def remove(archive: Archive, target: list[str] | str, reason: str | None, yes: bool) -> None:
    """`target` is a list of hashes, or the name of a thread or a post."""
    plan = _plan(archive, target)
    if not (plan.threads or plan.posts or plan.files or plan.blobs or plan.hashes):
        click.echo("Already removed.", err=True)
        return
    for line in _account(archive, plan):
        click.echo(printable(line), err=True)
    if not yes and not _confirmed():
        raise Failure("nothing was removed; give --yes to go on without being asked")
    with archive.transaction():  # the daemon may have added to the thread while we waited
        removals.carry_out(archive, _plan(archive, target), reason, time.time())
    click.echo("Removed. Export the static site again, and replace any backups that hold it.", err=True)


def scrub(archive: Archive, vacuum: bool) -> None:
    if not erase.scrub(archive, vacuum):
        raise Failure("a reader is keeping erased bytes in the write-ahead log: end it, then run this command again")
    if not vacuum and not erase.rebuilds_by_default(archive):
        click.echo("Stray bytes may remain in a database this large, until `chanvault remove --vacuum`.", err=True)


def _confirmed() -> bool:
    try:
        return click.confirm("This cannot be undone. Go on?", err=True)
    except click.Abort:
        return False


def _plan(archive: Archive, target: list[str] | str) -> Plan:
    if isinstance(target, list):
        return removals.plan_for_hashes(archive, target)
    if re.fullmatch(r"[0-9a-fA-F]{16,}", target):
        raise Failure(f"an MD5 has 32 hex digits and a SHA-256 has 64, but this has {len(target)}", BAD_USAGE)
    name = parse_name(target, archive.config.registry, archive.registry)
    whole_thread = _names_thread(name)
    found = find_name(archive, name)
    if found and threads.load(archive, found.thread_id).state == "removed":
        whole_thread = True
    if not found or not (whole_thread or found.post_id):
        raise Failure(f"{name} is not in the archive, so nothing was removed")
    return removals.plan_for(archive, found, whole_thread)


def _names_thread(name: ChanURI | MessageId | TagURI) -> bool:
    return name.post is None if isinstance(name, ChanURI) else isinstance(name, TagURI) and name.kind == "thread"


def _account(archive: Archive, plan: Plan) -> Iterator[str]:
    reader = Reader(archive)
    yield "This will erase:"
    for thread in filter(None, map(reader.thread, plan.threads)):
        yield f"  the thread {thread['uri']}  {thread['subject'] or ''}".rstrip()
    for post in filter(None, map(reader.post, () if plan.threads else plan.posts[:_SHOWN])):
        yield f"  the post {post['uri']}  {' '.join((post['text'] or '').split())[:60]}".rstrip()
    counts = {"post": plan.posts, "attachment": plan.files, "stored file": plan.blobs}
    yield "  " + ", ".join(counted(len(ids), noun) for noun, ids in counts.items())
    if plan.hashes:
        yield f"and block {len(plan.hashes)} {'hash' if len(plan.hashes) == 1 else 'hashes'}."
