package exchange

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"time"
)

// KeyHash stands for a dedupe key and the place within which it is unique.
type KeyHash [16]byte

// HashKey hashes the parts of a key so that no two lists of parts run together.
func HashKey(parts ...string) KeyHash {
	joined := make([]byte, 0, 256)
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(joined)
	return KeyHash(sum[:])
}

// KeyKind decides what becomes of a message whose key is taken.
type KeyKind int

const (
	// BrokerKey is a broker's message id, or a gateway's dedupeKey.
	BrokerKey KeyKind = iota
	// BodyKey stands in for a missing key: it only shows that an equal body came before.
	BodyKey
	// CallerKey is an Idempotency-Key, whose sender can be told of a conflict.
	CallerKey
)

// Holder is the document that has a key.
type Holder struct {
	Document ID
	Body     Digest
}

// Key is a document's claim to be the first of its kind.
type Key struct {
	Hash KeyHash
	Kind KeyKind
	// Realm names the window that the key lives by, for the purge.
	Realm string
	Body  Digest
	// Horizon is the lowest document Number that still holds the key. An older
	// holder counts as absent.
	Horizon int64
}

// NoHolder is the Horizon of a key that is recorded but never refused.
const NoHolder = math.MaxInt64

// HorizonOf is the Horizon of a key that lasts for window.
func HorizonOf(window time.Duration, now time.Time) int64 {
	return FirstNumberAt(now.Add(-window))
}
