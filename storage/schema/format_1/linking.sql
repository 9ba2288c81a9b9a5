-- Tombstones, labels, crossposts and mirrors.

CREATE INDEX posts_removed ON posts (thread_id) WHERE fate = 'removed';
CREATE INDEX files_removed ON files (post_id) WHERE removed;

-- What the operator removed, by each place where the post stood. Unlike a peer's tombstone, it binds every copy.
CREATE TABLE removals (
    supplier TEXT NOT NULL,
    board TEXT NOT NULL,
    number INTEGER NOT NULL,
    sub_number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    with_thread INTEGER NOT NULL,                 -- the post opened a thread that went whole
    reason TEXT,
    removed_at REAL NOT NULL,
    PRIMARY KEY (supplier, board, number, sub_number, time)
) STRICT, WITHOUT ROWID;

-- Other archives' tags that their own domain, when asked, said were removed.
CREATE TABLE withdrawn_tags (tag TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Files that were erased with their posts, whose tags answer as tombstones.
CREATE TABLE erased_blobs (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE label_matches (
    label TEXT NOT NULL,
    tag TEXT NOT NULL,                            -- of another archive's label
    returned_at REAL,                             -- when that archive was last seen to declare the same
    PRIMARY KEY (label, tag)
) STRICT, WITHOUT ROWID;

-- The labels that a mirrored thread has in the archive that issued it. Ours are in thread_labels.
CREATE TABLE mirrored_labels (
    label TEXT NOT NULL,
    thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    PRIMARY KEY (label, thread_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX mirrored_labels_by_thread ON mirrored_labels (thread_id);

-- Each thread by its opening post's digest or, with no text, its first file: smaller than an index on all posts.
CREATE TABLE openings (thread_id INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE, mark ANY NOT NULL) STRICT;
CREATE INDEX openings_by_mark ON openings (mark);

CREATE VIEW opening_marks AS
SELECT t.id AS thread_id, coalesce(p.digest, (SELECT coalesce(md5, key) FROM files WHERE post_id = p.id)) AS mark
FROM threads t JOIN posts p ON p.id = t.opener_id;

CREATE TRIGGER mark_opening AFTER UPDATE OF opener_id ON threads BEGIN
    INSERT INTO openings SELECT * FROM opening_marks WHERE thread_id = new.id AND mark IS NOT NULL
    ON CONFLICT DO UPDATE SET mark = excluded.mark WHERE mark != excluded.mark;
END;

-- Threads in the order of their last change. A position is at least the time in microseconds, so that an archive
-- restored from a backup never hands out one that a follower has already passed.
CREATE TABLE feed (
    position INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL UNIQUE REFERENCES threads ON DELETE CASCADE
) STRICT;

CREATE TRIGGER feed_change AFTER UPDATE OF change ON threads BEGIN
    INSERT INTO feed
    SELECT max(coalesce(max(position), 0) + 1, CAST((julianday() - 2440587.5) * 86400e6 AS INTEGER)), new.id
    FROM feed WHERE true ON CONFLICT (thread_id) DO UPDATE SET position = excluded.position;
END;

-- The archives that this one follows.
CREATE TABLE peers (
    domain TEXT PRIMARY KEY,
    cursor TEXT,
    media TEXT,                                   -- the setting under which the cursor got this far
    canonical_base TEXT,                          -- what its WebFinger puts before a tag to make the canonical URL
    retry_at REAL NOT NULL DEFAULT 0              -- by its own Retry-After
) STRICT, WITHOUT ROWID;

-- Files that a peer says it holds and we still lack.
CREATE TABLE peer_files (
    domain TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (domain, sha256)
) STRICT, WITHOUT ROWID;
