package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"
)

// cost is stored with each hash, so it can be raised later.
type cost struct{ kibibytes, passes uint32 }

var currentCost = cost{kibibytes: 19 << 10, passes: 2}

// hashing bounds the memory and the cores that a flood of logins can take from deliveries.
var hashing = semaphore.NewWeighted(2)

const hashFormat = "argon2id m=%d t=%d %x %x"

func (c cost) derive(ctx context.Context, password string, salt []byte) ([]byte, error) {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer hashing.Release(1)
	// Keyboards differ in how they encode an accent.
	return argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, c.passes, c.kibibytes, 1, 32), nil
}

// HashPassword gives what is kept of a password.
func HashPassword(ctx context.Context, password string) (string, error) {
	salt := []byte(rand.Text())
	key, err := currentCost.derive(ctx, password, salt)
	return fmt.Sprintf(hashFormat, currentCost.kibibytes, currentCost.passes, salt, key), err
}

// HasPassword takes as long for an account that has none, or does not exist, so timing gives no names away.
func (a Account) HasPassword(ctx context.Context, password string) (bool, error) {
	var c cost
	var salt, kept []byte
	if _, err := fmt.Sscanf(a.PasswordHash, hashFormat, &c.kibibytes, &c.passes, &salt, &kept); err != nil {
		c, kept = currentCost, nil
	}
	key, err := c.derive(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare(key, kept) == 1, err
}
