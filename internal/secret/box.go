// Package secret encrypts what the store must not hold in the clear.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const keySize = 32

// ErrWrongKey means that something was sealed with another key.
var ErrWrongKey = errors.New("the secret key is not the one that this store's secrets were encrypted with")

// Box seals and opens values with AES-256-GCM.
type Box struct {
	aead           cipher.AEAD
	fingerprintKey []byte
}

// NewKey returns a random key in the form that NewBox takes.
func NewKey() string {
	key := make([]byte, keySize)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// NewBox takes a key of 32 bytes in base64.
func NewBox(encodedKey string) (*Box, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encodedKey))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("the secret key must be %d bytes in base64; make one with: openssl rand -base64 %d", keySize, keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	fingerprintKey, err := hkdf.Expand(sha256.New, key, "fingerprint", keySize)
	return &Box{aead, fingerprintKey}, err
}

// Seal encrypts plain so that it opens only under the same label.
func (b *Box) Seal(label string, plain []byte) []byte {
	return b.aead.Seal(nil, nil, plain, []byte(label))
}

// Open decrypts what Seal made.
func (b *Box) Open(label string, sealed []byte) ([]byte, error) {
	plain, err := b.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}

// Fingerprint identifies plain without letting anyone test guesses of it.
func (b *Box) Fingerprint(plain []byte) string {
	mac := hmac.New(sha256.New, b.fingerprintKey)
	mac.Write(plain)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:12])
}
