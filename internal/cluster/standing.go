package cluster

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	beat = 500 * time.Millisecond
	// deadAfter is the silence after which other nodes take a run's leases and work.
	deadAfter = 5 * time.Second
	// settleTime is how long a node's own heartbeats must have worked before it
	// judges others: after a database outage, everyone has been silent.
	settleTime = 2 * time.Second
)

// Standing tells whether a run can be sure that nobody has taken its place. It
// only saves needless repeats; what keeps the store right is the fence in each commit.
type Standing struct {
	alone bool
	// renewed is when the last heartbeat that succeeded was begun.
	renewed atomic.Pointer[time.Time]
}

// NewStanding is for a run that has just begun. On a store that is not shared it never lapses.
func NewStanding(shared bool) *Standing {
	s := &Standing{alone: !shared}
	s.renewed.Store(new(time.Now()))
	return s
}

func (s *Standing) sure() bool { return s.alone || time.Since(*s.renewed.Load()) < deadAfter }

// Await implements pipeline.Standing.
func (s *Standing) Await(ctx context.Context) error {
	for !s.sure() && ctx.Err() == nil {
		time.Sleep(beat / 10)
	}
	return ctx.Err()
}
