"""A mail message for each post, threaded by its quotes."""

from __future__ import annotations

import binascii
import re
import time
from collections.abc import Iterable, Iterator
from email.header import Header
from email.utils import formataddr, formatdate
from pathlib import Path

from chancore import PostRecord, ThreadRecord
from publish.exports.output import new_stream
from publish.exports.post_rows import canonical_url, is_hidden, mirror_warning_of, shown_posts
from storage.database import Archive

DOMAIN = "chanvault.invalid"  # the same for every archive, so that their mailboxes thread together
SENDER = f"anonymous@{DOMAIN}"
MAX_REFERENCES = 20
MAX_HEADER = 200  # characters

_NOT_IN_AN_ATOM = re.compile(r"[^A-Za-z0-9/_.+=-]|(?<=\.)\.|^\.")
_SEPARATOR = re.compile(rb"^(>*)F(?=rom )", re.MULTILINE)
_NEEDS_ENCODING = re.compile(rb"^>*From |[\0-\x08\x0b-\x1f]|^[^\n]{900}", re.MULTILINE)


def export(archive: Archive, records: Iterable[ThreadRecord], output: Path | None) -> None:
    with new_stream(output) as stream:
        for record in records:
            stream.writelines(_messages(record))


def mail_id(message_id: str) -> str:
    atom = _NOT_IN_AN_ATOM.sub(lambda found: "".join(f"{{{octet:02x}}}" for octet in found[0].encode()), message_id)
    return f"<{atom}@{DOMAIN}>"


def _messages(record: ThreadRecord) -> Iterator[bytes]:
    """A post's parent is the first earlier one that it quotes, else the opening post."""
    posts = sorted(shown_posts(record), key=lambda post: post["message_id"] != record["message_id"])
    ancestors: dict[str, list[str]] = {}
    for post in posts:
        parent = next((id for id in (*post["quotes"], posts[0]["message_id"]) if id in ancestors), None)
        line = [*ancestors[parent], parent] if parent else []
        ancestors[post["message_id"]] = line = line[:1] + line[1:][1 - MAX_REFERENCES :]
        yield _message(record, post, line)


def _message(record: ThreadRecord, post: PostRecord, ancestors: list[str]) -> bytes:
    topic = record["subject"] or f"/{record['boards'][-1]}/ No. {record['ids'][-1]}"
    encoding, body = _body(post)
    headers = {
        "From": _sender(" ".join(filter(None, (post["name"] or "Anonymous", post["trip"])))),
        "Date": formatdate(post["time"], usegmt=True).replace("GMT", "+0000"),
        "Subject": _header(post["subject"] or (f"Re: {topic}" if ancestors else topic)),
        "Message-ID": mail_id(post["message_id"]),
        "In-Reply-To": ancestors and mail_id(ancestors[-1]),
        "References": "\n ".join(map(mail_id, ancestors)),
        "Archived-At": (url := canonical_url(post)) and f"<{url}>",
        "Comments": mirror_warning_of(record),
        "X-Chan-URI": post["uri"],
        "X-Chan-Deleted": post["deleted"] and "yes",
        "X-Chan-Matched": post.get("matched") and "yes",
        "X-Chan-Hidden": is_hidden(post) and "yes",
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=utf-8",
        "Content-Transfer-Encoding": encoding,
    }
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    return f"From {SENDER} {time.asctime(time.gmtime(post['time']))}\n{head}\n".encode() + body + b"\n"


def _one_line(text: str) -> str:
    return " ".join("".join(c if c >= " " else " " for c in text[:MAX_HEADER]).split())


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and "=?" not in text  # a reader would decode what follows that


def _header(text: str) -> str:
    line = _one_line(text)
    return line if _is_plain(line) else Header(line, "utf-8", header_name="Subject").encode()


def _sender(name: str) -> str:
    line = _one_line(name)
    return formataddr((line, SENDER)) if _is_plain(line) else f"{Header(line, 'utf-8', 900).encode()} <{SENDER}>"


def _body(post: PostRecord) -> tuple[str, bytes]:
    """Readers disagree on how a line that starts with "From " is escaped, so no such line is written."""
    files = [f"[file: {_one_line(file['name'] or 'unnamed')}]" for file in post["files"] if not file["removed"]]
    body = ("\n\n".join(filter(None, (post["text"], "\n".join(files)))) + "\n").encode()
    if not _NEEDS_ENCODING.search(body):
        return "8bit", body
    lines = (binascii.b2a_qp(line, istext=False) for line in body.split(b"\n"))
    return "quoted-printable", _SEPARATOR.sub(rb"\1=46", b"\n".join(lines))
