package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver, without cgo

	"bitween/internal/batch"
)

// sqliteDB has one connection that writes, taken in turns, and a pool that reads.
type sqliteDB struct {
	lock            *flock.Flock
	writes, readers *sql.DB
	// turn is a mutex that serves in order of arrival and can be given up on.
	turn   chan struct{}
	writer *sqliteWriter

	committed       chan struct{}
	stopCheckpoints func()
}

const (
	// The wait is only ever for another program, such as a backup or a shell.
	sqliteShared = "_pragma=busy_timeout(2000)&_pragma=temp_store(memory)"
	// The system caches the file too, so a larger cache here only takes memory.
	sqliteWriting = sqliteShared + "&_pragma=synchronous(full)&_pragma=fullfsync(on)&_pragma=cache_size(-4096)" +
		"&_pragma=wal_autocheckpoint(2000)&_pragma=journal_size_limit(67108864)"
	// A larger page halves the system calls for bodies. It has to be set first, and the driver sorts the pragmas of a URL.
	sqliteFormat  = "PRAGMA page_size = 8192; PRAGMA journal_mode = wal"
	sqliteReading = sqliteShared + "&_pragma=query_only(on)"
	sqliteReaders = 8
)

func openSQLite(ctx context.Context, path string) (*sqliteDB, error) {
	// Made here so that only its owner can read the messages in it; SQLite gives its other files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	db := &sqliteDB{lock: flock.New(path + ".lock"), turn: make(chan struct{}, 1), committed: make(chan struct{}, 1)}
	if locked, err := db.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("another Bitween process is using it; a SQLite store serves one; for several nodes, use PostgreSQL")
	}
	uri := "file:" + url.PathEscape(path) + "?"
	db.writes, _ = sql.Open("sqlite", uri+sqliteWriting)
	db.readers, _ = sql.Open("sqlite", uri+sqliteReading)
	db.readers.SetMaxOpenConns(sqliteReaders)
	db.readers.SetMaxIdleConns(sqliteReaders)
	// Asked first, since merely opening the writer may change the file.
	var conn *sql.Conn
	if err = db.read(ctx, func(r reader) error { _, err := schemaVersion(db, r); return err }); err == nil {
		_, err = db.writes.ExecContext(ctx, sqliteFormat)
	}
	if err == nil {
		conn, err = db.writes.Conn(context.Background())
	}
	if err != nil {
		return nil, errors.Join(err, db.writes.Close(), db.readers.Close(), db.lock.Close())
	}
	db.writer = &sqliteWriter{conn: conn, prepared: map[string]*sql.Stmt{}, inserts: map[insertShape]string{}, keys: startKeyJournal(db)}
	db.stopCheckpoints = inBackground(db.checkpoint)
	return db, nil
}

func (db *sqliteDB) close() error {
	db.writer.keys.stop()
	db.stopCheckpoints()
	db.turn <- struct{}{}
	defer func() { <-db.turn }()
	db.writer.forgetStatements()
	return errors.Join(db.readers.Close(), db.writer.conn.Close(), db.writes.Close(), db.lock.Close())
}

func (*sqliteDB) name() string { return "sqlite" }

// The file's lock and the one writer make these needless.
func (*sqliteDB) shared() bool                         { return false }
func (*sqliteDB) exclude(writer) error                 { return nil }
func (*sqliteDB) identify(_, _ int64)                  {}
func (*sqliteDB) interrupt(_ writer, _, _ int64) error { return nil }
func (*sqliteDB) locking(string) string                { return "" }

func (*sqliteDB) now() string { return "CAST(unixepoch('subsec') * 1000 AS INTEGER)" }

// schema needs INTEGER because only that spelling makes a primary key the row id.
func (*sqliteDB) schema(migration string) string {
	return strings.NewReplacer("BIGINT", "INTEGER", "BYTEA", "BLOB").Replace(migration)
}

func (*sqliteDB) oneOf(column string, ids []int64) (string, any) {
	list := append(make([]byte, 0, 20*len(ids)+2), '[')
	for i, id := range ids {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendInt(list, id, 10)
	}
	return column + " IN (SELECT value FROM json_each(?))", string(append(list, ']'))
}

func (*sqliteDB) tableNames() string { return `SELECT name FROM sqlite_schema` }

func (*sqliteDB) contains(column string) string { return "instr(" + column + ", ?) > 0" }

func (db *sqliteDB) settleKeys(ctx context.Context) error { return db.writer.keys.fold(ctx) }

func (db *sqliteDB) read(ctx context.Context, do func(reader) error) error {
	tx, err := db.readers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return do(sqliteReader{ctx, tx})
}

type sqliteReader struct {
	ctx context.Context
	tx  *sql.Tx
}

func (r sqliteReader) query(query string, args ...any) (resultRows, error) {
	return r.tx.QueryContext(r.ctx, query, args...) //nolint:rowserrcheck // the caller does
}

// write heeds ctx only while waiting its turn: a transaction is short, and
// watching a context costs a goroutine for each statement.
func (db *sqliteDB) write(ctx context.Context, do func(writer) error) error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	w := db.writer
	_, err := w.exec("BEGIN IMMEDIATE")
	if err == nil {
		err = do(w)
	}
	if err == nil {
		_, err = w.exec("COMMIT")
	}
	if err != nil {
		_, _ = w.exec("ROLLBACK") // fails if SQLite has rolled back by itself
	}
	w.keys.transactionEnded(err)
	batch.Signal(db.committed)
	return err
}

type sqliteWriter struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	inserts  map[insertShape]string
	keys     *keyJournal
	// arguments is insert's scratch space.
	arguments []any
}

func (w *sqliteWriter) forgetStatements() {
	for _, statement := range w.prepared {
		_ = statement.Close()
	}
	clear(w.prepared)
	clear(w.inserts)
}

func (w *sqliteWriter) prepare(query string) (statement *sql.Stmt, err error) {
	statement = w.prepared[query]
	if statement == nil {
		if statement, err = w.conn.PrepareContext(context.Background(), query); err == nil {
			w.prepared[query] = statement
		}
	}
	return statement, err
}

func (w *sqliteWriter) query(query string, args ...any) (resultRows, error) {
	statement, err := w.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...) //nolint:rowserrcheck // the caller does
}

func (w *sqliteWriter) exec(query string, args ...any) (int64, error) {
	statement, err := w.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
func (w *sqliteWriter) queue(query string, args ...any) error {
	_, err := w.exec(query, args...)
	return err
}
