package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bitween/internal/audit"
	"bitween/internal/catalog"
	"bitween/internal/secret"
)

// KeysOf returns the keys that are given, or else those in the file beside a SQLite store.
func KeysOf(location, given string) (*secret.Keys, error) {
	switch {
	case strings.TrimSpace(given) != "":
		return secret.ParseKeys(given)
	case IsPostgres(location):
		return nil, errors.New("with PostgreSQL, set BITWEEN_SECRET_KEY to the same key on every node; make one with: openssl rand -base64 32")
	case isConnectionString(location):
		return nil, errNoLocation
	}
	return secret.ReadKeys(location + ".key")
}

// Unlock finds the store's key among keys. A new store takes the newest, even
// with no secret stored yet, since any node may store the first.
func (s *Store) Unlock(ctx context.Context, keys *secret.Keys) (*secret.Box, error) {
	var id []byte
	if err := s.readOne(ctx, `SELECT key_fingerprint FROM installation`, nil, &id); err != nil {
		return nil, err
	}
	if id == nil {
		box, err := keys.Newest()
		if err == nil {
			id, err = s.setOnce(ctx, "key_fingerprint", []byte(box.ID()))
		}
		if err != nil || string(id) == box.ID() {
			return box, err
		}
	}
	return keys.Find(string(id))
}

// ReplaceKey implements catalog.KeyStore.
func (s *Store) ReplaceKey(ctx context.Context, revision int64, keyID string, resealed []catalog.StoredResource, trail audit.Entry) error {
	return s.db.write(ctx, func(w writer) error {
		if err := nextRevision(w, revision); err != nil {
			return err
		}
		if _, err := w.exec(`UPDATE installation SET key_fingerprint = ?, key_since_run = last_run + 1`, []byte(keyID)); err != nil {
			return err
		}
		if err := s.audit(w, "command line", trail); err != nil {
			return err
		}
		return putResources(w, resealed)
	})
}

// requireKeyInUse fails for a run that began before the last rotation.
func requireKeyInUse(r reader, run int64) error {
	var since int64
	err := scanOne(r, `SELECT key_since_run FROM installation`, nil, &since)
	if err == nil && run < since {
		return fmt.Errorf("%w: restart this node with the new one", catalog.ErrKeyRotated)
	}
	return err
}

// requireOneKey fails while any node has an old key. Such a node cannot read a
// change of the configuration, and would go on routing without it.
func (s *Store) requireOneKey(w writer) error {
	// The lock keeps a rotation from committing between this check and what it guards.
	if err := scanOne(w, `SELECT id FROM installation`+s.db.locking("FOR SHARE"), nil, new(int64)); err != nil {
		return err
	}
	if err := requireKeyInUse(w, s.run); err != nil {
		return err
	}
	behind, err := scanColumn[string](w, `SELECT node FROM runs WHERE id < (SELECT key_since_run FROM installation) AND `+s.isAlive()+` ORDER BY node`)
	if err == nil && len(behind) > 0 {
		return fmt.Errorf("%w: first restart these nodes with the new one: %s", catalog.ErrKeyRotated, strings.Join(behind, ", "))
	}
	return err
}
