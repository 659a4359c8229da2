package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

type candidate struct {
	value position
	due   time.Time
	open  []string
}

const (
	// Where the database does not show its open transactions, only time can tell that they have ended.
	usualLateness, blindLateness = time.Minute, time.Hour
	// A time without a zone may be local, and so go back an hour, and be ahead of UTC.
	localLateness, furthestZone = time.Hour + usualLateness, 14 * time.Hour
)

var errHidden = errors.New("the database does not show its open transactions")

// nominate finds the next candidate, unless there is one.
func (c *cursor) nominate(ctx context.Context) error {
	if c.candidate != nil || c.head == nil || slices.Equal(c.settled, c.head[:1]) {
		return nil
	}
	value, err := c.highestSoFar(ctx)
	if err != nil || value == nil || slices.Equal(c.settled, value) {
		return err
	}
	lateness := usualLateness
	open, err := c.openNow(ctx)
	if errors.Is(err, errHidden) {
		lateness, err = blindLateness, nil
	}
	if c.order[0].kind == localTime {
		lateness = localLateness
	}
	c.candidate = &candidate{value, time.Now().Add(cmp.Or(c.Poll.Lateness.Std(), lateness)), open}
	return err
}

// highestSoFar is the head's value, unless that is a time still to come: settling there would hide every row until then.
func (c *cursor) highestSoFar(ctx context.Context) (position, error) {
	k, now := c.order[0].kind, time.Now()
	if k == localTime {
		now = now.Add(furthestZone)
	}
	if at, err := time.Parse(layouts[k], c.head[0]); layouts[k] == "" || err == nil && !at.After(now) {
		return c.head[:1], nil
	}
	return c.highest(ctx, span{c.settled, position{k.text(now.Truncate(time.Second))}})
}

func (c *connection) openNow(ctx context.Context) (open []string, err error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	err = c.do(ctx, func(ctx context.Context) (err error) {
		open, err = c.openTransactions(ctx, c.db)
		return err
	})
	return open, err
}

// settle runs between polls, when the candidate is due.
func (c *cursor) settle(ctx context.Context) error {
	if len(c.candidate.open) > 0 {
		open, err := c.openNow(ctx)
		if err != nil {
			return fmt.Errorf("listing the open transactions: %w", err)
		}
		if slices.ContainsFunc(open, func(one string) bool { return slices.Contains(c.candidate.open, one) }) {
			c.candidate.due = time.Now().Add(time.Second)
			return nil
		}
	}
	if err := c.sweep(ctx, span{c.settled, c.candidate.value}, func(row) {}); err != nil {
		return err
	}
	c.settled, c.candidate = c.candidate.value, nil
	if err := c.lookBack(ctx); err != nil {
		return err
	}
	c.passBookmark()
	return c.nominate(ctx)
}
