package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"

	"bitween/internal/backoff"
	"bitween/internal/exchange"
)

// settings hold for one transaction, and keep the planner to the indexes that the queries are written
// for: tables here grow a thousandfold in seconds, long before their statistics follow.
const settings = `SELECT set_config('application_name', $1, true), set_config('idle_in_transaction_session_timeout', '10s', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true)`

func (db *postgresDB) read(ctx context.Context, do func(reader) error) error {
	// A search's best plan depends on its values.
	const forReading = settings + `, set_config('enable_sort', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`
	return db.transact(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, forReading, func(tx postgresTx) error { return do(tx) })
}

func (db *postgresDB) write(ctx context.Context, do func(writer) error) error {
	// A commit must be durable even where the server's default is not.
	const forWriting = settings + `, set_config('lock_timeout', '3s', true),
		CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`
	return db.transact(ctx, `BEGIN ISOLATION LEVEL READ COMMITTED`, forWriting, func(tx postgresTx) error { return do(tx) })
}

// unhurried marks a context whose transaction may take as long as it needs.
type unhurried struct{}

// transact sends BEGIN with the first statement and COMMIT with the last, since round trips are most of a small commit's time.
func (db *postgresDB) transact(ctx context.Context, begin, setUp string, do func(postgresTx) error) error {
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
	tx := postgresTx{ctx, conn.Conn(), new(pgx.Batch)}
	tx.queued.Queue(begin)
	tx.queued.Queue(setUp, tag)
	if err = do(tx); err == nil {
		tx.queued.Queue(`COMMIT`).Exec(func(done pgconn.CommandTag) error {
			if done.String() != "COMMIT" {
				return pgx.ErrTxCommitRollback
			}
			return nil
		})
		err = tx.flush()
	}
	if link := tx.conn.PgConn(); err != nil && !link.IsClosed() && link.TxStatus() != 'I' {
		if _, failed := conn.Exec(ctx, `ROLLBACK`); failed != nil {
			_ = link.Close(ctx)
		}
	}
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
		cancel()
		if err == nil || errors.Is(err, puddle.ErrClosedPool) {
			return
		}
		backoff.Store.Wait(context.Background(), failures)
	}
}

type postgresTx struct {
	ctx  context.Context
	conn *pgx.Conn
	// queued are the statements that have not been sent yet.
	queued *pgx.Batch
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

type postgresRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r postgresRows) Close() error { return r.batch.Close() }

// sendWith sends a statement behind those that are queued, and skips to its result.
func (t postgresTx) sendWith(query string, args []any) (pgx.BatchResults, error) {
	ahead := t.queued.Len()
	t.queued.Queue(numbered(query), args...)
	results := t.send()
	for range ahead {
		if _, err := results.Exec(); err != nil {
			_ = results.Close()
			return nil, err
		}
	}
	return results, nil
}

func (t postgresTx) send() pgx.BatchResults {
	batch := *t.queued
	*t.queued = pgx.Batch{}
	return t.conn.SendBatch(t.ctx, &batch)
}

func (t postgresTx) flush() error {
	if t.queued.Len() == 0 {
		return nil
	}
	return t.send().Close()
}

func (t postgresTx) queue(query string, args ...any) error {
	t.queued.Queue(numbered(query), args...)
	return nil
}

func (t postgresTx) query(query string, args ...any) (resultRows, error) {
	results, err := t.sendWith(query, args)
	if err != nil {
		return nil, err
	}
	found, err := results.Query()
	if err != nil {
		_ = results.Close()
	}
	return postgresRows{found, results}, err
}

func (t postgresTx) exec(query string, args ...any) (int64, error) {
	if len(args) == 0 { // perhaps a script, which only the simple protocol runs
		if err := t.flush(); err != nil {
			return 0, err
		}
		done, err := t.conn.Exec(t.ctx, query)
		return done.RowsAffected(), err
	}
	results, err := t.sendWith(query, args)
	if err != nil {
		return 0, err
	}
	done, err := results.Exec()
	return done.RowsAffected(), cmp.Or(err, results.Close())
}

func (t postgresTx) claimKeys(claims []keyClaim) (map[exchange.KeyHash]keyRow, error) {
	n := len(claims)
	hashes, realms, bodies, documents, horizons := make([][]byte, n), make([]string, n), make([]int64, n), make([]int64, n), make([]int64, n)
	for i := range claims {
		c := &claims[i]
		hashes[i] = c.hash[:]
		realms[i] = c.realm
		bodies[i] = int64(c.body)
		documents[i] = c.document
		horizons[i] = c.horizon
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
