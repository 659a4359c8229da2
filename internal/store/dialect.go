package store

import (
	"context"

	"bitween/internal/exchange"
)

type dialect interface {
	// name is the suffix of the migrations that only this database runs.
	name() string
	// shared is true if other processes may use the database too.
	shared() bool
	// exclude keeps other processes from migrating or starting until the transaction ends.
	exclude(w writer) error
	// identify and interrupt let one run end the transactions of another.
	identify(installation, run int64)
	interrupt(w writer, installation, run int64) error
	// now is an expression for the database's clock, in Unix milliseconds.
	now() string
	// locking is a SELECT's clause that locks rows, where writers run side by side.
	locking(clause string) string
	// schema turns a shared migration into this database's SQL.
	schema(migration string) string
	// tableNames is a query for the tables that exist.
	tableNames() string
	// write runs a transaction. If it fails, it may still have been committed.
	write(ctx context.Context, do func(writer) error) error
	// read runs queries against one snapshot.
	read(ctx context.Context, do func(reader) error) error
	// oneOf is a condition that column is among ids, and its argument.
	oneOf(column string, ids []int64) (string, any)
	// contains is a condition that column holds its argument's text.
	contains(column string) string
	// settleKeys makes sure that every key so far is in dedupe_keys.
	settleKeys(ctx context.Context) error
	close() error
}

// reader runs queries, with ? for arguments.
type reader interface {
	query(query string, args ...any) (resultRows, error)
}

type resultRows interface {
	Next() bool
	Scan(targets ...any) error
	Err() error
	Close() error
}

type writer interface {
	reader
	exec(query string, args ...any) (affected int64, err error)
	// queue is exec for a statement that may wait, and fail, until the next one or the commit.
	queue(query string, args ...any) error
	// insert takes the values of whole rows, one row after another.
	insert(into table, values []any) error
	// claimKeys records each key whose holder is missing or older than its
	// horizon, and returns the holders of the others. No key comes twice.
	claimKeys(claims []keyClaim) (map[exchange.KeyHash]keyRow, error)
}
