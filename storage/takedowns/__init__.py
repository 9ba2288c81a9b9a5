"""Hiding posts and files, erasing them, and keeping them from being stored again."""

from storage.takedowns.erase import (
    delete_unused_blobs,
    discard_posts,
    erase_files,
    erase_post,
    erase_posts,
    erase_thread,
    rebuilds_by_default,
    scrub,
    scrub_index,
    scrub_or_warn,
    scrub_warning,
)
from storage.takedowns.hiding import (
    hide_board,
    hide_files,
    hide_posts,
    keep_hidden,
    unhide_board,
    unhide_files,
    unhide_posts,
)
from storage.takedowns.leftovers import Leftovers, find_leftovers, hashes_of_attachments
from storage.takedowns.log import Kind, Takedown, log_takedown, logged_takedowns
from storage.takedowns.removals import (
    RemovalPlan,
    apply_removal,
    enforce_removals,
    plan_hash_removal,
    plan_removal,
    post_copies,
)
from storage.takedowns.remover import removed_by

__all__ = [
    "Kind",
    "Leftovers",
    "RemovalPlan",
    "Takedown",
    "apply_removal",
    "delete_unused_blobs",
    "discard_posts",
    "enforce_removals",
    "erase_files",
    "erase_post",
    "erase_posts",
    "erase_thread",
    "find_leftovers",
    "hashes_of_attachments",
    "hide_board",
    "hide_files",
    "hide_posts",
    "keep_hidden",
    "log_takedown",
    "logged_takedowns",
    "plan_hash_removal",
    "plan_removal",
    "post_copies",
    "rebuilds_by_default",
    "removed_by",
    "scrub",
    "scrub_index",
    "scrub_or_warn",
    "scrub_warning",
    "unhide_board",
    "unhide_files",
    "unhide_posts",
]
