-- Ids are exchange.ID's Number, so they also say when a row was made.
-- Other times are Unix milliseconds. Bodies come last, where a scan skips them.

CREATE TABLE installation (
    id               BIGINT NOT NULL,
    config_revision  BIGINT NOT NULL DEFAULT 0,
    last_run         BIGINT NOT NULL DEFAULT 0,
    admin_token_hash BYTEA,
    key_fingerprint  BYTEA
);

CREATE TABLE resources (
    section    TEXT NOT NULL,
    name       TEXT NOT NULL,
    definition TEXT NOT NULL, -- JSON, secrets hidden
    sealed     BYTEA,         -- the whole definition, encrypted, if it has secrets
    PRIMARY KEY (section, name)
);

-- History: written once, in about the order of its ids.
CREATE TABLE documents (
    id               BIGINT PRIMARY KEY,
    information_type TEXT NOT NULL,
    status           TEXT NOT NULL,
    properties       TEXT, -- &name=value&name=value&, percent-encoded
    error            TEXT,
    notes            TEXT,
    gateway          TEXT,
    data_source      TEXT,
    endpoint         TEXT,
    message_id       TEXT,
    correlation_id   TEXT,
    envelope         TEXT,
    size             BIGINT NOT NULL,
    body             BYTEA NOT NULL
);

CREATE TABLE deliveries (
    id             BIGINT PRIMARY KEY,
    document       BIGINT NOT NULL,
    subscription   TEXT NOT NULL,
    gateway        TEXT,
    chain          BIGINT NOT NULL,
    message_id     BIGINT NOT NULL,
    retry_of       BIGINT,
    attempt        BIGINT NOT NULL,
    undecided      BIGINT NOT NULL,
    status         TEXT NOT NULL,
    finished_at    BIGINT NOT NULL,
    failure        TEXT,
    notes          TEXT,
    passed_through BIGINT NOT NULL, -- the output is the document's body
    output_type    TEXT,
    response_type  TEXT,
    response       BYTEA,
    output         BYTEA
);
CREATE INDEX deliveries_of_document ON deliveries (document);

-- Work owed: the pending attempt of each retry chain. Finishing moves it to deliveries.
CREATE TABLE work (
    id           BIGINT PRIMARY KEY,
    document     BIGINT NOT NULL,
    subscription TEXT NOT NULL,
    gateway      TEXT,
    chain        BIGINT NOT NULL,
    message_id   BIGINT NOT NULL,
    retry_of     BIGINT,
    attempt      BIGINT NOT NULL,
    undecided    BIGINT NOT NULL,
    sent_digest  BIGINT,
    due_at       BIGINT, -- NULL while a paused gateway holds it
    owner        BIGINT -- the run that has it in memory
);
-- All are partial, so work that goes straight from intake to delivery touches none.
CREATE INDEX work_waiting ON work (subscription, due_at, id) WHERE owner IS NULL;
CREATE INDEX work_paused ON work (gateway) WHERE due_at IS NULL;
CREATE UNIQUE INDEX work_one_retry_per_chain ON work (chain) WHERE attempt > 1;

CREATE TABLE parked (
    id             BIGINT PRIMARY KEY,
    reason         TEXT NOT NULL,
    detail         TEXT NOT NULL,
    original       BIGINT,
    gateway        TEXT,
    data_source    TEXT,
    endpoint       TEXT,
    message_id     TEXT,
    correlation_id TEXT,
    envelope       TEXT,
    size           BIGINT NOT NULL,
    body           BYTEA NOT NULL
);

CREATE TABLE disabled_nodes (
    name TEXT PRIMARY KEY
);

-- One row for each process that is running. Removing it fences the process off.
CREATE TABLE runs (
    id         BIGINT PRIMARY KEY,
    node       TEXT NOT NULL,
    slot       BIGINT NOT NULL, -- its part of every id that it makes
    leaving    BIGINT NOT NULL DEFAULT 0,
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL,
    report     BYTEA -- how its data sources are doing
);

CREATE TABLE leases (
    data_source TEXT PRIMARY KEY,
    run         BIGINT, -- NULL while it is free
    term        BIGINT NOT NULL
);

-- Requests from one node to another, such as a Test.
CREATE TABLE errands (
    id      BIGINT PRIMARY KEY,
    run     BIGINT NOT NULL,
    taken   BIGINT NOT NULL DEFAULT 0,
    request BYTEA NOT NULL, -- encrypted
    reply   BYTEA
);
