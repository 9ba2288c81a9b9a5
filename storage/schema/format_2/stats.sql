-- What `stats` reads, so that it never counts posts or threads one by one.

-- A ghost post takes no number of its own, so `lowest_number` now leaves ghost posts out. In an hour that has only
-- those, it is the largest integer.
ALTER TABLE activity ADD COLUMN ghosts INTEGER NOT NULL DEFAULT 0;

UPDATE activity SET ghosts = counted.posts, lowest_number = coalesce((
    SELECT first_number FROM posts INDEXED BY posts_by_time
    WHERE time >= counted.hour * 3600 AND time < counted.hour * 3600 + 3600
        AND first_board_id = counted.board_id AND sub_number = 0 AND counted.posts < activity.posts
    ORDER BY time, first_number LIMIT 1
), 9223372036854775807)
FROM (
    SELECT first_board_id AS board_id, time / 3600 AS hour, count(*) AS posts
    FROM posts INDEXED BY posts_by_message_id WHERE sub_number > 0 GROUP BY 1, 2
) counted
WHERE (activity.board_id, activity.hour) = (counted.board_id, counted.hour);

-- Threads that are not erased, by the board where they stand and the hour in which they began.
CREATE TABLE thread_starts (
    board_id INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    threads INTEGER NOT NULL,
    PRIMARY KEY (board_id, hour)
) STRICT, WITHOUT ROWID;
INSERT INTO thread_starts SELECT board_id, ts / 3600, count(*) FROM threads WHERE state != 'removed' GROUP BY 1, 2;

CREATE TRIGGER count_new_thread AFTER INSERT ON threads WHEN new.state != 'removed' BEGIN
    INSERT INTO thread_starts VALUES (new.board_id, new.ts / 3600, 1) ON CONFLICT DO UPDATE SET threads = threads + 1;
END;

CREATE TRIGGER count_deleted_thread AFTER DELETE ON threads WHEN old.state != 'removed' BEGIN
    UPDATE thread_starts SET threads = threads - 1 WHERE (board_id, hour) = (old.board_id, old.ts / 3600);
END;

CREATE TRIGGER count_changed_thread AFTER UPDATE OF board_id, ts, state ON threads
WHEN (new.board_id, new.ts, new.state = 'removed') != (old.board_id, old.ts, old.state = 'removed') BEGIN
    UPDATE thread_starts SET threads = threads - (old.state != 'removed')
    WHERE (board_id, hour) = (old.board_id, old.ts / 3600);
    INSERT INTO thread_starts VALUES (new.board_id, new.ts / 3600, new.state != 'removed')
    ON CONFLICT DO UPDATE SET threads = threads + excluded.threads;
END;

-- Posts that were captured while the rest of their board was not wanted: by a filtered watch, or as single threads.
CREATE TABLE picked_posts (
    board_id INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    posts INTEGER NOT NULL,
    PRIMARY KEY (board_id, hour)
) STRICT, WITHOUT ROWID;

-- Format 1 kept only each board's latest watches, one a line. A watch without filters ends in two empty lists.
INSERT INTO picked_posts
SELECT p.first_board_id, p.time / 3600, count(*)
FROM boards b CROSS JOIN threads t ON t.board_id = b.id CROSS JOIN posts p ON p.thread_id = t.id
WHERE b.authority = '' AND p.first_board_id = b.id
    AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'terms:' || b.id AND instr(value || char(10), '[],[]]' || char(10)))
    AND (t.open_at IS NOT NULL OR EXISTS (SELECT 1 FROM tracks WHERE thread_id = t.id))
GROUP BY 1, 2;

-- The stretches of time in which a board's catalog was being read.
CREATE TABLE watch_periods (
    board_id INTEGER NOT NULL REFERENCES boards (id),
    started REAL NOT NULL,
    ended REAL NOT NULL,
    PRIMARY KEY (board_id, started)
) STRICT, WITHOUT ROWID;
