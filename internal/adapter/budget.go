package adapter

import (
	"context"
	"sync"
)

// Budget bounds what a data source has received but not yet stored. The
// supervisor keeps the count; an adapter calls Wait before it reads more. The
// limits are soft by whatever one read brings, so any message can get in.
type Budget struct {
	mu                    sync.Mutex
	messages, bytes       int
	maxMessages, maxBytes int
	// freed is closed when there is room again, and nil while nobody waits.
	freed chan struct{}
}

// NewBudget returns an unspent budget.
func NewBudget(maxMessages, maxBytes int) *Budget {
	return &Budget{maxMessages: maxMessages, maxBytes: maxBytes}
}

// Add counts messages as in flight or, with negative numbers, as done with.
func (b *Budget) Add(messages, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages += messages
	b.bytes += bytes
	if b.freed != nil && b.room() > 0 {
		close(b.freed)
		b.freed = nil
	}
}

func (b *Budget) room() int {
	if b.bytes >= b.maxBytes {
		return 0
	}
	return b.maxMessages - b.messages
}

// Room is how many more messages fit now.
func (b *Budget) Room() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.room()
}

// Wait blocks while the budget is spent.
func (b *Budget) Wait(ctx context.Context) error {
	for {
		b.mu.Lock()
		if b.room() > 0 {
			b.mu.Unlock()
			return nil
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
