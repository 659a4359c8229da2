package pipeline

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
)

func TestBuiltInPolicyStartsAtASecondAndLastsADay(t *testing.T) {
	target := &catalog.Target{Subscription: &catalog.Subscription{}}
	failed := &exchange.Delivery{Failure: exchange.Fail(exchange.Unreachable, "")}
	var total time.Duration
	for failed.Number = 1; ; failed.Number++ {
		delay, again := retryDelay(target, failed)
		if !again {
			break
		}
		if total += delay; failed.Number == 1 {
			require.InDelta(t, 1, delay.Seconds(), 0.2)
		}
	}
	require.InDelta(t, 24, total.Hours(), 4.9)

	failed.Number, target.RetryPolicy = 1, catalog.NoRetries
	_, again := retryDelay(target, failed)
	require.False(t, again)
}
