-- Alerts, from a post's capture to its delivery. These tables name posts and hold none of their text, so that a takedown
-- need not know of them.

-- The last post that a thread had when we began to follow it. Earlier posts are back-fill, whenever they arrive.
CREATE TABLE alert_baselines (
    thread_id INTEGER PRIMARY KEY REFERENCES threads (id) ON DELETE CASCADE,
    time INTEGER NOT NULL,
    number INTEGER NOT NULL
) STRICT;

-- New posts that the alerts' queries have yet to be tried on.
CREATE TABLE new_posts (post_id INTEGER PRIMARY KEY REFERENCES posts (id) ON DELETE CASCADE) STRICT;

-- What an alert has to tell, until each of its destinations has had it: a post, or else a line of our own.
CREATE TABLE alert_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    alert TEXT NOT NULL,
    post_id INTEGER REFERENCES posts (id) ON DELETE CASCADE,
    text TEXT
) STRICT;
CREATE INDEX alert_events_by_alert ON alert_events (alert, id);
CREATE INDEX alert_events_by_post ON alert_events (post_id);

CREATE TABLE alert_destinations (
    alert TEXT NOT NULL,
    digest TEXT NOT NULL,                         -- of its URL, which may hold a secret
    sent_through INTEGER NOT NULL,                -- the id of the last event that it has had
    failures INTEGER NOT NULL,                    -- in a row
    error TEXT,
    PRIMARY KEY (alert, digest)
) STRICT, WITHOUT ROWID;
