package auth

import (
	"crypto/rand"
	"strings"

	"bitween/internal/exchange"
)

// PartnerKey is what is kept of a partner's key.
type PartnerKey struct {
	ID exchange.ID
	// Hint is the key's last characters, to tell it from the partner's others.
	Hint string
	Hash []byte
}

// NewPartnerKey returns the key, to be shown once, and what is kept of it.
func NewPartnerKey() (string, PartnerKey) {
	key := "bp_" + strings.ToLower(rand.Text()+rand.Text())
	return key, PartnerKey{Hint: key[len(key)-4:], Hash: HashOf(key)}
}

// HashOfBearer is the hash of the token in an Authorization header, or nil.
func HashOfBearer(authorization string) []byte {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return HashOf(strings.TrimSpace(token))
	}
	return nil
}
