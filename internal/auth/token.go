// Package auth decides who may use the API.
package auth

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// Store keeps the hash of the generated token.
type Store interface {
	AdminTokenHash(ctx context.Context, candidate []byte) ([]byte, error)
}

// Admin is the administrator's bearer token. Only its hash is kept.
type Admin struct {
	hash []byte
}

// NewAdmin uses the configured token alone, if there is one. Otherwise the
// store's applies; the first call makes it, and is the only one to return it.
func NewAdmin(ctx context.Context, store Store, configured string) (admin Admin, generated string, err error) {
	configured = strings.TrimSpace(configured)
	if configured != "" {
		return Admin{HashOf(configured)}, "", nil
	}
	candidate := "bt_" + strings.ToLower(rand.Text())
	stored, err := store.AdminTokenHash(ctx, HashOf(candidate))
	if bytes.Equal(stored, HashOf(candidate)) {
		generated = candidate
	}
	return Admin{stored}, generated, err
}

// Admits judges a token by its hash.
func (a Admin) Admits(hash []byte) bool { return subtle.ConstantTimeCompare(hash, a.hash) == 1 }

// HashOf is all that is kept of a random secret.
func HashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
