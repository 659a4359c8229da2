package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"bitween/internal/exchange"
)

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

// finishAll fails with errNotAllOwned, and changes nothing, if some of the finished work is not this run's.
func (s *Store) finishAll(ctx context.Context, outcomes []*exchange.Outcome, takes func(exchange.ID) bool) error {
	var finished, postponed []int64
	var ended []exchange.Attempt
	var ordered bool
	// Gathered before the transaction, so as not to keep others from the writer.
	added := &additions{Store: s, deliveries: make([]any, 0, len(outcomes)*len(deliveriesTable.columns))}
	for _, outcome := range outcomes {
		ordered = ordered || outcome.OrderKey != 0
		if outcome.Postponed {
			postponed = append(postponed, outcome.ID.Number)
			continue
		}
		finished = append(finished, outcome.ID.Number)
		added.addOutcome(outcome)
		if outcome.Failure == nil && outcome.OrderKey != 0 {
			ended = append(ended, outcome.Attempt)
		}
	}
	return s.db.write(ctx, func(w writer) error {
		// Work that it takes while the run is being ended would stay that run's for ever. A run that is over owns nothing.
		if ordered {
			if _, err := s.fence(w); err != nil && !errors.Is(err, exchange.ErrRunOver) {
				return err
			}
		}
		if err := s.postponeOwned(w, postponed); err != nil {
			return err
		}
		if err := s.deleteOwned(w, finished); err != nil {
			return err
		}
		if err := s.passOn(w, ended, takes); err != nil {
			return err
		}
		return added.insert(w)
	})
}

func (s *Store) postponeOwned(w writer, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	among, list := s.db.oneOf("id", ids)
	_, err := w.exec(`UPDATE work SET owner = NULL, due_at = ? WHERE `+among+` AND owner = ?`, time.Now().UnixMilli(), list, s.run)
	return err
}

// deleteOwned only counts what it deletes, since nearly always that is all.
func (s *Store) deleteOwned(w writer, ids []int64) error {
	among, list := s.db.oneOf("id", ids)
	deleted, err := w.exec(`DELETE FROM work WHERE `+among+` AND owner = ?`, list, s.run)
	if err == nil && int(deleted) < len(ids) {
		return errNotAllOwned
	}
	return err
}
