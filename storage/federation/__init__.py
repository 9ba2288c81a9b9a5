"""What ties an archive to others: tags, the mirror feed, peers, copies, crossposts and labels."""

from storage.federation.copies import copy_sources, discard_copy, erase_copy, erase_withdrawn
from storage.federation.crossposts import related_threads
from storage.federation.feed import feed_page, offered_blob, offered_boards
from storage.federation.labels import Labels, Relation
from storage.federation.peers import PeerState
from storage.federation.resources import Resource, Resources, mirror_warning
from storage.federation.restorations import awaits_restoration, forget_withdrawals, note_restoration
from storage.federation.tags import canonical_url, own_domain, withdraw

__all__ = [
    "Labels",
    "PeerState",
    "Relation",
    "Resource",
    "Resources",
    "awaits_restoration",
    "canonical_url",
    "copy_sources",
    "discard_copy",
    "erase_copy",
    "erase_withdrawn",
    "feed_page",
    "forget_withdrawals",
    "mirror_warning",
    "note_restoration",
    "offered_blob",
    "offered_boards",
    "own_domain",
    "related_threads",
    "withdraw",
]  # fmt: skip
