package auth

import (
	"crypto/rand"
	"strings"
	"time"

	"bitween/internal/exchange"
)

const (
	SessionLife = 24 * time.Hour
	LinkLife    = time.Hour
)

// Credential is what is kept of a session's cookie, an API token or a setup link.
type Credential struct {
	Hash      []byte
	ExpiresAt time.Time
}

func newCredential(prefix string, life time.Duration) (string, Credential) {
	secret := prefix + strings.ToLower(rand.Text()+rand.Text())
	return secret, Credential{HashOf(secret), time.Now().Add(life).UTC().Truncate(time.Millisecond)}
}

// NewSession returns a cookie's value, and what is kept of it.
func NewSession() (string, Credential) { return newCredential("", SessionLife) }

// NewLink returns a link that makes or resets an administrator, and what is kept of it.
func NewLink(baseURL string) (string, Credential) {
	secret, kept := newCredential("", LinkLife)
	// A browser sends no fragment, so the secret stays out of proxies' logs.
	return strings.TrimRight(baseURL, "/") + "/setup#" + secret, kept
}

// Token lets a program use the API.
type Token struct {
	Credential
	ID              exchange.ID
	Name, CreatedBy string
	Role            Role
}

// NewToken returns the token, to be shown once, and what is kept of it.
func NewToken(name string, role Role, life time.Duration) (string, Token) {
	secret, kept := newCredential("bt_", life)
	return secret, Token{Credential: kept, Name: name, Role: role}
}
