CREATE TABLE dedupe_keys (
    hash     BLOB PRIMARY KEY,
    realm    TEXT NOT NULL,
    body     INTEGER NOT NULL,
    document INTEGER NOT NULL
) WITHOUT ROWID;

-- The newest keys, in the order stored. See keyJournal.
CREATE TABLE dedupe_journal (
    position INTEGER PRIMARY KEY,
    hash     BLOB NOT NULL,
    realm    TEXT NOT NULL,
    body     INTEGER NOT NULL,
    document INTEGER NOT NULL
);
