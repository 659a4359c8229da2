package store

import (
	"context"

	"bitween/internal/exchange"
)

// ListParked returns a page of parked messages, newest first, without their bodies.
func (s *Store) ListParked(ctx context.Context, page exchange.Page) (parked []exchange.Parked, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var one exchange.Parked
		return scanEach(r, `SELECT `+parkedColumns+` FROM parked WHERE id < ? ORDER BY id DESC LIMIT ?`,
			pageArgs(page), s.parkedTargets(&one), func() { parked = append(parked, one) })
	})
	return parked, err
}

// GetParked returns one parked message.
func (s *Store) GetParked(ctx context.Context, id exchange.ID, withBody bool) (parked exchange.Parked, err error) {
	columns, targets := parkedColumns, s.parkedTargets(&parked)
	if withBody {
		columns += ", " + bodyColumns
		targets = append(targets, bodyTargets(&parked.Body)...)
	}
	err = s.readOne(ctx, `SELECT `+columns+` FROM parked WHERE id = ?`, []any{s.numberOf(id)}, targets...)
	return parked, err
}

// DeleteParked deletes a parked message for good.
func (s *Store) DeleteParked(ctx context.Context, id exchange.ID) error {
	return s.db.write(ctx, func(w writer) error {
		if err := scanOne(w, `DELETE FROM parked WHERE id = ? RETURNING id`, []any{s.numberOf(id)}, new(int64)); err != nil {
			return err
		}
		return unlessMissing(s.dismiss(w, id.Number))
	})
}
