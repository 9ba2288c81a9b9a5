-- How many of the hour's posts are erased or withheld, and so are left out of every count that is published.
ALTER TABLE activity ADD COLUMN unshown INTEGER NOT NULL DEFAULT 0;
UPDATE activity SET unshown = counted.posts
FROM (
    SELECT first_board_id AS board_id, time / 3600 AS hour, count(*) AS posts FROM posts WHERE id IN (
        SELECT id FROM posts INDEXED BY posts_removed WHERE fate = 'removed' UNION SELECT post_id FROM withheld_posts
    ) GROUP BY 1, 2
) counted
WHERE (activity.board_id, activity.hour) = (counted.board_id, counted.hour);

CREATE TRIGGER count_erased_post AFTER UPDATE OF fate ON posts
WHEN (new.fate IS 'removed') != (old.fate IS 'removed') AND NOT EXISTS (SELECT 1 FROM withheld_posts WHERE post_id = new.id)
BEGIN
    UPDATE activity SET unshown = unshown + iif(new.fate IS 'removed', 1, -1)
    WHERE (board_id, hour) = (new.first_board_id, new.time / 3600);
END;
