package store

import (
	"context"

	"bitween/internal/exchange"
)

// keyRow is a stored dedupe key. Its document's id says when it was stored.
type keyRow struct {
	realm    string
	body     exchange.Digest
	document int64
}

type keyClaim struct {
	hash exchange.KeyHash
	keyRow
	horizon int64
}

const (
	keyColumns = "hash, realm, body, document"
	replaceKey = `ON CONFLICT (hash) DO UPDATE SET realm = excluded.realm, body = excluded.body, document = excluded.document`
)

func appendKey(values []any, hash *exchange.KeyHash, row keyRow) []any {
	return append(values, hash[:], row.realm, int64(row.body), row.document)
}

func keyTargets(hash *exchange.KeyHash, row *keyRow) []any {
	return []any{into(hash, func(stored []byte) exchange.KeyHash { return exchange.KeyHash(stored) }), &row.realm, intoNumber(&row.body), &row.document}
}

// purgeBatch keeps each of the purge's turns at the writer to a few milliseconds.
const purgeBatch = 1000

// PurgeKeys deletes each key whose document is older than its realm's horizon.
// It walks the keys in their stored order, since an index on time would cost
// every commit more than it saves here.
func (s *Store) PurgeKeys(ctx context.Context, horizonOf func(realm string) int64) (deleted int64, err error) {
	if err := s.db.settleKeys(ctx); err != nil {
		return 0, err
	}
	for after, seen := []byte{}, purgeBatch; seen == purgeBatch; {
		var hash exchange.KeyHash
		var row keyRow
		expired := map[string]bool{}
		seen = 0
		err := s.db.read(ctx, func(r reader) error {
			return scanEach(r, `SELECT `+keyColumns+` FROM dedupe_keys WHERE hash > ? ORDER BY hash LIMIT ?`, []any{after, purgeBatch}, keyTargets(&hash, &row), func() {
				seen++
				if row.document < horizonOf(row.realm) {
					expired[row.realm] = true
				}
			})
		})
		if err != nil {
			return deleted, err
		}
		for realm := range expired {
			count, err := s.execute(ctx, `DELETE FROM dedupe_keys WHERE hash > ? AND hash <= ? AND realm = ? AND document < ?`, after, hash[:], realm, horizonOf(realm))
			if err != nil {
				return deleted, err
			}
			deleted += count
		}
		after = hash[:]
	}
	return deleted, nil
}
