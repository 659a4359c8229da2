package store

import (
	"cmp"
	"context"
	"math"

	"bitween/internal/exchange"
)

// ListParked returns a page of parked messages, newest first, without their bodies.
func (s *Store) ListParked(ctx context.Context, page exchange.Page) (parked []exchange.Parked, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var one exchange.Parked
		return scanEach(r, `SELECT `+parkedColumns+` FROM parked WHERE id < ? ORDER BY id DESC LIMIT ?`,
			[]any{cmp.Or(page.Before.Number, math.MaxInt64), page.Limit}, s.parkedTargets(&one), func() { parked = append(parked, one) })
	})
	return parked, err
}

// GetParked returns a parked message with its body.
func (s *Store) GetParked(ctx context.Context, id exchange.ID) (parked exchange.Parked, err error) {
	err = s.readOne(ctx, `SELECT `+parkedColumns+`, body FROM parked WHERE id = ?`, []any{s.numberOf(id)}, append(s.parkedTargets(&parked), &parked.Body)...)
	return parked, err
}

// DeleteParked deletes a parked message for good.
func (s *Store) DeleteParked(ctx context.Context, id exchange.ID) error {
	deleted, err := s.execute(ctx, `DELETE FROM parked WHERE id = ?`, s.numberOf(id))
	if err == nil && deleted == 0 {
		return exchange.ErrNotFound
	}
	return err
}
