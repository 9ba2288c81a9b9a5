-- Which files are wanted, and the order in which they are fetched.

ALTER TABLE tracks ADD COLUMN file_rules TEXT;    -- JSON: the types and size that each of its watches takes; null for all
