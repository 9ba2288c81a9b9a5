"""Tag URIs (RFC 4151), and the URLs that carry them."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote

KINDS = ("post", "thread", "board", "file", "label")

_DNS_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_DOMAIN = re.compile(rf"(?:[A-Za-z0-9._-]+@)?{_DNS_LABEL}(?:\.{_DNS_LABEL})*")
_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
_PATH = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]+|%[0-9A-Fa-f]{2})*+"
_SPECIFIC = re.compile(rf"{_PATH}(?:#{_PATH})?")
_TAG = re.compile(r"(?i:tag):([^,:]*),([^:]*):(.*)", re.DOTALL)
_URL_WITH_TAG = re.compile(
    r"(https?)://([^/?#]+)(?:/[^?#]*?)??/(tag(:|%3A)[^,:/]*(?:,|%2C).*)", re.IGNORECASE | re.DOTALL
)


@dataclass(frozen=True, slots=True)
class TagURI:
    """`tag:domain,date:specific`. `specific` is as written: percent-encoded, with any query and fragment."""

    domain: str
    date: str
    specific: str

    def __post_init__(self) -> None:
        _check_authority(self.domain, self.date)
        end = match.end() if (match := _SPECIFIC.match(self.specific)) else 0
        if end < len(self.specific):
            position = len(f"tag:{self.authority}:") + end + 1
            raise ValueError(f"a tag URI's path must percent-encode {self.specific[end]!r} (position {position})")

    def __str__(self) -> str:
        return f"tag:{self.domain},{self.date}:{self.specific}"

    @classmethod
    def parse(cls, text: str) -> TagURI:
        if not (match := _TAG.fullmatch(text.strip())):
            raise ValueError(f"bad tag URI {text!r}: expected tag:domain,date:path")
        return cls(*match.groups())

    @classmethod
    def from_url(cls, url: str) -> TagURI:
        """The tag in a canonical URL or a mirror's."""
        if not (match := _URL_WITH_TAG.fullmatch(url.strip())):
            raise ValueError(f"no tag URI in {url!r}: expected https://host/…/tag:domain,date:path")
        return cls.parse(match[3] if match[4] == ":" else unquote(match[3]))

    @classmethod
    def mint(cls, authority: str, kind: str, name: str) -> TagURI:
        """The tag that `authority` ("domain,date") gives to a post, thread, board, file or label."""
        if kind not in KINDS:
            raise ValueError(f"a tag's kind is one of {', '.join(KINDS)}, not {kind!r}")
        domain, _, date = authority.partition(",")
        return cls(domain, date, f"{kind}/{quote(name)}")

    @property
    def authority(self) -> str:
        return f"{self.domain},{self.date}"

    @property
    def canonical_url(self) -> str:
        return f"https://{self.domain}/r/{self}"

    @property
    def kind(self) -> str:
        """The first segment of the path. Other people's tags may have any."""
        return self.specific.partition("/")[0]

    @property
    def name(self) -> str:
        """The rest of the path, decoded."""
        return unquote(self.specific.partition("/")[2])

    def is_canonical(self, url: str) -> bool:
        """Whether `url` carries this tag, over HTTPS, on the tag's own domain."""
        match = _URL_WITH_TAG.fullmatch(url.strip())
        if not match or match[1].lower() != "https" or match[2].lower().removesuffix(":443") != self.domain.lower():
            return False
        try:
            return "@" not in self.domain and self.from_url(url) == self
        except ValueError:
            return False


@lru_cache(maxsize=256)
def _check_authority(domain: str, date: str) -> None:
    if not _DOMAIN.fullmatch(domain):
        raise ValueError(f"a tag URI's domain must be a DNS name or an e-mail address, not {domain!r}")
    if not (match := _DATE.fullmatch(date)):
        raise ValueError(f"a tag URI's date must be YYYY, YYYY-MM or YYYY-MM-DD, not {date!r}")
    try:
        datetime.date(*(int(part or 1) for part in match.groups()))
    except ValueError:
        raise ValueError(f"a tag URI's date must be in the calendar, and {date!r} is not") from None
