-- A jschan or LynxChan file that is not stored is known only by its key.
CREATE INDEX files_by_key ON files (key) WHERE key IS NOT NULL;

-- An empty index suits any word rule. One with posts keeps its rule until it is rebuilt, which can take minutes.
UPDATE meta SET value = 2 WHERE key = 'search_rule' AND NOT EXISTS (SELECT 1 FROM posts);

-- Posts that have changed or gone since they may have been sent to OpenSearch. It stays empty without a cluster.
CREATE TABLE search_changes (position INTEGER PRIMARY KEY, post_id INTEGER NOT NULL) STRICT;
