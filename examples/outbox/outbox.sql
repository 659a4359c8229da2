-- The application inserts a row here in the same transaction as the change that it tells of.
CREATE TABLE outbox (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue     TEXT  NOT NULL,
    aggregate TEXT  NOT NULL, -- what the event is about, such as an order's number
    payload   JSONB NOT NULL
);
