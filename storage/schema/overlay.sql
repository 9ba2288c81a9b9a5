-- What the step to format 2 computes and stores, as views of a format 1 archive. See storage/overlay.py.
-- They cost nothing until they are read, and keep up with a crawler of version 1.0.

CREATE TEMP VIEW activity AS
WITH ghost_posts AS MATERIALIZED (
    SELECT first_board_id AS board_id, time / 3600 AS hour, count(*) AS posts
    FROM posts INDEXED BY posts_by_message_id WHERE sub_number > 0 GROUP BY 1, 2
), unshown_posts AS MATERIALIZED (
    SELECT first_board_id AS board_id, time / 3600 AS hour, count(*) AS posts FROM posts WHERE id IN (
        SELECT id FROM posts INDEXED BY posts_removed WHERE fate = 'removed' UNION SELECT post_id FROM withheld_posts
    ) GROUP BY 1, 2
)
SELECT board_id, hour, posts, lowest_number,
    coalesce((SELECT posts FROM ghost_posts WHERE board_id = a.board_id AND hour = a.hour), 0) AS ghosts,
    coalesce((SELECT posts FROM unshown_posts WHERE board_id = a.board_id AND hour = a.hour), 0) AS unshown
FROM main.activity a;

CREATE TEMP VIEW thread_starts AS
SELECT board_id, ts / 3600 AS hour, count(*) AS threads FROM threads WHERE state != 'removed' GROUP BY 1, 2;

CREATE TEMP VIEW picked_posts AS
SELECT b.id AS board_id, p.time / 3600 AS hour, count(*) AS posts
FROM boards b CROSS JOIN threads t ON t.board_id = b.id CROSS JOIN posts p ON p.thread_id = t.id
WHERE b.authority = '' AND p.first_board_id = b.id
    AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'terms:' || b.id AND instr(value || char(10), '[],[]]' || char(10)))
    AND (t.open_at IS NOT NULL OR EXISTS (SELECT 1 FROM tracks WHERE thread_id = t.id))
GROUP BY 1, 2;

CREATE TEMP VIEW media_bytes AS SELECT 0 AS board_id, coalesce(sum(size), 0) AS bytes FROM main.blobs;

CREATE TEMP VIEW takedown_log (id, time, action, kind, name, reason) AS
SELECT removed_at, removed_at, 'removed', iif(with_thread, 'thread', 'post'),
    supplier || '/' || board || '/' || number
        || iif(with_thread, '', iif(sub_number, '_' || sub_number, '') || '.' || time), reason
FROM removals WHERE with_thread OR removed_at NOT IN (SELECT removed_at FROM removals WHERE with_thread)
UNION ALL SELECT blocked_at, blocked_at, 'removed', 'file', hash, reason FROM blocked_hashes;
