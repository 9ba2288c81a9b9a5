-- A listed thread was last seen when its board was; writing that to each thread would rewrite the board every look.
CREATE VIEW thread_sightings AS
SELECT t.id AS thread_id, max(t.last_seen, coalesce((
    SELECT max(l.listed_at) FROM tracks k JOIN listings l USING (board_id)
    WHERE k.thread_id = t.id AND k.listed AND k.board_id = t.board_id AND t.state = 'live'
), 0)) AS last_seen
FROM threads t;

CREATE VIEW thread_view AS
SELECT t.uri, b.supplier, b.name AS board, t.subject, t.state, t.post_count,
    datetime(t.ts, 'unixepoch') AS started, datetime(s.last_seen, 'unixepoch') AS last_seen,
    datetime(t.ended_at, 'unixepoch') AS ended, t.mirrored_from, t.id AS thread_id
FROM threads t JOIN boards b ON b.id = t.board_id JOIN thread_sightings s ON s.thread_id = t.id;

CREATE VIEW post_view AS
SELECT
    CASE WHEN p.sub_number THEN substr(p.archives, 1, instr(p.archives || '-', '-') - 1) ELSE f.supplier END
        || '/' || f.name || '/' || p.first_number
        || CASE WHEN p.sub_number THEN '_' || p.sub_number ELSE '' END || '.' || p.time AS message_id,
    t.uri AS thread, b.supplier, b.name AS board, p.number, datetime(p.time, 'unixepoch') AS posted,
    p.name, p.trip, p.subject, p.text, p.fate IS 'deleted' AS deleted, p.sub_number > 0 AS ghost,
    p.id AS post_id, p.thread_id
FROM posts p JOIN threads t ON t.id = p.thread_id JOIN hops h ON h.id = p.hop_id
    JOIN boards b ON b.id = h.board_id JOIN boards f ON f.id = p.first_board_id
WHERE p.fate IS NOT 'removed';

CREATE VIEW file_view AS
SELECT p.message_id, p.thread, f.name, f.size, f.md5, f.sha256, b.type, b.sha256 IS NOT NULL AS stored, f.deleted,
    f.post_id
FROM files f JOIN post_view p USING (post_id) LEFT JOIN blobs b USING (sha256)
WHERE NOT f.removed;
