"""The shape of a thread record from outside: the type and range of each field, and what an absent one means."""

from typing import Annotated, Any, NotRequired, TypeVar

from pydantic import AfterValidator, FailFast, Field, StringConstraints, TypeAdapter
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from chancore import Evidence, State
from chancore.limits import MAX_TIME
from chancore.uri import MAX_NUMBER


def _web_address(url: str) -> str | None:
    return url if url[:8].lower().startswith(("http://", "https://")) else None


Number = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
Time = Annotated[int, Field(ge=0, le=MAX_TIME)]
SupplierId = Annotated[str, StringConstraints(pattern=r"^[a-z0-9.]+$")]

Text = Annotated[str | None, Field(default=None)]
Flag = Annotated[bool, Field(default=False)]
Size = Annotated[Number | None, Field(default=None)]
Moment = Annotated[Time | None, Field(default=None)]
Extra = Annotated[dict[str, Any], Field(default_factory=dict)]
Url = Annotated[Annotated[str, AfterValidator(_web_address)] | None, Field(default=None)]
Md5 = Annotated[Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$", to_lower=True)] | None, Field(None)]
Sha256 = Annotated[Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{64}$", to_lower=True)] | None, Field(None)]
T = TypeVar("T")
List = Annotated[list[T], FailFast()]  # an error for each of a million bad items would take gigabytes
_OR_EMPTY: Any = Field(default_factory=list)


class _File(TypedDict):
    name: Text
    size: Size
    md5: Md5
    sha256: Sha256
    thumb_sha256: Sha256
    stored: Flag
    spoiler: Flag
    deleted: Flag
    deleted_at: Moment
    width: Size
    height: Size
    key: Text
    url: Url
    thumb_url: Url
    type: Text
    thumb_type: Text
    banned: Flag
    removed: Flag
    hidden: NotRequired[bool]
    extra: Extra


class _Revision(TypedDict):
    replaced_at: Annotated[Time, Field(default=0)]
    name: Text
    trip: Text
    subject: Text
    text: Text
    html: Text


class _Reference(TypedDict):
    board: str
    number: Number
    message_id: Text
    sub_number: NotRequired[Number]


class _Stop(TypedDict):
    board: str
    thread: Number
    number: Number
    time: Time


class _Post(TypedDict):
    uri: str
    message_id: str
    number: NotRequired[Number]
    time: NotRequired[Time]
    captured_at: Moment
    suppliers: Annotated[List[SupplierId], _OR_EMPTY]
    name: Text
    trip: Text
    capcode: Text
    poster_id: Text
    country: Text
    subject: Text
    text: Text
    html: Text
    ghost: Flag
    deleted: Flag
    deleted_at: Moment
    quotes: Annotated[List[str], _OR_EMPTY]
    revisions: Annotated[List[_Revision], _OR_EMPTY]
    files: Annotated[List[_File], _OR_EMPTY]
    extra: Extra
    references: NotRequired[List[_Reference]]
    tag: NotRequired[str]
    removed: NotRequired[bool]
    hidden: NotRequired[bool]
    sub_number: NotRequired[Number]
    stable_id: NotRequired[str]
    rolled_off_at: NotRequired[Time]
    left_behind_at: NotRequired[Time]
    stops: NotRequired[List[_Stop]]
    aliases: NotRequired[List[str]]
    digest: NotRequired[Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]]


class _Move(TypedDict):
    board: str
    id: Number
    ts: Moment
    evidence: Annotated[Evidence | None, Field(default=None)]
    noticed_at: Moment


class _MovedPost(TypedDict):
    message_id: str
    uri: str


class _Thread(TypedDict):
    version: int
    uri: str
    message_id: Text
    ts: Time
    suppliers: Annotated[List[SupplierId], _OR_EMPTY]
    boards: Annotated[List[str], _OR_EMPTY]
    ids: Annotated[List[Number], _OR_EMPTY]
    subject: Text
    state: State
    first_seen: Moment
    last_seen: Moment
    ended_at: Moment
    moves: Annotated[List[_Move], _OR_EMPTY]
    merged_into: Text
    moved_posts: Annotated[List[_MovedPost], _OR_EMPTY]
    labels: Annotated[List[Annotated[str, StringConstraints(min_length=1)]], _OR_EMPTY]
    registry: Annotated[dict[str, dict[str, Any]], Field(default_factory=dict)]
    posts: List[_Post]
    hidden: NotRequired[bool]
    tag: NotRequired[str]
    canonical_url: NotRequired[str]
    mirrored_from: NotRequired[str]


THREAD: TypeAdapter[Any] = TypeAdapter(_Thread)
POST: TypeAdapter[Any] = TypeAdapter(_Post)
