"""The limits that capture, exports, imports and mirrors share, so that whatever one writes, the others can read."""

MAX_TIME = 2**32 - 1  # of a post; the search index packs it into 32 bits
MAX_RECORD_SIZE = 256 * 1024**2  # bytes of JSON; a thread can outgrow it, and is then exported in parts
FEED_PAGE_SIZE = 8 * 1024**2  # bytes of records, after which a page of the mirror feed takes no more
