CREATE TABLE dedupe_keys (
    hash     BYTEA PRIMARY KEY,
    realm    TEXT NOT NULL,
    body     BIGINT NOT NULL,
    document BIGINT NOT NULL
);

-- Compressing a large body would cost the commit far more than writing it.
ALTER TABLE documents ALTER body SET STORAGE EXTERNAL;
ALTER TABLE deliveries ALTER output SET STORAGE EXTERNAL;

-- Every row here is soon deleted, so it needs vacuuming by count, not by share.
ALTER TABLE work SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
ALTER TABLE order_heads SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);

-- Every search reads a little of every filter, so they stay in their rows.
ALTER TABLE search_blocks ALTER bloom SET STORAGE PLAIN;
