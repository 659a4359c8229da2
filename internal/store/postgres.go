package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgresDB needs no state in a session, so it works behind a pooler in
// transaction mode: no session locks, no LISTEN, and there no named statements.
type postgresDB struct {
	pool *pgxpool.Pool
	tags *tags
}

// tags give each transaction a name of its own, by which it can be ended from
// another connection: the server may wait for ever on one that has gone silent.
type tags struct {
	prefix atomic.Pointer[string]
	count  atomic.Int64
}

func (t *tags) next() string { return *t.prefix.Load() + strconv.FormatInt(t.count.Add(1), 10) }

const (
	oldestPostgres = 15
	// transactionTime turns a connection that has gone silent into an error.
	transactionTime = 30 * time.Second
	// mainConnections is a default; pool_max_conns in the URL replaces it.
	mainConnections, controlConnections = 10, 3
	// migrationLock is any number that other programs are unlikely to use.
	migrationLock = 0x62697477
)

// IsPostgres tells a PostgreSQL URL from a SQLite path.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// openPostgres makes a second, small pool for heartbeats, which must not queue behind anything.
func openPostgres(ctx context.Context, url string) (main, control *postgresDB, err error) {
	config, err := pgxpool.ParseConfig(url)
	// A stray @ or / puts part of the password in the host or the database, which errors quote.
	if err != nil || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, nil, errors.New("it is not a valid PostgreSQL URL, or names a file that cannot be read; percent-encode special characters in the password")
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	config.PingTimeout = time.Second
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = mainConnections
	}
	if direct, err := isDirect(ctx, config.ConnConfig); err != nil {
		return nil, nil, err
	} else if direct {
		// Planning each statement anew would double the time of a small commit.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	}
	small := config.Copy()
	small.MaxConns, small.MinConns = controlConnections, 0
	shared := new(tags)
	shared.prefix.Store(new("bitween starting " + rand.Text()[:10] + " #"))
	main, control = &postgresDB{tags: shared}, &postgresDB{tags: shared}
	if main.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, nil, err
	}
	if control.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), small); err != nil {
		return nil, nil, errors.Join(err, main.close())
	}
	return main, control, nil
}

// isDirect tells the server from a pooler, which makes up the process id that it greets with.
func isDirect(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTime)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var process uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process)
	return process == conn.PgConn().PID(), err
}

// close does not wait for a server that has gone silent.
func (db *postgresDB) close() error {
	closed := make(chan struct{})
	go func() { db.pool.Close(); close(closed) }()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
	return nil
}

func (*postgresDB) name() string                     { return "postgres" }
func (*postgresDB) shared() bool                     { return true }
func (*postgresDB) schema(migration string) string   { return migration }
func (*postgresDB) settleKeys(context.Context) error { return nil }
func (*postgresDB) contains(column string) string    { return "strpos(" + column + ", ?) > 0" }
func (*postgresDB) locking(clause string) string     { return " " + clause }

func (*postgresDB) tableNames() string {
	return `SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = ANY(current_schemas(false))`
}

func (*postgresDB) now() string {
	return "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)"
}

func (*postgresDB) oneOf(column string, ids []int64) (string, any) { return column + " = ANY(?)", ids }

// exclude also refuses a server on which the promises would not hold.
func (*postgresDB) exclude(w writer) error {
	var version int
	var encoding, fsync string
	err := scanOne(w, `SELECT CAST(current_setting('server_version_num') AS INTEGER) / 10000, current_setting('server_encoding'), current_setting('fsync')`, nil, &version, &encoding, &fsync)
	switch {
	case err != nil:
		return err
	case version < oldestPostgres:
		return fmt.Errorf("it is PostgreSQL %d, and Bitween needs %d or newer", version, oldestPostgres)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	case fsync == "off":
		slog.Warn("PostgreSQL runs with fsync off, so a crash of its machine can lose messages")
	}
	_, err = w.exec(fmt.Sprintf(`SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(%d)`, migrationLock))
	return err
}

func tagOf(installation, run int64) string {
	return fmt.Sprintf("bitween %x run %d #", installation, run)
}

func (db *postgresDB) identify(installation, run int64) {
	db.tags.prefix.Store(new(tagOf(installation, run)))
}

const terminateTagged = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE $1 AND usename = current_user`

// interrupt is for a frozen process, whose open transactions would keep their locks.
func (*postgresDB) interrupt(w writer, installation, run int64) error {
	_, err := w.exec(terminateTagged, tagOf(installation, run)+"%")
	return err
}
