// Package store holds all SQL. Each method is a whole operation on a batch, in
// one transaction that is on disk when the method returns. What differs between
// databases is behind dialect.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"

	"bitween/internal/exchange"
)

// Store is one run of a process on a database.
type Store struct {
	db           dialect
	installation int64
	// run owns the work that this process has in memory.
	run int64
	ids *exchange.IDs
}

type dialect interface {
	// name is the suffix of the migrations that only this database runs.
	name() string
	// schema turns a shared migration into this database's SQL.
	schema(migration string) string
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
	query(query string, args ...any) (*sql.Rows, error)
}

type writer interface {
	reader
	exec(query string, args ...any) (affected int64, err error)
	// insert takes the values of whole rows, one row after another.
	insert(into table, values []any) error
	// claimKeys records each key whose holder is missing or older than its
	// horizon, and returns the holders of the others. No key comes twice.
	claimKeys(claims []keyClaim) (map[exchange.KeyHash]keyRow, error)
}

// Open opens or creates the store at a path, and starts a run on it.
func Open(ctx context.Context, location string) (*Store, error) {
	db, err := openSQLite(location)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", location, err)
	}
	s := &Store{db: db}
	err = db.write(ctx, func(w writer) error {
		if err := migrate(db, w); err != nil {
			return err
		}
		return s.beginRun(w)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", location, err), db.close())
	}
	return s, nil
}

func (s *Store) beginRun(w writer) error {
	_, err := w.exec(`INSERT INTO installation (id) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM installation)`, rand.Int64N(1<<exchange.InstallationBits))
	if err != nil {
		return err
	}
	if err := scanOne(w, `UPDATE installation SET last_run = last_run + 1 RETURNING id, last_run`, nil, &s.installation, &s.run); err != nil {
		return err
	}
	var newest int64
	err = scanOne(w, `SELECT coalesce(max(id), 0) FROM (
		SELECT max(id) AS id FROM documents UNION ALL SELECT max(id) FROM deliveries
		UNION ALL SELECT max(id) FROM work UNION ALL SELECT max(id) FROM parked) AS newest`, nil, &newest)
	if err != nil {
		return err
	}
	s.ids = exchange.NewIDs(s.installation, s.run%exchange.Slots, newest)
	// No other run can be alive: this one has the file's lock.
	_, err = w.exec(`UPDATE work SET owner = NULL WHERE owner IS NOT NULL`)
	return err
}

// NewID returns an id that no exchange of any run or installation has.
func (s *Store) NewID() exchange.ID { return s.ids.Next() }

// Ping fails if the store cannot be read.
func (s *Store) Ping(ctx context.Context) error {
	return s.readOne(ctx, `SELECT id FROM installation`, nil, new(int64))
}

// Close ends the run.
func (s *Store) Close() error { return s.db.close() }

// AdminTokenHash returns the hash of the generated administrator's token. If
// there is none yet, candidate becomes it.
func (s *Store) AdminTokenHash(ctx context.Context, candidate []byte) (hash []byte, err error) {
	err = s.db.write(ctx, func(w writer) error {
		return scanOne(w, `UPDATE installation SET admin_token_hash = coalesce(admin_token_hash, ?) RETURNING admin_token_hash`, []any{candidate}, &hash)
	})
	return hash, err
}

// execute runs one statement as a transaction.
func (s *Store) execute(ctx context.Context, query string, args ...any) (affected int64, err error) {
	err = s.db.write(ctx, func(w writer) error {
		affected, err = w.exec(query, args...)
		return err
	})
	return affected, err
}

// readColumn runs one query that gives one column.
func readColumn[T any](ctx context.Context, s *Store, query string, args ...any) (values []T, err error) {
	err = s.db.read(ctx, func(r reader) error {
		values, err = scanColumn[T](r, query, args...)
		return err
	})
	return values, err
}

// readOne runs one query that gives one row.
func (s *Store) readOne(ctx context.Context, query string, args []any, targets ...any) error {
	return s.db.read(ctx, func(r reader) error { return scanOne(r, query, args, targets...) })
}
