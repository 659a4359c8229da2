-- Ids are exchange.ID's Number, so they also say when a row was made.
-- Other times are Unix milliseconds. Bodies come last, where a scan skips them.

CREATE TABLE installation (
    id               BIGINT NOT NULL,
    config_revision  BIGINT NOT NULL DEFAULT 0,
    last_run         BIGINT NOT NULL DEFAULT 0,
    admin_token_hash BYTEA,
    key_fingerprint  BYTEA,
    key_since_run    BIGINT NOT NULL DEFAULT 0 -- earlier runs have an older secret key
);

CREATE TABLE resources (
    section    TEXT NOT NULL,
    name       TEXT NOT NULL,
    definition TEXT NOT NULL, -- JSON, secrets hidden
    file       TEXT,          -- the file that it was last written from, if any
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
    partner          TEXT,
    journey          BIGINT, -- the first document of its journey, unless that is itself
    parent           BIGINT,
    retry_of         BIGINT,
    depth            BIGINT,
    gateway          TEXT,
    data_source      TEXT,
    endpoint         TEXT,
    message_id       TEXT,
    correlation_id   TEXT,
    envelope         TEXT,
    size             BIGINT NOT NULL,
    body             BYTEA NOT NULL -- see bodies.go
);
CREATE INDEX documents_of_journey ON documents (journey) WHERE journey IS NOT NULL;
CREATE UNIQUE INDEX documents_routed_again_once ON documents (retry_of) WHERE retry_of IS NOT NULL;

-- A body that a delivery takes in place of its document's: a response, or an edited one.
CREATE TABLE inputs (
    id           BIGINT PRIMARY KEY,
    document     BIGINT NOT NULL,
    content_type TEXT,
    body         BYTEA NOT NULL
);
CREATE INDEX inputs_of_document ON inputs (document);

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
    partner        TEXT,
    parent         BIGINT,
    input          BIGINT,
    depth          BIGINT,
    status         TEXT NOT NULL,
    finished_at    BIGINT NOT NULL,
    failure        TEXT,
    notes          TEXT,
    passed_through BIGINT NOT NULL, -- the output is the input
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
    partner      TEXT,
    parent       BIGINT,
    input        BIGINT,
    depth        BIGINT,
    order_key    BIGINT,
    sequence     BIGINT, -- set while it waits for others of its order key
    sent_digest  BIGINT,
    due_at       BIGINT, -- NULL while a paused gateway holds it
    owner        BIGINT -- the run that has it in memory
);
CREATE INDEX work_of_document ON work (document);
-- These are partial, so work that goes straight from intake to delivery touches none.
CREATE INDEX work_waiting ON work (subscription, due_at, id) WHERE owner IS NULL AND sequence IS NULL;
CREATE INDEX work_in_order ON work (order_key, sequence) WHERE sequence IS NOT NULL;
CREATE INDEX work_paused ON work (gateway) WHERE due_at IS NULL;
CREATE UNIQUE INDEX work_one_retry_per_chain ON work (chain) WHERE attempt > 1;

-- How far each subscription's receive has come, in its adapter's own words.
CREATE TABLE bookmarks (
    subscription TEXT NOT NULL,
    data_source  TEXT NOT NULL,
    value        BYTEA NOT NULL,
    PRIMARY KEY (subscription, data_source)
);

-- See order.go.
CREATE TABLE order_heads (
    order_key BIGINT PRIMARY KEY,
    chain     BIGINT,
    tail      BIGINT NOT NULL -- the last sequence given out
);

-- The exchanges and parked messages that need attention.
CREATE TABLE attention (
    id        BIGINT PRIMARY KEY,
    document  BIGINT, -- NULL for a parked message
    order_key BIGINT,
    alerted   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX attention_of_document ON attention (document);
CREATE INDEX attention_unalerted ON attention (id) WHERE alerted = 0;

-- See index.go.
CREATE TABLE search_blocks (
    id      BIGINT PRIMARY KEY,
    low     BIGINT NOT NULL,
    high    BIGINT NOT NULL,
    is_full BIGINT NOT NULL,
    bloom   BYTEA
);
CREATE INDEX search_blocks_unindexed ON search_blocks (id) WHERE bloom IS NULL;

CREATE TABLE jobs (
    id          BIGINT PRIMARY KEY,
    action      TEXT NOT NULL,
    description TEXT,
    total       BIGINT NOT NULL,
    allowed     BIGINT NOT NULL DEFAULT 0,
    done        BIGINT NOT NULL DEFAULT 0,
    reached     BIGINT NOT NULL DEFAULT 0, -- the last exchange that it has done
    cancelled   BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE job_items (
    job         BIGINT NOT NULL,
    exchange    BIGINT NOT NULL,
    is_document BIGINT NOT NULL,
    result      BIGINT,
    PRIMARY KEY (job, exchange)
);

CREATE TABLE partner_keys (
    id      BIGINT PRIMARY KEY,
    partner TEXT NOT NULL,
    hint    TEXT NOT NULL,
    hash    BYTEA NOT NULL UNIQUE
);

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

-- Each run's counts for spans of time, as JSON. See package traffic.
CREATE TABLE traffic (
    step    BIGINT NOT NULL,
    start   BIGINT NOT NULL,
    run     BIGINT NOT NULL,
    totals  TEXT NOT NULL,
    by_name TEXT NOT NULL,
    PRIMARY KEY (step, start, run)
);

CREATE TABLE disabled_nodes (
    name TEXT PRIMARY KEY
);

-- One row for each process that is running. Removing it fences the process off.
CREATE TABLE runs (
    id         BIGINT PRIMARY KEY,
    node       TEXT NOT NULL,
    slot       BIGINT NOT NULL, -- its part of every id that it makes
    leaving    BIGINT NOT NULL DEFAULT 1, -- also until it has joined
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

CREATE TABLE accounts (
    name          TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    password_hash TEXT,        -- NULL for OpenID Connect
    subject       TEXT UNIQUE, -- who it is at the provider, from its first login
    by_claim      BIGINT NOT NULL DEFAULT 0, -- the provider, not an administrator, gives it its role
    created_at    BIGINT NOT NULL,
    last_login_at BIGINT
);

CREATE TABLE sessions (
    hash       BYTEA PRIMARY KEY,
    account    TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE setup_links (
    hash       BYTEA PRIMARY KEY,
    account    TEXT, -- NULL for the first account, whatever its name
    expires_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id         BIGINT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    created_by TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    hash       BYTEA NOT NULL UNIQUE
);

CREATE TABLE audit (
    id          BIGINT PRIMARY KEY,
    actor       TEXT,
    action      TEXT NOT NULL,
    target      TEXT NOT NULL,
    text_before TEXT,
    text_after  TEXT
);
