package store

import (
	"context"

	"bitween/internal/exchange"
)

// ListAttention returns a page of what needs attention, newest first.
func (s *Store) ListAttention(ctx context.Context, page exchange.Page) (items []exchange.Concern, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var item exchange.Concern
		return scanEach(r, `SELECT id, CASE WHEN document IS NULL THEN 1 ELSE 0 END FROM attention WHERE id < ? ORDER BY id DESC LIMIT ?`,
			pageArgs(page), []any{s.intoID(&item.ID), intoFlag(&item.IsParked)}, func() { items = append(items, item) })
	})
	return items, err
}

// CountAttention counts all that needs attention.
func (s *Store) CountAttention(ctx context.Context) (count int64, err error) {
	err = s.readOne(ctx, `SELECT count(*) FROM attention`, nil, &count)
	return count, err
}

// Dismiss takes an exchange or a parked message off the list. Work that waited for it goes on.
func (s *Store) Dismiss(ctx context.Context, id exchange.ID) error {
	return s.db.write(ctx, func(w writer) error { return s.dismiss(w, s.numberOf(id)) })
}

func (s *Store) dismiss(w writer, id int64) error {
	var ended exchange.Attempt
	if err := scanOne(w, `DELETE FROM attention WHERE id = ? RETURNING order_key`, []any{id}, intoNumber(&ended.OrderKey)); err != nil || ended.OrderKey == 0 {
		return err
	}
	if err := scanOne(w, `SELECT chain FROM deliveries WHERE id = ?`, []any{id}, s.intoID(&ended.Chain)); err != nil {
		return err
	}
	return s.passOn(w, []exchange.Attempt{ended}, func(exchange.ID) bool { return false })
}

// Unalerted implements alerts.Store.
func (s *Store) Unalerted(ctx context.Context, except string, most int) (concerns []exchange.Concern, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var c exchange.Concern
		return scanEach(r, `SELECT a.id, CASE WHEN a.document IS NULL THEN 1 ELSE 0 END, coalesce(x.subscription, d.gateway, p.gateway), coalesce(x.status, d.status, p.reason),
				CASE WHEN coalesce(root.information_type, d.information_type) = ? THEN 1 ELSE 0 END
			FROM attention a LEFT JOIN deliveries x ON x.id = a.id LEFT JOIN parked p ON p.id = a.id
			LEFT JOIN documents d ON d.id = a.document LEFT JOIN documents root ON root.id = d.journey
			WHERE a.alerted = 0 ORDER BY a.id LIMIT ?`, []any{except, most},
			[]any{s.intoID(&c.ID), intoFlag(&c.IsParked), intoText(&c.Where), intoText(&c.What), intoFlag(&c.Silent)}, func() { concerns = append(concerns, c) })
	})
	return concerns, err
}

// MarkAlerted implements alerts.Store.
func (s *Store) MarkAlerted(ctx context.Context, concerns []exchange.Concern) error {
	among, list := s.db.oneOf("id", numbersOf(concerns, func(c exchange.Concern) exchange.ID { return c.ID }))
	_, err := s.execute(ctx, `UPDATE attention SET alerted = 1 WHERE `+among, list)
	return err
}
