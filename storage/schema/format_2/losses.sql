-- The ledger of losses: one row for each item that was wanted and not kept. Reporting an item again gives it a new id.
CREATE TABLE losses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL UNIQUE,                    -- a key, so that an item which is lost at every poll counts once
    cause TEXT NOT NULL,                          -- the lower-case name of a member of `Cause`
    source TEXT NOT NULL,                         -- the board, host or watch that the losses are summed by
    count INTEGER NOT NULL,
    example TEXT NOT NULL,                        -- names and reasons only, so that no takedown has to erase it
    reported_at REAL NOT NULL
) STRICT;
CREATE INDEX losses_by_cause ON losses (cause, source);

-- The sums of `losses`, kept as it changes so that `status` need not read it all.
CREATE TABLE loss_totals (
    cause TEXT NOT NULL,
    source TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (cause, source)
) STRICT, WITHOUT ROWID;
