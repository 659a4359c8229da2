// Package backoff spaces out tries: exponentially, with jitter so that many
// failures at one moment do not come back at one moment.
package backoff

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// Curve doubles from Initial up to Max.
type Curve struct {
	Initial, Max time.Duration
}

// Delay is the wait after the given number of failures in a row, give or take a fifth.
func (c Curve) Delay(failures int) time.Duration {
	delay := min(float64(c.Initial)*math.Pow(2, float64(failures-1)), float64(c.Max))
	return time.Duration(delay * (0.8 + 0.4*rand.Float64()))
}

// Wait sleeps for Delay, and reports false if ctx ended first.
func (c Curve) Wait(ctx context.Context, failures int) bool {
	select {
	case <-time.After(c.Delay(failures)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// Store is the curve for a store that is failing. It stays short because
// messages are being held meanwhile.
var Store = Curve{Initial: 50 * time.Millisecond, Max: 2 * time.Second}
