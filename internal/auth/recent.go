package auth

import (
	"context"
	"sync"
	"time"
)

// Trust is how long a credential is trusted without asking the store again.
type Trust time.Duration

const (
	// LoginTrust is short, since logging out waits for its end.
	LoginTrust = Trust(250 * time.Millisecond)
	// PartnerKeyTrust is longer, since each of many busy partners costs a query in that time.
	PartnerKeyTrust = Trust(time.Second)
)

// AwaitEnd follows the revoking of a credential. When it returns, no node trusts that any more.
func (t Trust) AwaitEnd() { time.Sleep(time.Duration(t)) }

// Recent remembers whose the credentials are that have just been used.
type Recent[T any] struct {
	mu    sync.Mutex
	known map[string]T
	// since is from before the store was asked about any of them.
	since time.Time
}

// Find asks the store unless it has just answered.
func (r *Recent[T]) Find(ctx context.Context, trust Trust, hash []byte, ask func(context.Context, []byte) (T, error)) (T, error) {
	r.mu.Lock()
	if time.Since(r.since) >= time.Duration(trust) {
		r.known, r.since = map[string]T{}, time.Now()
	}
	known := r.known
	holder, found := known[string(hash)]
	r.mu.Unlock()
	if found {
		return holder, nil
	}
	holder, err := ask(ctx, hash)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		known[string(hash)] = holder
	}
	return holder, err
}
