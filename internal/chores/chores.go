// Package chores is the work behind the commit: the search index, bulk jobs,
// retention and expired keys. One node does it, in short transactions, and each
// chore is safe to interrupt or to run twice.
package chores

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/intake"
	"bitween/internal/pipeline"
)

// Store is what the chores need of the store.
type Store interface {
	Index(ctx context.Context) (behind bool, err error)
	AdvanceJob(ctx context.Context, again func(*exchange.Document) *exchange.Arrival) (found bool, err error)
	PurgeJourneys(ctx context.Context, shortest time.Duration, retentionOf func(informationType string) time.Duration) (int64, error)
	PurgeLeftovers(ctx context.Context, before time.Time) error
}

// Chores are one run's.
type Chores struct {
	Store    Store
	Catalog  *catalog.Catalog
	Intake   *intake.Intake
	Pipeline *pipeline.Pipeline
	// Alert raises the alerts that are due.
	Alert func(context.Context) error
	// OurTurn picks the node that does them.
	OurTurn func() bool
}

// chore does some work, and says how long to rest.
type chore func(context.Context) (rest time.Duration, err error)

// Run returns when ctx ends.
func (c *Chores) Run(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	for name, do := range map[string]chore{"index": c.index, "bulk jobs": c.advanceJobs, "retention": c.retain, "expired keys": c.purgeKeys, "alerts": c.alert} {
		all.Go(func() { c.repeat(ctx, name, do) })
	}
}

func (c *Chores) repeat(ctx context.Context, name string, do chore) {
	for failing := false; ; {
		rest, err := time.Second, error(nil)
		if c.OurTurn() {
			rest, err = do(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("a chore failed; trying again", "chore", name, "error", err)
		}
		failing = err != nil
		if failing {
			rest = max(rest, time.Second)
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
	}
}

// index leaves a few seconds' exchanges for searches to scan, so that most deliveries have finished and are read once.
func (c *Chores) index(ctx context.Context) (time.Duration, error) {
	for {
		if behind, err := c.Store.Index(ctx); err != nil || !behind {
			return 2 * time.Second, err
		}
	}
}

func (c *Chores) advanceJobs(ctx context.Context) (time.Duration, error) {
	found, err := c.Store.AdvanceJob(ctx, func(old *exchange.Document) *exchange.Arrival {
		if item, err := c.Intake.Again(old, true); err == nil {
			return &item.Arrival
		}
		return nil
	})
	if !found || err != nil {
		return 500 * time.Millisecond, err
	}
	return 0, c.Pipeline.LookForWork(ctx)
}

func (c *Chores) retain(ctx context.Context) (time.Duration, error) {
	start, types, shortest := time.Now(), c.Catalog.Plan().Types, catalog.StandardRetention
	for _, t := range types {
		shortest = min(shortest, t.Retention.Std())
	}
	deleted, err := c.Store.PurgeJourneys(ctx, shortest, func(name string) time.Duration {
		// Asked anew for each document, so that a longer retention stops a purge that is under way.
		if t := c.Catalog.Plan().Types[name]; t != nil {
			return t.Retention.Std()
		}
		return catalog.StandardRetention
	})
	if err == nil {
		err = c.Store.PurgeLeftovers(ctx, start.Add(-catalog.StandardRetention))
	}
	// Deleting has to keep up with intake; looking through what must stay does not.
	const timePerDeletion = time.Millisecond
	looking := time.Since(start) - time.Duration(deleted)*timePerDeletion
	return max(2*time.Second, 50*looking), err
}

// purgeKeys only frees space, since expired keys count as absent already. It rests a hundred times as long as it works.
func (c *Chores) purgeKeys(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	err := c.Intake.PurgeKeys(ctx)
	return max(time.Minute, 100*time.Since(start)), err
}

func (c *Chores) alert(ctx context.Context) (time.Duration, error) { return time.Second, c.Alert(ctx) }
