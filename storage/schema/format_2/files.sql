-- Which files are wanted, and the order in which they are fetched.

ALTER TABLE tracks ADD COLUMN file_rules TEXT;    -- JSON: the types and size that each of its watches takes; null for all

ALTER TABLE media_jobs ADD COLUMN tier INTEGER NOT NULL DEFAULT 2;      -- 0 named by hand, 1 of a new post, 2 backlog
ALTER TABLE media_jobs ADD COLUMN rank REAL NOT NULL DEFAULT 0;         -- the highest of a tier goes first
ALTER TABLE media_jobs ADD COLUMN is_video INTEGER NOT NULL DEFAULT 0;
ALTER TABLE media_jobs ADD COLUMN put_off INTEGER NOT NULL DEFAULT 0;   -- it is out of the order until `due`
ALTER TABLE media_jobs ADD COLUMN max_size INTEGER;                     -- its watch's own limit
ALTER TABLE media_jobs ADD COLUMN pass REAL;                            -- the start of the last `scrape TARGET` that took it
ALTER TABLE media_jobs ADD COLUMN board_id INTEGER;
ALTER TABLE media_jobs ADD COLUMN period INTEGER;                       -- its row of `file_counts`, if the post is recent

UPDATE media_jobs SET put_off = failures > 0,
    is_video = kind = 'full' AND (urls LIKE '%.webm"%' OR urls LIKE '%.mp4"%'),
    (rank, board_id) = (
        SELECT coalesce(max(p.time), 0), t.board_id FROM files f JOIN posts p ON p.id = f.post_id
        JOIN threads t ON t.id = p.thread_id WHERE f.id = file_id
    );
CREATE INDEX media_jobs_in_order ON media_jobs (host, tier, kind, is_video, rank) WHERE due IS NOT NULL AND NOT put_off;
CREATE INDEX media_jobs_in_pass ON media_jobs (pass, host, tier, kind, is_video, rank)
WHERE due IS NOT NULL AND NOT put_off AND pass IS NOT NULL;
CREATE INDEX media_jobs_put_off ON media_jobs (host, due) WHERE put_off;

-- What the crawler has learnt about each host of files.
CREATE TABLE media_hosts (
    host TEXT PRIMARY KEY,
    video_slowdown REAL NOT NULL,                 -- the factor by which refusals have lengthened the gap between videos
    video_refusals INTEGER NOT NULL,              -- in a row
    next_video_at REAL NOT NULL,
    probe_misses INTEGER NOT NULL,                -- requests in a row for files of vanished posts that found nothing
    probed_at REAL NOT NULL,
    address_forms TEXT NOT NULL,                  -- JSON: the folder and extension that last worked, by kind and upload
    demand REAL NOT NULL,                         -- requests a second that the files of new posts need
    budget REAL NOT NULL,
    measured_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- The wanted files and thumbnails of recent posts, so that `status` need not read the posts.
CREATE TABLE file_counts (
    period INTEGER NOT NULL,                      -- the time of posting / 600
    board_id INTEGER NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,
    missing INTEGER NOT NULL DEFAULT 0,           -- still queued, or given up
    PRIMARY KEY (period, board_id)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_queued_file AFTER INSERT ON media_jobs WHEN new.period IS NOT NULL BEGIN
    INSERT INTO file_counts (period, board_id, missing) VALUES (new.period, new.board_id, 1)
    ON CONFLICT DO UPDATE SET missing = missing + 1;
END;
CREATE TRIGGER count_dequeued_file AFTER DELETE ON media_jobs WHEN old.period IS NOT NULL BEGIN
    UPDATE file_counts SET missing = missing - 1 WHERE period = old.period AND board_id = old.board_id;
END;

-- Attachments whose full file `prune` has given up. They keep their hashes, and no watch fetches them again.
CREATE TABLE pruned_files (file_id INTEGER PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE) STRICT;

-- Bytes that a site has served in place of many different files. They are refused from then on.
CREATE TABLE placeholders (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Each blob counts towards the board that first had it. 0 is no board: tracing a large archive's would take minutes.
ALTER TABLE blobs ADD COLUMN counted_board INTEGER NOT NULL DEFAULT 0;
UPDATE blobs SET counted_board = coalesce((
    SELECT t.board_id FROM files f JOIN posts p ON p.id = f.post_id JOIN threads t ON t.id = p.thread_id
    WHERE f.sha256 = blobs.sha256 OR f.thumb_sha256 = blobs.sha256
), 0) WHERE (SELECT count(*) FROM blobs) <= 200000;

CREATE TABLE media_bytes (board_id INTEGER PRIMARY KEY, bytes INTEGER NOT NULL) STRICT;
INSERT INTO media_bytes SELECT counted_board, sum(size) FROM blobs GROUP BY counted_board;
CREATE TRIGGER count_new_blob AFTER INSERT ON blobs BEGIN
    INSERT INTO media_bytes VALUES (new.counted_board, new.size) ON CONFLICT DO UPDATE SET bytes = bytes + new.size;
END;
CREATE TRIGGER count_changed_blob AFTER UPDATE OF counted_board, size ON blobs BEGIN
    UPDATE media_bytes SET bytes = bytes - old.size WHERE board_id = old.counted_board;
    INSERT INTO media_bytes VALUES (new.counted_board, new.size) ON CONFLICT DO UPDATE SET bytes = bytes + new.size;
END;
CREATE TRIGGER count_deleted_blob AFTER DELETE ON blobs BEGIN
    UPDATE media_bytes SET bytes = bytes - old.size WHERE board_id = old.counted_board;
END;
