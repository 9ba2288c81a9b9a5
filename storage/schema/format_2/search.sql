-- A jschan or LynxChan file that is not stored is known only by its key.
CREATE INDEX files_by_key ON files (key) WHERE key IS NOT NULL;
