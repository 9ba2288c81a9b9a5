"""The public API of chanvault: identifiers, the supplier registry and records. Bad input raises a ValueError."""

from chancore.engine import Engine, Sign
from chancore.hosts import supplier_id_for
from chancore.markup_styles import Style
from chancore.message_ids import MessageId, decode_message_id, encode_message_id
from chancore.pages import Pages
from chancore.posts import File, Notice, Place, Post, Quote, Snapshot
from chancore.records import (
    RECORD_VERSION,
    Evidence,
    FileRecord,
    Move,
    MovedPost,
    PostRecord,
    Reference,
    Revision,
    State,
    Stop,
    ThreadRecord,
)
from chancore.registry import Registry, UnknownSite
from chancore.suppliers import ENGINES, Supplier
from chancore.tags import TagURI
from chancore.uri import ChanURI

__all__ = [
    "ENGINES",
    "RECORD_VERSION",
    "ChanURI",
    "Engine",
    "Evidence",
    "File",
    "FileRecord",
    "MessageId",
    "Move",
    "MovedPost",
    "Notice",
    "Pages",
    "Place",
    "Post",
    "PostRecord",
    "Quote",
    "Reference",
    "Registry",
    "Revision",
    "Sign",
    "Snapshot",
    "State",
    "Stop",
    "Style",
    "Supplier",
    "TagURI",
    "ThreadRecord",
    "UnknownSite",
    "decode_message_id",
    "encode_message_id",
    "supplier_id_for",
]
