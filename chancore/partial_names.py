"""Names that only an archive can complete, such as `>>123` or a file's name. `names.parse_pasted` reads them."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace
from urllib.parse import unquote

from chancore.message_ids import MessageId, decode_message_id
from chancore.tags import TagURI
from chancore.uri import MAX_NUMBER
from chancore.values import parse_hash, read_hash


@dataclass(frozen=True, slots=True)
class Number:
    """The number of a post, with whatever else is known of it."""

    number: int
    board: str | None = None
    supplier: str | None = None
    ghost: int = 0
    time: int | None = None
    thread: int | None = None  # a number that its thread has had
    prefers_thread: bool = False  # an opening post's number then means its whole thread

    def __post_init__(self) -> None:
        if max(self.number, self.ghost, self.thread or 0) > MAX_NUMBER:
            raise ValueError("a post's number must be a whole number from 0 to 2^63-1")

    def __str__(self) -> str:
        number = f"{self.number},{self.ghost}" if self.ghost else self.number
        return f"post {number}" + (f" on {self.supplier or ''}/{self.board}/" if self.board else "")


@dataclass(frozen=True, slots=True)
class FileHash:
    hash: str  # an MD5 or a SHA-256, in lower-case hex

    def __str__(self) -> str:
        return f"the file {self.hash}"


@dataclass(frozen=True, slots=True)
class FileName:
    """The name that a site gave to a file or its thumbnail, which begins with the time of the upload."""

    stem: str  # with no extension, and no "s" for a thumbnail
    board: str | None = None

    def __str__(self) -> str:
        return f"the file {self.stem}"


PartialName = Number | FileHash | FileName

_NUMBER = r"(?P<number>[0-9]{1,30})(?:[,_](?P<ghost>[0-9]{1,9}))?"
_QUOTE = re.compile(
    rf"(?:>{{1,3}} ?/(?P<board>[^/\s]+)/|>>+ ?|no\.? ?|#[pq]?)?{_NUMBER}(?: ?(?:\([a-z -]+\)|→))*", re.IGNORECASE
)
_ANCHOR = rf"#(?:pc?|q)?{_NUMBER}"
_SHORT_PATH = re.compile(
    rf"""/?(?P<board>[^/\s]+)/(?:(?P<kind>post|thread|res|last50|last/[0-9]+)/S?)?{_NUMBER}
    (?(kind)(?:[./][^#]*)?|/?)(?P<anchor>\#.*)?""",
    re.VERBOSE,
)
_HASH_PAGE = re.compile(r".*/(?:search/(?:.*/)?)?image/(?P<hash>[A-Za-z0-9+_%=-]{22,})/?(?:page/[0-9]+/?)?")
_HASH_AS_FILE = re.compile(r"(?:.*/(?:t_|thumb-)?|(?=.*\.))(?P<hash>[0-9a-f]{64}|[0-9a-f]{32})(?:-\w+)?(?:\.\w{2,5})?")
_SITE_FILE = re.compile(
    r"""(?:.*?(?P<board>[^/]+)/(?:(?:src|thumb|full_image|redirect|(?:image|thumb)/[0-9]{4}/[0-9]{2})/)?|/)?
    (?P<stem>[0-9]{10,19}(?:-[0-9]{1,2})?)[sm]?\.(?!html?$|json$)[A-Za-z][A-Za-z0-9]{1,4}""",
    re.VERBOSE,
)
_OUR_PAGE = re.compile(
    r"""(?:.*?/)??(?:mirrored/(?P<authority>[^/]+)/)?[0-9]{4}-[0-9]{2}/(?P<kind>msg|thread|tree|gallery)/
    (?P<name>[^/?\#]+)\.(?:html|json)(?:\?[^\#]*)?(?P<anchor>\#.*)?""",
    re.VERBOSE,
)
_OUR_ANCHOR = re.compile(r"#p-(?P<supplier>[^-]+)-(?P<board>[^-]+)-(?P<number>[0-9_]+)-(?P<time>[0-9]+)")


def read_number(text: str) -> Number | None:
    """`123`, `No. 123`, `>>123` or `>>>/g/123`, also in full-width characters or with a mark such as `(OP)`."""
    found = _QUOTE.fullmatch(unicodedata.normalize("NFKC", text))
    return _number(found, found["board"]) if found else None


def read_short_path(path: str) -> Number | None:
    """`/g/123`, `/g/thread/123#456` or `/g/post/456/`."""
    if not (found := _SHORT_PATH.fullmatch(path)):
        return None
    board = unquote(found["board"])
    if anchor := re.fullmatch(_ANCHOR, found["anchor"] or ""):
        return replace(_number(anchor, board), thread=int(found["number"]))
    return replace(_number(found, board), prefers_thread=found["kind"] != "post")


def read_file(path: str) -> FileHash | FileName | None:
    """A hash, a site's name for a file, or the path of a file or of FoolFuuka's list of the posts that have it."""
    if digest := read_hash(path):
        return FileHash(digest)
    if found := _HASH_PAGE.fullmatch(path) or _HASH_AS_FILE.fullmatch(path):
        return FileHash(parse_hash(unquote(found["hash"])))
    if found := _SITE_FILE.fullmatch(path):
        return FileName(found["stem"], found["board"] and unquote(found["board"]))
    return None


def read_our_page(address: str) -> MessageId | TagURI | Number | None:
    """The page of a post or a thread, as any chanvault serves or exports it. An anchor names a post in the thread."""
    if not (page := _OUR_PAGE.fullmatch(unquote(address))):
        return None
    name = decode_message_id(page["name"]).decode()
    is_post = page["kind"] == "msg"
    if anchor := _OUR_ANCHOR.fullmatch(page["anchor"] or ""):
        board = re.sub("_([0-9a-f]+)_", lambda escape: bytes.fromhex(escape[1]).decode(), anchor["board"])
        name, is_post = f"{anchor['supplier']}/{board}/{anchor['number']}.{anchor['time']}", True
    if name.startswith("~"):  # a digest stands for a supplier and a board whose names are too long for a file
        id = MessageId.parse(f"x/x/{name.partition('/')[2]}")
        return Number(id.number, ghost=id.sub_number, time=id.time, prefers_thread=not is_post)
    id = MessageId.parse(name)
    if anchor := re.fullmatch(_ANCHOR, page["anchor"] or ""):
        # The thread may have moved, so the number need not be on the board where it began.
        return replace(_number(anchor, None), supplier=id.supplier, thread=id.number)
    if page["authority"]:
        return TagURI.mint(decode_message_id(page["authority"]).decode(), "post" if is_post else "thread", str(id))
    return id if is_post else Number(id.number, id.board, id.supplier, time=id.time, prefers_thread=True)


def _number(found: re.Match[str], board: str | None) -> Number:
    return Number(int(found["number"]), board, ghost=int(found["ghost"] or 0))
