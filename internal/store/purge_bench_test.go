package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
)

// BenchmarkAcceptDuringPurge commits one message after another while a million expired keys are deleted.
func BenchmarkAcceptDuringPurge(b *testing.B) {
	const expired = 1_000_000
	s := open(b, newLocation(b))
	for start := 0; start < expired; start += 1000 {
		arrivals := make([]*exchange.Arrival, 1000)
		for i := range arrivals {
			arrivals[i] = arrival(s, fmt.Sprint(start+i), "")
		}
		err := s.Accept(ctx, arrivals)
		require.NoError(b, err)
	}
	horizon, began := s.NewID().Number, time.Now()
	purged := make(chan int64, 1)
	go func() {
		deleted, _ := s.PurgeKeys(ctx, func(string) int64 { return horizon })
		purged <- deleted
	}()
	var waits []time.Duration
	for len(purged) == 0 {
		start := time.Now()
		err := s.Accept(ctx, []*exchange.Arrival{arrival(s, s.NewID().String(), "{}", "out")})
		require.NoError(b, err)
		waits = append(waits, time.Since(start))
	}
	require.EqualValues(b, expired, <-purged)
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(began).Seconds(), "s/purge")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "ms/p99")
	b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "ms/max")
}
