package catalog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
	"bitween/internal/spec"
)

func TestBuiltInPolicyStartsAtASecondAndLastsADay(t *testing.T) {
	failure := exchange.Fail(exchange.Unreachable, "")
	require.Equal(t, time.Second, builtInPolicy.Decide(failure, nil, 1).Delay)
	var total time.Duration
	for attempt := 1; builtInPolicy.Decide(failure, nil, attempt).Retry; attempt++ {
		total += builtInPolicy.Decide(failure, nil, attempt).Delay
	}
	require.InDelta(t, 24, total.Hours(), 0.5)
	require.False(t, builtInPolicy.Decide(exchange.Fail(exchange.Unacceptable, ""), nil, 1).Retry)
}

func TestDelaysStayInBoundsAndHonourRetryAfter(t *testing.T) {
	delays := []any{"1h", []any{"1s", "1h"}, map[string]any{"factor": "1000"}, map[string]any{"factor": "1.5", "initial": "1ms"}, nil}
	rapid.Check(t, func(t *rapid.T) {
		rule := map[string]any{"attempts": "10000", "jitter": rapid.SampledFrom([]string{"0", "20", "100"}).Draw(t, "jitter")}
		if delay := rapid.SampledFrom(delays).Draw(t, "delay"); delay != nil {
			rule["delay"] = delay
		}
		var policy RetryPolicy
		require.Empty(t, spec.Decode(map[string]any{"name": "p", "rules": []any{rule}}, &policy))
		failure := &exchange.Failure{RetryAfter: time.Duration(rapid.Int64Range(0, int64(2*time.Hour)).Draw(t, "retryAfter"))}
		d := policy.Decide(failure, nil, rapid.IntRange(1, 9999).Draw(t, "attempt"))
		require.True(t, d.Retry && failure.RetryAfter <= d.Earliest && d.Earliest <= d.Delay && d.Delay <= d.Latest && d.Latest <= 2*time.Hour, d)
	})
}
