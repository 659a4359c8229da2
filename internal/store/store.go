// Package store holds all SQL. Each method is a whole operation on a batch, in
// one transaction that is on disk when the method returns. What differs between
// databases is behind dialect.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bitween/internal/exchange"
)

// Store is one run of a process on a database.
type Store struct {
	// control is for heartbeats and leases, which must not queue behind other work.
	db, control  dialect
	installation int64
	// run owns the work that this process has in memory.
	run int64
	ids *exchange.IDs
	// toIndex spares the index from reading what this run has just stored.
	toIndex *indexMemory
}

// Open opens or creates the store at a path or a PostgreSQL URL, and starts a node's run on it.
func Open(ctx context.Context, location, node string) (*Store, error) {
	s, err := connect(ctx, location)
	if err == nil {
		err = s.db.write(ctx, func(w writer) error {
			if err := s.db.exclude(w); err != nil {
				return err
			}
			if err := migrate(s.db, w); err != nil {
				return err
			}
			return s.beginRun(w, node)
		})
		if err != nil {
			err = errors.Join(err, s.disconnect())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", describe(location), err)
	}
	return s, nil
}

// OpenExisting is Open for a command that must not create a store.
func OpenExisting(ctx context.Context, location, node string) (*Store, error) {
	if err := visit(ctx, location, func(executor) error { return nil }); err != nil {
		return nil, err
	}
	return Open(ctx, location, node)
}

func connect(ctx context.Context, location string) (*Store, error) {
	if IsPostgres(location) {
		main, control, err := openPostgres(ctx, location)
		return &Store{db: main, control: control, toIndex: new(indexMemory)}, err
	}
	if isConnectionString(location) {
		return nil, errNoLocation
	}
	db, err := openSQLite(ctx, location)
	return &Store{db: db, control: db, toIndex: new(indexMemory)}, err
}

var errNoLocation = errors.New("give a file's path, or a URL that starts with postgres://")

func isConnectionString(location string) bool {
	return strings.Contains(location, "://") || strings.Contains(location, "password=")
}

// describe shows nothing of what may be a connection string, since a malformed one hides its password anywhere.
func describe(location string) string {
	if strings.ContainsAny(location, "@=") || strings.Contains(location, "://") {
		return "at that URL"
	}
	return location
}

func (s *Store) disconnect() error {
	if s.control != s.db {
		_ = s.control.close()
	}
	return s.db.close()
}

// Shared reports whether other nodes may use the store too.
func (s *Store) Shared() bool { return s.db.shared() }

// NewID returns an id that no exchange of any run or installation has.
func (s *Store) NewID() exchange.ID { return s.ids.Next() }

// Ping fails if the store cannot be written to.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.execute(ctx, `UPDATE runs SET seen_at = `+s.db.now()+` WHERE id = ?`, s.run)
	return err
}

// Close ends the run, which frees its work for others at once. If that cannot
// be recorded, they free it when they find the run silent.
func (s *Store) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = s.control.write(ctx, func(w writer) error { return endRun(w, s.run) })
	return s.disconnect()
}

// AdminTokenHash returns the hash of the generated administrator's token. If
// there is none yet, candidate becomes it.
func (s *Store) AdminTokenHash(ctx context.Context, candidate []byte) ([]byte, error) {
	return s.setOnce(ctx, "admin_token_hash", candidate)
}

func (s *Store) setOnce(ctx context.Context, column string, candidate []byte) (value []byte, err error) {
	err = s.db.write(ctx, func(w writer) error {
		return scanOne(w, fmt.Sprintf(`UPDATE installation SET %s = coalesce(%[1]s, ?) RETURNING %[1]s`, column), []any{candidate}, &value)
	})
	return value, err
}
