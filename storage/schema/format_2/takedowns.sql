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

-- Format 1 kept withdrawals only as text: tag:AUTHORITY:KIND/SITE/BOARD/NUMBER[_GHOST].TIME[#HASH], or
-- tag:AUTHORITY:file/SHA256. A board's name may be escaped there, and then the number and time alone must match.
CREATE TEMP TABLE withdrawals AS
WITH split AS (
    SELECT substr(tag, 5, instr(substr(tag, 5), ':') - 1) AS authority,
        substr(substr(tag, 1, instr(tag || '#', '#') - 1), 5 + instr(substr(tag, 5), ':')) AS path,
        nullif(substr(tag, instr(tag || '#', '#') + 1), '') AS hash
    FROM withdrawn_tags
)
SELECT *, substr(path, 1, instr(path, '/') - 1) AS kind, substr(path, length(rtrim(path, '0123456789._')) + 1) AS numbers
FROM split;

CREATE TEMP TABLE withdrawn_rows AS
WITH place AS (
    SELECT kind, hash, b.id AS board_id, CAST(numbers AS INTEGER) AS number,
        iif(instr(numbers, '_'), CAST(substr(numbers, instr(numbers, '_') + 1) AS INTEGER), 0) AS sub_number,
        CAST(substr(numbers, instr(numbers, '.') + 1) AS INTEGER) AS time
    FROM withdrawals w JOIN boards b USING (authority)
    WHERE kind IN ('thread', 'post') AND (instr(path, '/' || b.name || '/' || numbers) OR instr(path, '%'))
)
SELECT kind, hash, p.id AS post_id FROM place a CROSS JOIN posts p
ON (p.first_board_id, p.first_number, p.sub_number, p.time) = (a.board_id, a.number, a.sub_number, a.time)
UNION SELECT kind, hash, s.post_id FROM place a CROSS JOIN stops s
ON (s.board_id, s.number, s.time) = (a.board_id, a.number, a.time) WHERE NOT a.sub_number;

INSERT OR IGNORE INTO withdrawn_files SELECT substr(path, 6), authority FROM withdrawals WHERE kind = 'file';
INSERT OR IGNORE INTO withdrawn_attachments
SELECT f.id FROM withdrawn_rows w CROSS JOIN files f USING (post_id) WHERE hash IN (key, md5, sha256) AND NOT removed;
INSERT OR IGNORE INTO withheld_threads
SELECT t.id, 'withdrawn' FROM withdrawn_rows w CROSS JOIN posts p ON p.id = w.post_id CROSS JOIN threads t ON t.id = coalesce((
    SELECT opened.id FROM stops s JOIN hops h ON h.id = s.hop_id JOIN threads opened ON opened.id = h.thread_id
    WHERE s.post_id = p.id AND opened.opener_id = p.id
), p.thread_id)
WHERE kind = 'thread' AND t.state != 'removed';
INSERT INTO withheld_posts SELECT id, 'withdrawn' FROM posts WHERE fate IS NOT 'removed' AND id IN (
    SELECT post_id FROM withdrawn_rows WHERE kind = 'post' AND hash IS NULL
    UNION SELECT p.id FROM withheld_threads CROSS JOIN posts p USING (thread_id)
);
DROP TABLE temp.withdrawals;
DROP TABLE temp.withdrawn_rows;

-- How many of the hour's posts are erased or withheld, and so are left out of every count that is published.
ALTER TABLE activity ADD COLUMN unshown INTEGER NOT NULL DEFAULT 0;
UPDATE activity SET unshown = counted.posts
FROM (
    SELECT first_board_id AS board_id, time / 3600 AS hour, count(*) AS posts FROM posts WHERE id IN (
        SELECT id FROM posts INDEXED BY posts_removed WHERE fate = 'removed' UNION SELECT post_id FROM withheld_posts
    ) GROUP BY 1, 2
) counted
WHERE (activity.board_id, activity.hour) = (counted.board_id, counted.hour);

CREATE TRIGGER count_erased_post AFTER UPDATE OF fate ON posts
WHEN (new.fate IS 'removed') != (old.fate IS 'removed') AND NOT EXISTS (SELECT 1 FROM withheld_posts WHERE post_id = new.id)
BEGIN
    UPDATE activity SET unshown = unshown + iif(new.fate IS 'removed', 1, -1)
    WHERE (board_id, hour) = (new.first_board_id, new.time / 3600);
END;
