-- Takedowns that erase nothing. storage/read/visibility.py turns them into the rule for what may be shown.

-- What the operator has hidden. These name things as their site does, so they bind every copy, whenever it arrives.
CREATE TABLE hidden_boards (supplier TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (supplier, name)) STRICT, WITHOUT ROWID;
CREATE TABLE hidden_hashes (
    hash TEXT NOT NULL,
    hidden_with TEXT NOT NULL,                    -- the post or thread that brings it back, or '' for none
    PRIMARY KEY (hash, hidden_with)
) STRICT, WITHOUT ROWID;
CREATE TABLE hidden_places (
    supplier TEXT NOT NULL,
    board TEXT NOT NULL,
    number INTEGER NOT NULL,
    sub_number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    is_thread INTEGER NOT NULL,                   -- the thread that began here, and not only the post
    PRIMARY KEY (supplier, board, number, sub_number, time, is_thread)
) STRICT, WITHOUT ROWID;

-- The rows that may not be shown, because they are 'hidden' or because their issuer has 'withdrawn' their tag.
-- All posts of a withheld thread are listed. What a hidden board holds is not, apart from posts that were moved there.
CREATE TABLE withheld_threads (
    thread_id INTEGER NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    PRIMARY KEY (thread_id, reason)
) STRICT, WITHOUT ROWID;
CREATE TABLE withheld_posts (
    post_id INTEGER NOT NULL REFERENCES posts (id) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    PRIMARY KEY (post_id, reason)
) STRICT, WITHOUT ROWID;
CREATE TABLE withdrawn_attachments (file_id INTEGER PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE) STRICT;

-- A withdrawn file goes by its hash, since a later post may bring it again.
CREATE TABLE withdrawn_files (
    sha256 TEXT NOT NULL,
    authority TEXT NOT NULL,
    PRIMARY KEY (sha256, authority)
) STRICT, WITHOUT ROWID;

-- When something in a thread was last shown again, here or by the peer that it came from. The feed passes it on.
CREATE TABLE restorations (thread_id INTEGER PRIMARY KEY REFERENCES threads (id) ON DELETE CASCADE, time REAL NOT NULL) STRICT;

-- What `removals` lists.
CREATE TABLE takedown_log (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    action TEXT NOT NULL CHECK (action IN ('hidden', 'restored', 'removed')),
    kind TEXT NOT NULL CHECK (kind IN ('board', 'thread', 'post', 'file')),
    name TEXT NOT NULL,
    reason TEXT
) STRICT;

-- Format 1 lists each post of a removed thread, at the same time as the thread.
INSERT INTO takedown_log (time, action, kind, name, reason)
SELECT removed_at, 'removed', iif(with_thread, 'thread', 'post'),
    supplier || '/' || board || '/' || number
        || iif(with_thread, '', iif(sub_number, '_' || sub_number, '') || '.' || time), reason
FROM removals WHERE with_thread OR removed_at NOT IN (SELECT removed_at FROM removals WHERE with_thread)
UNION ALL SELECT blocked_at, 'removed', 'file', hash, reason FROM blocked_hashes
ORDER BY 1;
