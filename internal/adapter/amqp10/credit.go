package amqp10

import (
	"context"
	"time"

	"bitween/internal/batch"
)

// lockWatch is how often the oldest message's lock is looked at.
const lockWatch = time.Second

// update changes the consumer's counts.
func (c *consumer) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	batch.Signal(c.changed)
}

// giveCredit keeps what is held and asked for within prefetch, and what is asked for within the budget, until ctx ends.
func (c *consumer) giveCredit(ctx context.Context) {
	budget := c.connection.options.Budget
	watch := time.NewTicker(lockWatch)
	defer watch.Stop()
	for ctx.Err() == nil {
		switch room := budget.Room(); {
		case c.lockIsRunningOut():
			// Each expired lock would bring the message again, and count toward dead-lettering it.
			c.drain(ctx)
		case room <= 0:
			_ = budget.Wait(ctx)
			continue
		default:
			c.topUp(room)
		}
		select {
		case <-c.changed:
		case <-watch.C:
		case <-ctx.Done():
		}
	}
}

func (c *consumer) lockIsRunningOut() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.held) > 0 && c.held[0].lock.halfOver(time.Now())
}

// topUp waits until it can double the credit, which spares the broker a frame for each message.
func (c *consumer) topUp(room int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if more := min(c.prefetch-len(c.held), room) - c.credit; more > 0 && more >= c.credit && c.link.IssueCredit(uint32(more)) == nil {
		c.credit += more
	}
}

// drain has the broker use up or give back its credit.
func (c *consumer) drain(ctx context.Context) {
	c.mu.Lock()
	outstanding := c.credit > 0
	c.mu.Unlock()
	if outstanding && c.link.DrainCredit(ctx, nil) == nil {
		c.update(func() { c.credit = 0 })
	}
}
