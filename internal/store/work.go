package store

import (
	"context"
	"time"

	"bitween/internal/exchange"
)

// ReleaseUnless gives up this run's work, except for the attempts that it still holds.
func (s *Store) ReleaseUnless(ctx context.Context, holds func(exchange.ID) bool) error {
	owned, err := readColumn[int64](ctx, s, `SELECT id FROM work WHERE owner = ?`, s.run)
	var stray []int64
	for _, id := range owned {
		if !holds(s.id(id)) {
			stray = append(stray, id)
		}
	}
	if err != nil || len(stray) == 0 {
		return err
	}
	among, list := s.db.oneOf("id", stray)
	_, err = s.execute(ctx, `UPDATE work SET owner = NULL WHERE `+among+` AND owner = ?`, list, s.run)
	return err
}

// ResumeUnless makes due the work of each gateway that no longer holds it.
func (s *Store) ResumeUnless(ctx context.Context, holds func(gateway string) bool) error {
	const step = 10_000 // so that a long pause's backlog does not keep others from the writer
	gateways, err := readColumn[string](ctx, s, `SELECT DISTINCT gateway FROM work WHERE due_at IS NULL`)
	for _, gateway := range gateways {
		for resumed := int64(step); resumed == step && err == nil && !holds(gateway); {
			resumed, err = s.execute(ctx, `UPDATE work SET due_at = ? WHERE id IN (SELECT id FROM work WHERE due_at IS NULL AND gateway = ? ORDER BY id LIMIT ?)`,
				time.Now().UnixMilli(), gateway, step)
		}
	}
	return err
}

// Waiting returns, for each subscription with work that nobody owns, when the first of it is due.
func (s *Store) Waiting(ctx context.Context) (map[string]time.Time, error) {
	// It hops from one subscription to the next in the index, so a long backlog costs nothing.
	const query = `WITH RECURSIVE waiting (name) AS (
			SELECT min(subscription) FROM work WHERE owner IS NULL AND sequence IS NULL
			UNION ALL
			SELECT (SELECT min(subscription) FROM work WHERE owner IS NULL AND sequence IS NULL AND subscription > name) FROM waiting WHERE name IS NOT NULL)
		SELECT name, (SELECT min(due_at) FROM work WHERE owner IS NULL AND sequence IS NULL AND subscription = name) FROM waiting WHERE name IS NOT NULL`
	due := map[string]time.Time{}
	return due, s.db.read(ctx, func(r reader) error {
		var name string
		var first time.Time
		return scanEach(r, query, nil, []any{&name, intoTime(&first)}, func() { due[name] = first })
	})
}

// CountOwed implements catalog.Store.
func (s *Store) CountOwed(ctx context.Context, subscription string) (int64, error) {
	return s.Count(ctx, exchange.Filter{Subscription: subscription, Status: exchange.Pending})
}
