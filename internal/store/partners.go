package store

import (
	"context"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// AddPartnerKey stores the hash of a new key.
func (s *Store) AddPartnerKey(ctx context.Context, partner string, key auth.PartnerKey) (exchange.ID, error) {
	id := s.NewID()
	_, err := s.execute(ctx, `INSERT INTO partner_keys (id, partner, hint, hash) VALUES (?, ?, ?, ?)`, id.Number, partner, key.Hint, key.Hash)
	return id, err
}

// PartnerKeys lists a partner's keys, oldest first, without their hashes.
func (s *Store) PartnerKeys(ctx context.Context, partner string) (keys []auth.PartnerKey, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var key auth.PartnerKey
		return scanEach(r, `SELECT id, hint FROM partner_keys WHERE partner = ? ORDER BY id`, []any{partner}, []any{s.intoID(&key.ID), &key.Hint}, func() { keys = append(keys, key) })
	})
	return keys, err
}

// RevokePartnerKey returns once no node admits the key.
func (s *Store) RevokePartnerKey(ctx context.Context, partner string, id exchange.ID) error {
	revoked, err := s.execute(ctx, `DELETE FROM partner_keys WHERE partner = ? AND id = ?`, text(partner), s.numberOf(id))
	if err == nil && revoked == 0 {
		return exchange.ErrNotFound
	}
	auth.PartnerKeyTrust.AwaitEnd()
	return err
}

// PartnerWithKey fails with exchange.ErrNotFound for a key that is unknown or revoked.
func (s *Store) PartnerWithKey(ctx context.Context, hash []byte) (partner string, err error) {
	err = s.readOne(ctx, `SELECT partner FROM partner_keys WHERE hash = ?`, []any{hash}, &partner)
	return partner, err
}
