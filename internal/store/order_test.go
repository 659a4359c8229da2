package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
)

func TestKeyPassedOnAsItsRunEndsIsNotOrphaned(t *testing.T) {
	if postgres == "" {
		t.Skip("SQLite has one run at a time")
	}
	location := newLocation(t)
	old, successor := open(t, location), open(t, location)
	head, next := arrival(old, "", "", "out"), arrival(old, "", "", "out")
	head.Work[0].OrderKey, head.Work[0].Held, next.Work[0].OrderKey = 1, true, 1
	require.NoError(t, old.Accept(ctx, []*exchange.Arrival{head, next}))

	ended := make(chan error)
	sent := &exchange.Outcome{Delivery: exchange.Delivery{Attempt: head.Work[0].Attempt, Status: exchange.Succeeded}}
	require.NoError(t, old.FinishOwned(ctx, []*exchange.Outcome{sent}, func(exchange.ID) bool {
		go func() { ended <- successor.db.write(ctx, func(w writer) error { return endRun(w, old.run) }) }()
		require.Eventually(t, func() bool {
			waiting, _ := readColumn[int64](ctx, successor, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)
			return len(waiting) == 1 && waiting[0] == 1
		}, 2*time.Second, 5*time.Millisecond, "the run's end waits for this commit")
		return true
	}))
	require.NoError(t, <-ended)
	claims, _, err := successor.ClaimDue(ctx, exchange.Want{Subscription: "out", Count: 10, Bytes: 100})
	require.NoError(t, err)
	require.Len(t, claims, 1)
}
