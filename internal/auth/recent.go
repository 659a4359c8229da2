package auth

import (
	"context"
	"sync"
	"time"
)

// trustedFor is how long a credential is trusted without asking the store again.
const trustedFor = 250 * time.Millisecond

// Recent remembers whose the credentials are that have just been used.
type Recent[T any] struct {
	mu    sync.Mutex
	known map[string]T
	// since is from before the store was asked about any of them.
	since time.Time
}

// Find asks the store unless it has just answered.
func (r *Recent[T]) Find(ctx context.Context, hash []byte, ask func(context.Context, []byte) (T, error)) (T, error) {
	r.mu.Lock()
	if time.Since(r.since) >= trustedFor {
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

// AwaitForgetting follows the revoking of a credential. When it returns, no node trusts that any more.
func AwaitForgetting() { time.Sleep(trustedFor) }
