package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"bitween/internal/exchange"
)

// ClaimDue takes work that has no owner. It also says when the next attempt is
// due, or the zero time if none waits.
func (s *Store) ClaimDue(ctx context.Context, want exchange.Want) (claims []exchange.Claim, next time.Time, err error) {
	subscription, bytes := want.Subscription, want.Bytes
	column, order := "w.subscription", "ORDER BY w.due_at, w.id"
	if want.Newest {
		// The || keeps the planner from sorting a whole backlog, when it can walk work_of_document from its end.
		column, order = "w.subscription || ''", "ORDER BY w.document DESC"
	}
	err = s.db.write(ctx, func(w writer) error {
		if _, err := s.fence(w); err != nil {
			return err
		}
		var ids []int64
		var attempt exchange.Attempt
		var size int
		err := scanEach(w, `SELECT `+prefixed("w", attemptColumns)+`, w.sent_digest, w.order_key, d.size + coalesce(length(i.body), 0)
			FROM work w JOIN documents d ON d.id = w.document LEFT JOIN inputs i ON i.id = w.input
			WHERE `+column+` = ? AND w.owner IS NULL AND w.sequence IS NULL AND w.due_at <= ? `+order+` LIMIT ?`+s.db.locking("FOR UPDATE OF w SKIP LOCKED"),
			[]any{subscription, time.Now().UnixMilli(), want.Count}, append(s.attemptTargets(&attempt), intoNumber(&attempt.SentDigest), intoNumber(&attempt.OrderKey), &size), func() {
				if bytes > 0 {
					claims, ids, bytes = append(claims, exchange.Claim{Attempt: attempt}), append(ids, attempt.ID.Number), bytes-size
				}
			})
		if err != nil {
			return err
		}
		among, list := s.db.oneOf("id", ids)
		if err := w.queue(`UPDATE work SET owner = ? WHERE `+among, s.run, list); err != nil {
			return err
		}
		return scanOne(w, `SELECT min(due_at) FROM work WHERE subscription = ? AND owner IS NULL AND sequence IS NULL`, []any{subscription}, intoTime(&next))
	})
	if err != nil || len(claims) == 0 {
		return nil, next, err
	}
	return claims, next, s.loadDocuments(ctx, claims)
}

// loadDocuments reads the bodies apart from the claim, so as not to hold up the writer.
func (s *Store) loadDocuments(ctx context.Context, claims []exchange.Claim) error {
	documents, inputs := make(map[exchange.ID]*exchange.Document, len(claims)), map[exchange.ID]*exchange.File{}
	err := s.db.read(ctx, func(r reader) error {
		var d exchange.Document
		among, list := s.db.oneOf("id", numbersOf(claims, func(c exchange.Claim) exchange.ID { return c.Attempt.Document }))
		err := scanEach(r, `SELECT `+documentColumns+`, `+bodyColumns+` FROM documents WHERE `+among, []any{list}, append(s.documentTargets(&d, new(int64)), bodyTargets(&d.Body)...), func() {
			documents[d.ID] = new(d)
		})
		own := slices.DeleteFunc(numbersOf(claims, func(c exchange.Claim) exchange.ID { return c.Attempt.Input }), func(id int64) bool { return id == 0 })
		if err != nil || len(own) == 0 {
			return err
		}
		var id exchange.ID
		var input exchange.File
		among, list = s.db.oneOf("id", own)
		return scanEach(r, `SELECT id, content_type, body FROM inputs WHERE `+among, []any{list}, []any{s.intoID(&id), intoText(&input.ContentType), &input.Body}, func() {
			inputs[id] = new(input)
		})
	})
	for i := range claims {
		claim := &claims[i]
		if claim.Document = documents[claim.Attempt.Document]; claim.Document == nil {
			return cmp.Or(err, exchange.ErrRunOver) // only another run can have finished it
		}
		if input := inputs[claim.Attempt.Input]; input != nil && claim.Attempt.Parent.IsZero() {
			claim.Document = claim.Document.WithEdit(input)
		} else if input != nil {
			claim.Document = claim.Document.WithInput(input)
		}
	}
	return err
}

// FinishOwned moves attempts from work owed to history, with all that follows
// them. It leaves out those that this run no longer owns, so repeating it is safe.
// It asks takes about each attempt whose turn comes in its order key.
func (s *Store) FinishOwned(ctx context.Context, outcomes []*exchange.Outcome, takes func(exchange.ID) bool) error {
	err := s.finishAll(ctx, outcomes, takes)
	if !errors.Is(err, errNotAllOwned) {
		return err
	}
	among, list := s.db.oneOf("id", numbersOf(outcomes, func(o *exchange.Outcome) exchange.ID { return o.ID }))
	owned, err := readColumn[int64](ctx, s, `SELECT id FROM work WHERE `+among+` AND owner = ?`, list, s.run)
	if err != nil {
		return err
	}
	return s.finishAll(ctx, slices.DeleteFunc(slices.Clone(outcomes), func(o *exchange.Outcome) bool { return !slices.Contains(owned, o.ID.Number) }), takes)
}

var errNotAllOwned = errors.New("some of the work is no longer this run's")

// finishAll only counts what it deletes, since nearly always that is all.
func (s *Store) finishAll(ctx context.Context, outcomes []*exchange.Outcome, takes func(exchange.ID) bool) error {
	var finished, postponed []int64
	var ordered bool
	for _, outcome := range outcomes {
		ordered = ordered || outcome.OrderKey != 0
		if outcome.Postponed {
			postponed = append(postponed, outcome.ID.Number)
		} else {
			finished = append(finished, outcome.ID.Number)
		}
	}
	return s.add(ctx, func(w writer, added *additions) error {
		// Work that it takes while the run is being ended would stay that run's for ever. A run that is over owns nothing.
		if ordered {
			if _, err := s.fence(w); err != nil && !errors.Is(err, exchange.ErrRunOver) {
				return err
			}
		}
		if among, list := s.db.oneOf("id", postponed); len(postponed) > 0 {
			if _, err := w.exec(`UPDATE work SET owner = NULL, due_at = ? WHERE `+among+` AND owner = ?`, time.Now().UnixMilli(), list, s.run); err != nil {
				return err
			}
		}
		among, list := s.db.oneOf("id", finished)
		if deleted, err := w.exec(`DELETE FROM work WHERE `+among+` AND owner = ?`, list, s.run); err != nil || int(deleted) < len(finished) {
			return cmp.Or(err, errNotAllOwned)
		}
		added.deliveries = make([]any, 0, len(finished)*len(deliveriesTable.columns))
		var ended []exchange.Attempt
		for _, outcome := range outcomes {
			if outcome.Postponed {
				continue
			}
			if added.addOutcome(outcome); outcome.Failure == nil && outcome.OrderKey != 0 {
				ended = append(ended, outcome.Attempt)
			}
		}
		return s.passOn(w, ended, takes)
	})
}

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
