-- The targets that commands have asked to follow. `Source` in storage/queue/watches.py explains each kind of row.
CREATE TABLE watches (
    id INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    source TEXT NOT NULL,
    options TEXT NOT NULL DEFAULT '{}',           -- JSON: keys of [[watch]]
    pending INTEGER NOT NULL DEFAULT 1,           -- no crawler has acted on it since it was last asked for
    full INTEGER NOT NULL DEFAULT 0,              -- its first pass is a `scrape --full`
    started_at REAL,
    error TEXT,                                   -- why the crawler's config can't follow it
    config_file TEXT,
    UNIQUE (target, source)
) STRICT;

-- Threads that were taken out of a watched board.
CREATE TABLE dropped_threads (
    board_id INTEGER NOT NULL REFERENCES boards (id),
    number INTEGER NOT NULL,
    dropped_at REAL NOT NULL,                     -- a thread that starts later only reuses the number
    PRIMARY KEY (board_id, number)
) STRICT, WITHOUT ROWID;

-- Format 1's hand-overs become watches. Their table stays, empty, since an older daemon may still be reading it.
INSERT INTO watches (target, source, options, full)
SELECT target, iif(target GLOB 'chan:*', 'command', 'scrape'), options, full FROM handovers WHERE true ORDER BY id
ON CONFLICT DO UPDATE SET options = json_patch(options, excluded.options), full = max(full, excluded.full);
DELETE FROM handovers;
