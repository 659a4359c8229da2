package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// marking takes every row that the query gives, and runs markDone once it is stored.
type marking struct {
	*poller
	statement statement
	// unmarked counts the rows that are passed on and not yet marked.
	unmarked *semaphore.Weighted
	// first is the row that the last poll began with.
	first position

	// mu lets one transaction mark at a time, since two could deadlock.
	mu     sync.Mutex
	failed bool
}

const everyRow = 1 << 62

func newMarking(p *poller) *marking {
	return &marking{poller: p, statement: p.parse(p.Poll.MarkDone), unmarked: semaphore.NewWeighted(everyRow)}
}

func (m *marking) takeAll(ctx context.Context) error {
	// Those in hand would be read again.
	if err := m.unmarked.Acquire(ctx, everyRow); err != nil {
		return err
	}
	m.unmarked.Release(everyRow)
	var within span
	for {
		page, more, err := m.whole(ctx, within)
		if err != nil || len(page) == 0 {
			return err
		}
		if within.from == nil {
			m.noteFirst(page[0].at)
		}
		// The last row waits for the next page, which shows whether its neighbour has the same key.
		if last := len(page) - 1; more {
			within.from, page = page[last].at, page[:last]
		}
		if err := m.checkMarks(ctx, page); err != nil {
			return err
		}
		m.unmarked.TryAcquire(int64(len(page)))
		if err := m.pass(ctx, page); err != nil || !more {
			return err
		}
	}
}

// noteFirst runs while nothing is being marked.
func (m *marking) noteFirst(first position) {
	if slices.Equal(first, m.first) && !m.failed {
		m.advice = fmt.Sprintf("the row %s came again after markDone had run; markDone must take it out of the query's result", first.id())
	}
	m.first, m.failed = first, false
}

// finish is called with rows that are stored.
func (m *marking) finish(ctx context.Context, receipts []adapter.Receipt) error {
	var rows [][]any
	for _, receipt := range receipts {
		if marks, isRow := receipt.([]any); isRow {
			rows = append(rows, marks)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	defer m.unmarked.Release(int64(len(rows)))
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.markAll(ctx, rows); err != nil {
		m.failed = true
		return fmt.Errorf("markDone: %w", err)
	}
	return nil
}

// markAll halves a batch that the database refuses for its data, so that one row does not keep the others from being marked.
func (m *marking) markAll(ctx context.Context, rows [][]any) error {
	err := m.do(ctx, func(ctx context.Context) error { return m.mark(ctx, rows) })
	if half := len(rows) / 2; half > 0 && isTheRows(err) {
		return cmp.Or(m.markAll(ctx, rows[:half]), m.markAll(ctx, rows[half:]))
	}
	return err
}

func isTheRows(err error) bool {
	refusal, ok := errors.AsType[*exchange.Failure](err)
	return ok && (refusal.Kind == exchange.Unacceptable || refusal.Kind == exchange.Refused)
}

func (m *marking) mark(ctx context.Context, rows [][]any) error {
	if m.statement.takesList {
		_, err := m.db.ExecContext(ctx, m.text(m.statement, len(rows)), slices.Concat(rows...)...)
		return err
	}
	tx, err := m.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	text := m.text(m.statement, 1)
	run := func(ctx context.Context, args ...any) (sql.Result, error) { return tx.ExecContext(ctx, text, args...) }
	if m.preparesEachRun {
		// Safe only because a column has one type: after a number, MySQL would read the text 007 as one too.
		prepared, err := tx.PrepareContext(ctx, text)
		if err != nil {
			return err
		}
		defer prepared.Close()
		run = prepared.ExecContext
	}
	for _, args := range rows {
		if _, err := run(ctx, args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}
