package pipeline

import (
	"time"

	"bitween/internal/backoff"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
)

// The built-in policy: twelve doublings take just over an hour, and 23 hourly tries make it a day.
var builtInDelays = backoff.Curve{Initial: time.Second, Max: time.Hour}

const builtInAttempts = 36

// retryDelay says whether a failed delivery is tried again by itself, and when.
func retryDelay(target *catalog.Target, failed *exchange.Delivery) (time.Duration, bool) {
	if !failed.Failure.MayPass() || target.RetryPolicy == catalog.NoRetries || failed.Number >= builtInAttempts {
		return 0, false
	}
	return builtInDelays.Delay(failed.Number), true
}
