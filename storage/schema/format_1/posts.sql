-- What was captured. Times are Unix seconds; those that we observe keep their fraction, so that sightings can be ordered.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

-- Registry entries as JSON, so that a copy is readable without the config that made it.
CREATE TABLE suppliers (id TEXT PRIMARY KEY, entry TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- `authority` is '' for our own captures, else the "domain,date" of the archive that issued a mirrored copy.
-- Everything hangs from a board, so a mirrored copy never collides with ours.
CREATE TABLE boards (
    id INTEGER PRIMARY KEY,
    supplier TEXT NOT NULL,
    name TEXT NOT NULL,
    authority TEXT NOT NULL DEFAULT '',
    title TEXT,
    has_archive INTEGER,
    UNIQUE (supplier, name, authority)
) STRICT;

CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    board_id INTEGER NOT NULL REFERENCES boards,  -- where it stands now
    uri TEXT NOT NULL,
    ts INTEGER NOT NULL,
    stamped INTEGER NOT NULL,                     -- its URI carries ?ts=
    archives TEXT NOT NULL DEFAULT '',            -- the suppliers after the origin, joined by '-'
    opener_id INTEGER,                            -- its first post, which a merge may have taken elsewhere
    subject TEXT,
    -- For IN, SQLite would build a temporary table at every write.
    state TEXT NOT NULL CHECK (
        state = 'live' OR state = 'archived' OR state = 'pruned' OR state = 'deleted' OR state = 'gone'
        OR state = 'merged' OR state = 'removed'
    ),
    locked INTEGER NOT NULL DEFAULT 0,
    sticky INTEGER NOT NULL DEFAULT 0,
    post_count INTEGER NOT NULL DEFAULT 0,
    last_post_time INTEGER,
    first_seen REAL,
    last_seen REAL,                               -- lags while the thread is listed unchanged: see thread_sightings
    open_at REAL,                                 -- when it was last read whole and unlocked
    ended_at REAL,
    merged_into INTEGER REFERENCES threads,
    lead TEXT,                                    -- JSON: where the site says it went, until that is confirmed
    mirrored_from TEXT,
    change INTEGER NOT NULL                       -- rises across the archive with every change to a record
) STRICT;
CREATE INDEX threads_by_ts ON threads (ts);
CREATE INDEX threads_by_board ON threads (board_id, last_post_time);
CREATE INDEX threads_by_state ON threads (board_id, state, last_post_time);
CREATE INDEX threads_by_change ON threads (change);
CREATE INDEX threads_merged ON threads (merged_into) WHERE merged_into IS NOT NULL;

-- The places where a thread has stood, from position 0.
CREATE TABLE hops (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES threads,
    position INTEGER NOT NULL,
    board_id INTEGER NOT NULL REFERENCES boards,
    number INTEGER NOT NULL,
    ts INTEGER,                                   -- the opening post's time here, if we saw it here
    evidence TEXT,
    noticed_at REAL
) STRICT;
CREATE INDEX hops_by_thread ON hops (thread_id, position);
CREATE INDEX hops_by_number ON hops (board_id, number);

CREATE TABLE posts (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL,
    hop_id INTEGER NOT NULL,                      -- with `number`: where it last stood
    number INTEGER NOT NULL,
    first_board_id INTEGER NOT NULL,              -- with the next three: its message id
    first_number INTEGER NOT NULL,
    sub_number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    moved INTEGER NOT NULL DEFAULT 0,             -- it has rows in `stops`
    archives TEXT NOT NULL DEFAULT '',
    captured_at REAL,
    -- Testing for null first spares SQLite building the list for every insert.
    fate TEXT CHECK (fate IS NULL OR fate IN ('deleted', 'rolled off', 'left behind', 'removed')),
    fate_at REAL,
    digest INTEGER,                               -- of subject and text, with quote numbers masked
    stable_id TEXT,
    quotes TEXT,                                  -- "12 b/7": a bare number is on the post's first board
    name TEXT,
    trip TEXT,
    capcode TEXT,
    poster_id TEXT,
    country TEXT,
    subject TEXT,
    text TEXT,
    html TEXT,
    extra TEXT
) STRICT;
CREATE UNIQUE INDEX posts_by_message_id ON posts (first_board_id, first_number, sub_number, time);
CREATE INDEX posts_by_thread ON posts (thread_id, time, number);  -- a thread's rows lie scattered: spare reading them
CREATE INDEX posts_by_time ON posts (time);
CREATE INDEX posts_deleted ON posts (time) WHERE fate = 'deleted';
CREATE INDEX posts_by_stable_id ON posts (stable_id) WHERE stable_id IS NOT NULL;

-- Every place of a post that has had more than one, in order of id. Each is an alias of its message id.
CREATE TABLE stops (
    id INTEGER PRIMARY KEY,
    post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    hop_id INTEGER NOT NULL,
    board_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    time INTEGER NOT NULL,
    UNIQUE (post_id, hop_id, number)
) STRICT;
CREATE INDEX stops_by_number ON stops (board_id, number);
CREATE INDEX stops_by_hop ON stops (hop_id);

CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    replaced_at REAL NOT NULL,
    name TEXT,
    trip TEXT,
    subject TEXT,
    text TEXT,
    html TEXT
) STRICT;
CREATE INDEX revisions_by_post ON revisions (post_id);

-- A post's attachments, in order of id. Hashes are lower-case hex.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    key TEXT,                                     -- null where it is the md5
    name TEXT,
    size INTEGER,
    md5 TEXT,
    width INTEGER,
    height INTEGER,
    url TEXT,
    thumb_url TEXT,
    sha256 TEXT,
    thumb_sha256 TEXT,
    spoiler INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0,
    deleted_at REAL,
    banned INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    extra TEXT
) STRICT;
CREATE INDEX files_by_post ON files (post_id);
CREATE INDEX files_by_md5 ON files (md5) WHERE md5 IS NOT NULL;
CREATE INDEX files_by_sha256 ON files (sha256) WHERE sha256 IS NOT NULL;
CREATE INDEX files_by_thumb ON files (thumb_sha256) WHERE thumb_sha256 IS NOT NULL;

-- The bytes that the media store holds. `md5` and `type` are measured, not claimed.
CREATE TABLE blobs (
    sha256 TEXT PRIMARY KEY,
    md5 TEXT NOT NULL,
    size INTEGER NOT NULL,
    type TEXT NOT NULL,
    stored_at REAL NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX blobs_by_md5 ON blobs (md5);

-- MD5 and SHA-256 hashes that must never be stored.
CREATE TABLE blocked_hashes (hash TEXT PRIMARY KEY, reason TEXT, blocked_at REAL NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE thread_labels (
    label TEXT NOT NULL,
    thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    PRIMARY KEY (label, thread_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX thread_labels_by_thread ON thread_labels (thread_id);

-- Posts by first board and hour of posting, so that charts and totals never scan the posts.
CREATE TABLE activity (
    board_id INTEGER NOT NULL,
    hour INTEGER NOT NULL,                        -- Unix time / 3600
    posts INTEGER NOT NULL,
    lowest_number INTEGER NOT NULL,
    PRIMARY KEY (board_id, hour)
) STRICT, WITHOUT ROWID;

-- Restored threads that were merged into one which has not arrived yet.
CREATE TABLE awaited_merges (
    board_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    thread_id INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    ts INTEGER,
    PRIMARY KEY (board_id, number, thread_id)
) STRICT, WITHOUT ROWID;
