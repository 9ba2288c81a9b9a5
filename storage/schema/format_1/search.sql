-- The row id is `time << 31 | post id`, so the index's own order is the order of posting.
-- search_words.py folds the text first; the tokenizer is left to split it at ASCII punctuation and lower its case.
CREATE VIRTUAL TABLE search USING fts5(words, content = '', columnsize = 0, tokenize = 'ascii');
-- Fewer, wider merges cost less for each post, and a buffer of 8 MiB makes one segment of an import's batch.
INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('hashsize', 8388608);
INSERT INTO meta VALUES ('search_rule', 1);
