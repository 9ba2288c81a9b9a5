"""The one reader, from which pages, search results, exports and feeds are made."""

from storage.read.digests import with_digests
from storage.read.lists import DAY, HOUR, ListedPost, ThreadLists, ThreadSummary
from storage.read.lookup import (
    Found,
    authority_of,
    find_boards,
    find_message,
    find_name,
    find_tag,
    find_thread_of_opener,
    find_uri,
    thread_opened_by,
)
from storage.read.numbered_posts import NumberedPost, NumberedPosts
from storage.read.pasted import Ambiguous, NotHeld, full_names, hashes_of_file, parse_for, read_name, read_pasted
from storage.read.plain_posts import PlainPosts, read_plain_posts
from storage.read.pool import ArchivePool
from storage.read.post_search import PostSearch, search
from storage.read.records import Reader
from storage.read.search_filters import query_for
from storage.read.selected import LeftOut, Selected, count_selected, selected_records, thread_ids
from storage.read.selected_lists import SelectedThreadLists, SiteContents
from storage.read.selection import OfferedThread, Selection, not_held
from storage.read.site_files import SiteFile, SiteFileName, find_site_files, site_file_name
from storage.read.versions import ThreadVersions, archive_version, thread_version
from storage.read.visibility import shown_blobs
from storage.rows import last_stored_post

__all__ = [
    "DAY",
    "HOUR",
    "Ambiguous",
    "ArchivePool",
    "Found",
    "LeftOut",
    "ListedPost",
    "NotHeld",
    "NumberedPost",
    "NumberedPosts",
    "OfferedThread",
    "PlainPosts",
    "PostSearch",
    "Reader",
    "Selected",
    "SelectedThreadLists",
    "Selection",
    "SiteContents",
    "SiteFile",
    "SiteFileName",
    "ThreadLists",
    "ThreadSummary",
    "ThreadVersions",
    "archive_version",
    "authority_of",
    "count_selected",
    "find_boards",
    "find_message",
    "find_name",
    "find_site_files",
    "find_tag",
    "find_thread_of_opener",
    "find_uri",
    "full_names",
    "hashes_of_file",
    "last_stored_post",
    "not_held",
    "parse_for",
    "query_for",
    "read_name",
    "read_pasted",
    "read_plain_posts",
    "search",
    "selected_records",
    "shown_blobs",
    "site_file_name",
    "thread_ids",
    "thread_opened_by",
    "thread_version",
    "with_digests",
]  # fmt: skip
