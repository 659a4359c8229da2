package database

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// cursor takes rows in the order of a column. Rows do not commit in that order, so
// it keeps looking back over those from settled to head for any that it has not taken.
// A value becomes settled once it has stood for the lateness, every transaction
// that was open when it was read has ended, and one more look has followed.
type cursor struct {
	*poller
	// head is the last row read. No row can still appear before settled.
	settled, head position
	// taken has the rows from settled on. If it lacks one, the row's dedupe key stops it.
	taken map[uint64]struct{}
	// candidate is the value that is to be settled next, if any.
	candidate *candidate
	// lookBackAt keeps looking back to a small share of the time.
	lookBackAt time.Time
	// warnedAt is the value that the cursor had when it was last found past the query's end.
	warnedAt position
}

const (
	// rowsPerTurn lets settling go on through a long backlog.
	rowsPerTurn = 100_000
	// notedRows bounds what a bookmark adds to each commit.
	notedRows = 1000
)

func newCursor(p *poller, saved bookmark) *cursor {
	c := &cursor{poller: p, taken: map[uint64]struct{}{}}
	if saved.Column == p.order[0].name {
		c.settled, c.head = saved.Settled, saved.Head
		for _, hash := range saved.Taken {
			c.taken[hash] = struct{}{}
		}
	}
	return c
}

// note writes down how far it has come.
func (c *cursor) note(mark *bookmark) {
	mark.Column, mark.Settled = c.order[0].name, c.settled
	if c.head != nil {
		mark.Head = c.head[:1] // The key may be another by the next start.
	}
	if len(c.taken) <= notedRows {
		mark.Taken = slices.Collect(maps.Keys(c.taken))
	}
}

func (c *cursor) advance(ctx context.Context) (more bool, err error) {
	// A unique cursor that is settled has nothing behind it.
	if isSettled := len(c.order) == 1 && slices.Equal(c.settled, c.head); c.head != nil && !isSettled && time.Now().After(c.lookBackAt) {
		if err := c.lookBack(ctx); err != nil {
			return false, err
		}
	}
	more = true
	for count := 0; more && count < rowsPerTurn; {
		var page []row
		if page, more, err = c.whole(ctx, span{from: c.head}); err != nil {
			return false, err
		} else if len(page) > 0 {
			c.head, count = page[len(page)-1].at, count+len(page)
		} else if err := c.warnIfPastTheEnd(ctx); err != nil {
			return false, err
		}
		if err := c.take(ctx, page); err != nil {
			return false, err
		}
	}
	return more, c.nominate(ctx)
}

// warnIfPastTheEnd cannot tell values that began again from the highest rows having left, so it only warns.
func (c *cursor) warnIfPastTheEnd(ctx context.Context) error {
	if c.settled == nil || slices.Equal(c.warnedAt, c.settled) {
		return nil
	}
	if rest, err := c.highest(ctx, span{from: c.settled}); rest != nil || err != nil {
		return err
	}
	highest, err := c.highest(ctx, span{to: c.settled})
	if highest != nil {
		c.warnedAt = c.settled
		c.advice = fmt.Sprintf("the query's highest %s is %s, but the cursor is at %s; if the table was emptied or restored, its new rows are not taken until you rename the subscription",
			c.order[0].name, highest[0], c.settled[0])
	}
	return err
}

func hashOf(r row) uint64 { return xxhash.Sum64String(r.at.id()) }

func (c *cursor) isTaken(r row) bool {
	_, taken := c.taken[hashOf(r)]
	return taken
}

func (c *cursor) take(ctx context.Context, page []row) error {
	fresh := slices.DeleteFunc(slices.Clone(page), c.isTaken)
	for _, r := range fresh {
		c.taken[hashOf(r)] = struct{}{}
	}
	return c.pass(ctx, fresh)
}

// lookBack also forgets the rows that are no longer between settled and head.
func (c *cursor) lookBack(ctx context.Context) error {
	began, remaining := time.Now(), map[uint64]struct{}{}
	err := c.sweep(ctx, span{c.settled, c.head}, func(r row) { remaining[hashOf(r)] = struct{}{} })
	c.taken, c.lookBackAt = remaining, time.Now().Add(10*time.Since(began))
	return err
}

// sweep reads only positions until it finds a row that it has not taken.
func (c *cursor) sweep(ctx context.Context, within span, visit func(row)) error {
	for {
		page, more, err := c.positions(ctx, within)
		if missed := slices.IndexFunc(page, func(r row) bool { return !c.isTaken(r) }); err == nil && missed >= 0 {
			var rest []row
			if rest, more, err = c.whole(ctx, span{page[missed].at, within.to}); err == nil {
				page, err = append(page[:missed], rest...), c.take(ctx, rest)
			}
		}
		for _, r := range page {
			visit(r)
		}
		if err != nil || !more {
			return err
		}
		within.from = page[len(page)-1].at
	}
}
