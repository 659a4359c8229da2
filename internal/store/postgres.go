package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/puddle/v2"

	"bitween/internal/backoff"
	"bitween/internal/exchange"
)

// postgresDB keeps no state in a session, so it works behind a pooler in
// transaction mode: no named statements, no session locks, no LISTEN.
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

func (db *postgresDB) read(ctx context.Context, do func(reader) error) error {
	return db.transact(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_sort = off`, func(tx postgresTx) error { return do(tx) })
}

func (db *postgresDB) write(ctx context.Context, do func(writer) error) error {
	// A commit must be durable even where the server's default is not.
	const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '3s';
		SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
	return db.transact(ctx, begin, func(tx postgresTx) error { return do(tx) })
}

// byIndex keeps the planner to the indexes that the queries are written for.
// Tables here grow a thousandfold in seconds, long before their statistics follow.
const byIndex = `; SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off`

// unhurried marks a context whose transaction may take as long as it needs.
type unhurried struct{}

func (db *postgresDB) transact(ctx context.Context, begin string, do func(postgresTx) error) error {
	if ctx.Value(unhurried{}) == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, transactionTime)
		defer cancel()
	}
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	tag := db.tags.next()
	begin += `; SET LOCAL application_name = '` + tag + `'; SET LOCAL idle_in_transaction_session_timeout = '10s'` + byIndex
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error { return do(postgresTx{ctx, tx}) })
	if err != nil && conn.Conn().IsClosed() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			db.pool.Reset() // the other connections have probably gone silent too
		}
		go db.endAbandoned(tag)
	}
	return err
}

// endAbandoned frees the locks of a transaction whose connection we have given up on.
func (db *postgresDB) endAbandoned(tag string) {
	for failures := 1; failures < 60; failures++ {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		_, err := db.pool.Exec(ctx, terminateTagged, pgx.QueryExecModeExec, tag)
		if cancel(); err == nil || errors.Is(err, puddle.ErrClosedPool) {
			return
		}
		backoff.Store.Wait(context.Background(), failures)
	}
}

type postgresTx struct {
	ctx context.Context
	tx  pgx.Tx
}

// numbered turns each ? into $1, $2 and so on. No query has one that is not an argument.
func numbered(query string) string {
	var out strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			out.WriteString("$" + strconv.Itoa(i))
		}
		out.WriteString(part)
	}
	return out.String()
}

type postgresRows struct{ pgx.Rows }

func (r postgresRows) Close() error {
	r.Rows.Close()
	return nil
}

func (t postgresTx) query(query string, args ...any) (resultRows, error) {
	result, err := t.tx.Query(t.ctx, numbered(query), args...)
	return postgresRows{result}, err
}

func (t postgresTx) exec(query string, args ...any) (int64, error) {
	if len(args) == 0 { // perhaps a script, which only the simple protocol runs
		result, err := t.tx.Exec(t.ctx, query)
		return result.RowsAffected(), err
	}
	result, err := t.tx.Exec(t.ctx, numbered(query), args...)
	return result.RowsAffected(), err
}

func (t postgresTx) insert(into table, values []any) error {
	const fewRows = 4 // COPY takes a round trip more
	width := len(into.columns)
	if len(values) > fewRows*width && into.onConflict == "" {
		_, err := t.tx.CopyFrom(t.ctx, pgx.Identifier{into.name}, into.columns, pgx.CopyFromRows(slices.Collect(slices.Chunk(values, width))))
		return err
	}
	for some := range slices.Chunk(values, 100*width) {
		if _, err := t.exec("INSERT "+into.rowsClause(len(some)/width), some...); err != nil {
			return err
		}
	}
	return nil
}

func (t postgresTx) claimKeys(claims []keyClaim) (map[exchange.KeyHash]keyRow, error) {
	n := len(claims)
	hashes, realms, bodies, documents, horizons := make([][]byte, n), make([]string, n), make([]int64, n), make([]int64, n), make([]int64, n)
	for i := range claims {
		c := &claims[i]
		hashes[i], realms[i], bodies[i], documents[i], horizons[i] = c.hash[:], c.realm, int64(c.body), c.document, c.horizon
	}
	won, err := t.exec(`INSERT INTO dedupe_keys AS k SELECT * FROM unnest($1::bytea[], $2::text[], $3::bigint[], $4::bigint[]) `+replaceKey+`
		WHERE k.document < ($5::bigint[])[array_position($1, excluded.hash)]`, hashes, realms, bodies, documents, horizons)
	if err != nil || int(won) == n {
		return nil, err
	}
	// The insert has locked the keys that it left alone, so they are still there.
	taken := map[exchange.KeyHash]keyRow{}
	var hash exchange.KeyHash
	var row keyRow
	return taken, scanEach(t, `SELECT `+prefixed("k", keyColumns)+` FROM unnest($1::bytea[], $2::bigint[]) AS claim (hash, document)
		JOIN dedupe_keys k ON k.hash = claim.hash AND k.document <> claim.document`, []any{hashes, documents}, keyTargets(&hash, &row), func() { taken[hash] = row })
}
