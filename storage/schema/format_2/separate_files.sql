-- Format 1 took the hash that vichan states for a whole post as the MD5 of each of its files. They get the keys that
-- `chancore.posts.separate_keys` gives. A tombstone keeps its MD5, by which the block list knows it.
UPDATE files SET key = md5 || '-' || shared.position, md5 = iif(removed, md5, NULL)
FROM (
    SELECT f.id, row_number() OVER (PARTITION BY f.post_id ORDER BY f.id) - 1 AS position
    FROM (SELECT post_id FROM files INDEXED BY files_by_post GROUP BY post_id HAVING count(*) > 1) several
    CROSS JOIN posts p ON p.id = several.post_id
    CROSS JOIN boards b ON b.id = p.first_board_id
    CROSS JOIN suppliers s ON s.id = b.supplier AND json_extract(s.entry, '$.engine') = 'vichan'
    CROSS JOIN files f ON f.post_id = p.id
    WHERE NOT EXISTS (
        SELECT 1 FROM files other WHERE post_id = p.id AND (key IS NOT NULL OR (other.md5 = f.md5) IS NOT TRUE)
    )
) shared
WHERE files.id = shared.id;
