-- The views for Datasette and plain SQL. They leave out what storage/read/visibility.py does, which a test holds them to.
-- A new column of a released view never has the name of a released column of another, so that no join becomes ambiguous.

DROP VIEW file_view;
DROP VIEW post_view;
DROP VIEW thread_view;

CREATE VIEW post_view AS
SELECT
    CASE WHEN p.sub_number THEN substr(p.archives, 1, instr(p.archives || '-', '-') - 1) ELSE f.supplier END
        || '/' || f.name || '/' || p.first_number
        || CASE WHEN p.sub_number THEN '_' || p.sub_number ELSE '' END || '.' || p.time AS message_id,
    t.uri AS thread, b.supplier, b.name AS board, p.number, datetime(p.time, 'unixepoch') AS posted,
    p.name, p.trip, p.subject, p.text, p.fate IS 'deleted' AS deleted, p.sub_number > 0 AS ghost,
    p.id AS post_id, p.thread_id,
    p.time, datetime(p.captured_at, 'unixepoch') AS captured_at,
    CASE WHEN p.fate = 'deleted' THEN datetime(p.fate_at, 'unixepoch') END AS deleted_at,
    p.id IS t.opener_id AS opens_thread, EXISTS (SELECT 1 FROM revisions WHERE post_id = p.id) AS edited,
    p.capcode, p.poster_id, p.country
FROM posts p JOIN threads t ON t.id = p.thread_id JOIN hops h ON h.id = p.hop_id
    JOIN boards b ON b.id = h.board_id JOIN boards f ON f.id = p.first_board_id
WHERE p.fate IS NOT 'removed' AND NOT EXISTS (SELECT 1 FROM withheld_posts WHERE post_id = p.id)
    AND NOT EXISTS (SELECT 1 FROM hidden_boards WHERE (supplier, name) = (f.supplier, f.name));

CREATE VIEW thread_view AS
SELECT t.uri, b.supplier, b.name AS board,
    CASE WHEN t.opener_id IS NULL OR EXISTS (SELECT 1 FROM post_view WHERE post_id = t.opener_id) THEN t.subject END
        AS subject,
    t.state,
    t.post_count - (
        SELECT count(*) FROM posts p WHERE p.thread_id = t.id
            AND EXISTS (SELECT 1 FROM withheld_posts UNION ALL SELECT 1 FROM hidden_boards)
            AND p.fate IS NOT 'removed' AND NOT EXISTS (SELECT 1 FROM post_view WHERE post_id = p.id)
    ) AS post_count,
    datetime(t.ts, 'unixepoch') AS started, datetime(s.last_seen, 'unixepoch') AS last_seen,
    datetime(t.ended_at, 'unixepoch') AS ended, t.mirrored_from, t.id AS thread_id,
    (SELECT text FROM post_view WHERE post_id = t.opener_id) AS opening_text,
    datetime(t.first_seen, 'unixepoch') AS first_seen, datetime(t.last_post_time, 'unixepoch') AS last_posted,
    t.locked, t.sticky
FROM threads t JOIN boards b ON b.id = t.board_id JOIN thread_sightings s ON s.thread_id = t.id
WHERE NOT EXISTS (SELECT 1 FROM withheld_threads WHERE thread_id = t.id)
    AND NOT EXISTS (SELECT 1 FROM hidden_boards WHERE (supplier, name) = (b.supplier, b.name));

CREATE VIEW file_view AS
SELECT p.message_id, p.thread, f.name, f.size, f.md5, f.sha256, b.type, b.sha256 IS NOT NULL AS stored, f.deleted,
    f.post_id,
    p.text AS post_text, p.posted AS uploaded, f.width, f.height, f.spoiler, f.banned
FROM files f JOIN post_view p USING (post_id) LEFT JOIN blobs b USING (sha256)
WHERE NOT f.removed AND NOT EXISTS (SELECT 1 FROM withdrawn_attachments WHERE file_id = f.id)
    AND NOT EXISTS (SELECT 1 FROM blocked_hashes WHERE hash IN (f.sha256, f.thumb_sha256, f.md5, f.key))
    AND NOT EXISTS (SELECT 1 FROM hidden_hashes WHERE hash IN (f.sha256, f.thumb_sha256, f.md5, f.key))
    AND NOT EXISTS (
        SELECT 1 FROM withdrawn_files w WHERE w.sha256 IN (f.sha256, f.thumb_sha256) AND w.authority = (
            SELECT authority FROM posts JOIN boards ON boards.id = first_board_id WHERE posts.id = f.post_id));

-- A row for each quote. The quoted post is the latest that had the number by then, and is null if none may be shown.
CREATE VIEW quote_view AS
WITH words AS (
    SELECT v.message_id, v.thread, v.posted, v.post_id, p.time, home.supplier, home.authority, home.name AS home,
        word.value AS word, length(rtrim(word.value, '0123456789_')) AS board_length
    FROM post_view v JOIN posts p ON p.id = v.post_id JOIN boards home ON home.id = p.first_board_id
        JOIN json_each('[' || replace(json_quote(p.quotes), ' ', '","') || ']') word
    WHERE p.quotes IS NOT NULL
), named AS (
    SELECT *, iif(board_length, substr(word, 1, board_length - 1), home) AS quoted_board,
        CAST(substr(word, board_length + 1) AS INTEGER) AS quoted_number,
        CAST(ltrim(ltrim(substr(word, board_length + 1), '0123456789'), '_') AS INTEGER) AS quoted_sub_number
    FROM words
), found AS (
    SELECT *, (
        SELECT id FROM posts WHERE +time <= n.time AND sub_number = n.quoted_sub_number AND id IN (
            SELECT q.id FROM boards b JOIN posts q ON (q.first_board_id, q.first_number) = (b.id, n.quoted_number)
            WHERE (b.supplier, b.name, b.authority) = (n.supplier, n.quoted_board, n.authority)
            UNION ALL SELECT s.post_id FROM boards b JOIN stops s ON (s.board_id, s.number) = (b.id, n.quoted_number)
            WHERE (b.supplier, b.name, b.authority) = (n.supplier, n.quoted_board, n.authority)
        ) ORDER BY +time DESC
    ) AS target_id
    FROM named n
)
SELECT found.message_id, found.thread, found.posted, quoted_board, quoted_number, quoted_sub_number,
    target.message_id AS quoted_message_id, found.post_id, target.post_id AS quoted_post_id
FROM found LEFT JOIN post_view target ON target.post_id = found.target_id;
