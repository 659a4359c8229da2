package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"bitween/internal/adapter"
	"bitween/internal/batch"
	"bitween/internal/exchange"
)

const (
	connectTime = 10 * time.Second
	pingEvery   = 5 * time.Second
	// poolSize leaves room for other subscriptions beside one whose statements all wait for a lock.
	poolSize = 4 * statementsAtOnce
)

// dialer replaces each driver's own.
var dialer = &net.Dialer{Control: adapter.GuardDial}

// connection is a pool, and one connection apart that only finds out whether the server is there.
type connection struct {
	*dialect
	db      *sql.DB
	timeout time.Duration
	budget  *adapter.Budget

	alive context.Context
	end   context.CancelCauseFunc
	// doubt asks for a ping now.
	doubt  chan struct{}
	closed chan struct{}
	// asking lets one poller at a time list the open transactions.
	asking sync.Mutex
}

// Connect implements adapter.Source.
func (s *Settings) Connect(ctx context.Context, options adapter.ConnectOptions) (adapter.Connection, error) {
	c, err := s.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *Settings) connect(ctx context.Context, options adapter.ConnectOptions) (*connection, error) {
	address, _ := s.address() // Check has tried it.
	db, err := s.dialect.open(s, address, options.Name)
	if err != nil {
		return nil, exchange.AsFailure(err, exchange.Unreachable)
	}
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(time.Minute)
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	watched, err := db.Conn(ctx)
	if err != nil {
		db.Close()
		if refusal := s.dialect.judge(err); refusal != nil {
			return nil, refusal
		}
		return nil, exchange.AsFailure(err, exchange.Unreachable)
	}
	c := &connection{dialect: s.dialect, db: db, timeout: s.Timeout.Std(), budget: options.Budget, doubt: make(chan struct{}, 1), closed: make(chan struct{})}
	c.alive, c.end = context.WithCancelCause(context.Background())
	go c.watch(watched)
	return c, nil
}

func (c *connection) watch(watched *sql.Conn) {
	defer close(c.closed)
	defer c.db.Close()
	defer watched.Close()
	for c.alive.Err() == nil {
		select {
		case <-c.alive.Done():
		case <-c.doubt:
		case <-time.After(pingEvery):
		}
		ctx, cancel := context.WithTimeout(c.alive, connectTime)
		if err := watched.PingContext(ctx); err != nil {
			c.end(fmt.Errorf("the database does not answer: %w", err))
		}
		cancel()
	}
}

// do gives one query or statement its time, and says what kind its failure is.
func (c *connection) do(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within the data source's timeout of %s", c.timeout))
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	err := run(ctx)
	if err == nil || errors.Is(err, errHidden) {
		return err
	}
	batch.Signal(c.doubt)
	if c.alive.Err() != nil {
		return context.Cause(c.alive)
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if refusal := c.judge(err); refusal != nil {
		return refusal
	}
	return err
}

// query calls read with the result's columns and rows.
func (c *connection) query(ctx context.Context, text string, args []any, read func(columns, *sql.Rows) error) error {
	return c.do(ctx, func(ctx context.Context) error {
		rows, err := c.db.QueryContext(ctx, text, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		all, err := c.columnsOf(rows)
		if err != nil {
			return exchange.Fail(exchange.Misconfigured, "%s", err)
		}
		if err := read(all, rows); err != nil {
			return err
		}
		return rows.Err()
	})
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func queryTexts(ctx context.Context, db querier, query string) (texts []string, err error) {
	rows, err := db.QueryContext(ctx, query) //nolint:rowserrcheck // scan does.
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	err = scan(rows, 1, func(values []any) bool {
		texts = append(texts, plain.text(values[0]))
		return true
	})
	return texts, err
}

func (c *connection) Depth(context.Context, string) (int64, error) { return 0, errors.ErrUnsupported }

func (c *connection) Alive() context.Context { return c.alive }

func (c *connection) Blocked() (string, time.Time) { return "", time.Time{} }

func (c *connection) Close() {
	c.end(errors.New("the connection was closed"))
	<-c.closed
}
