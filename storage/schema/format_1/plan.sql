-- The crawler's plan. Losing it would cost requests, never posts.

CREATE TABLE listings (
    board_id INTEGER PRIMARY KEY REFERENCES boards,
    numbers TEXT NOT NULL DEFAULT '[]',           -- the catalog's threads, in its order
    listed_at REAL,
    changed_at REAL,
    modified REAL,                                -- by the site's clock
    validator TEXT,
    pace REAL,                                    -- posts a second
    lag REAL,                                     -- mean seconds from posting to capture, lately
    wanted_at REAL,                               -- a look was asked for, by a schedule or by hand
    retry_at REAL NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    blanks INTEGER NOT NULL DEFAULT 0,            -- empty or missing catalogs in a row
    error TEXT,
    error_at REAL
) STRICT;

-- One row for each thread that is being followed, with its next visit.
CREATE TABLE tracks (
    id INTEGER PRIMARY KEY,
    supplier TEXT NOT NULL,
    board_id INTEGER NOT NULL REFERENCES boards,
    number INTEGER NOT NULL,
    thread_id INTEGER,
    watch_board_id INTEGER,                       -- whose watch brought it; null for a thread named by hand
    media TEXT NOT NULL,
    failover INTEGER NOT NULL,
    labels TEXT NOT NULL,
    listed INTEGER NOT NULL,
    cyclic INTEGER NOT NULL,
    absent_at REAL,                               -- the last look at its board that did not list it
    signature TEXT,
    reply_count INTEGER,
    missing INTEGER NOT NULL,
    tier INTEGER,                                 -- null: never to be fetched
    weight REAL NOT NULL,
    since REAL NOT NULL,
    due REAL NOT NULL,
    whole INTEGER NOT NULL,                       -- a tail will not do
    fetched_at REAL,
    changed_at REAL,
    modified REAL,
    validator TEXT,
    tail_validator TEXT,
    failures INTEGER NOT NULL,
    not_found INTEGER NOT NULL,
    doubted INTEGER NOT NULL,
    verdict TEXT,                                 -- its state, should it turn out to have ended
    expects INTEGER,                              -- the thread that is said to have moved here
    ts INTEGER,                                   -- which holder of the number is wanted
    UNIQUE (board_id, number)
) STRICT;
CREATE INDEX tracks_by_due ON tracks (supplier, tier, due);
CREATE INDEX tracks_by_weight ON tracks (supplier, tier, weight);
CREATE INDEX tracks_by_thread ON tracks (thread_id);

-- Lists to fetch once: a site's boards, a board's archive or log, another board's catalog.
CREATE TABLE errands (
    id INTEGER PRIMARY KEY,
    supplier TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    board_id INTEGER,
    detail INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    UNIQUE (supplier, kind, url, detail)
) STRICT;

CREATE TABLE media_jobs (
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('thumb', 'full')),
    supplier TEXT NOT NULL,
    host TEXT NOT NULL,
    urls TEXT NOT NULL,                           -- JSON, likeliest first
    failover INTEGER NOT NULL DEFAULT 0,          -- archives are asked for it if it can't be had
    due REAL,                                     -- null: given up, until `scrape --full`
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    PRIMARY KEY (file_id, kind)
) STRICT, WITHOUT ROWID;
CREATE INDEX media_jobs_by_due ON media_jobs (host, due);

CREATE TABLE hosts (
    host TEXT NOT NULL,                           -- scheme, name and port
    budget TEXT NOT NULL CHECK (budget IN ('pages', 'media')),
    last_request REAL NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    paused_until REAL NOT NULL DEFAULT 0,
    told_to_wait INTEGER NOT NULL DEFAULT 0,      -- the pause is the site's own Retry-After
    error TEXT,
    error_at REAL,
    robots TEXT,
    robots_at REAL,
    PRIMARY KEY (host, budget)
) STRICT, WITHOUT ROWID;

-- Targets that `scrape` has handed to the running daemon.
CREATE TABLE handovers (id INTEGER PRIMARY KEY, target TEXT NOT NULL, full INTEGER NOT NULL, options TEXT NOT NULL) STRICT;
