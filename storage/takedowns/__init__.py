"""Erasing posts and files, and keeping them from being stored again."""

from storage.takedowns.erase import (
    delete_unused_blobs,
    discard_posts,
    erase_files,
    erase_post,
    erase_posts,
    erase_thread,
    rebuilds_by_default,
    scrub,
    scrub_or_warn,
    scrub_warning,
)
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
    "RemovalPlan",
    "apply_removal",
    "delete_unused_blobs",
    "discard_posts",
    "enforce_removals",
    "erase_files",
    "erase_post",
    "erase_posts",
    "erase_thread",
    "plan_hash_removal",
    "plan_removal",
    "post_copies",
    "rebuilds_by_default",
    "removed_by",
    "scrub",
    "scrub_or_warn",
    "scrub_warning",
]
