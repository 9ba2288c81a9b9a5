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
