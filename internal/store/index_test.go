package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
)

// Whatever is indexed when, and in whatever order commits come, remembered or read, a search finds what a scan would.
func TestSearchIsCompleteWhileTheIndexLags(t *testing.T) {
	s := open(t, newLocation(t))
	round := 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		subscription := fmt.Sprint("s", round)
		var made, stored []*exchange.Arrival
		succeeded := 0
		for range 16 {
			switch rapid.IntRange(0, 4).Draw(rt, "step") {
			case 0: // ids are made before their commit, which may come after later ones
				a := arrival(s, "", "", subscription)
				a.Document.Properties = exchange.Properties{"n": {a.Document.ID.String()}}
				for i := range rapid.SampledFrom([]int{0, 0, 0, 0, 0, 800}).Draw(rt, "filler") {
					a.Document.Properties.Add("filler", fmt.Sprint(len(made), "-", len(stored), "-", i))
				}
				made = append(made, a)
			case 1:
				if len(made) > 0 {
					i := rapid.IntRange(0, len(made)-1).Draw(rt, "which")
					err := s.Accept(ctx, made[i:i+1])
					require.NoError(rt, err)
					stored, made = append(stored, made[i]), slices.Delete(made, i, i+1)
				}
			case 2:
				claims, _, err := s.ClaimDue(ctx, exchange.Want{Subscription: subscription, Count: 1, Bytes: 1})
				require.NoError(rt, err)
				for _, claim := range claims {
					succeeded++
					require.NoError(rt, s.FinishOwned(ctx, []*exchange.Outcome{{Delivery: exchange.Delivery{Attempt: claim.Attempt, Status: exchange.Succeeded, Finished: time.Now()}}}, nil))
				}
			case 3: // as if another node had made the commits so far
				clear(s.toIndex.byBlock)
			default:
				_, err := s.Index(ctx)
				require.NoError(rt, err)
			}
		}
		for _, a := range stored {
			require.Equal(rt, 2, count(rt, s, exchange.Filter{Properties: exchange.Properties{"n": {a.Document.ID.String()}}}))
		}
		require.Equal(rt, succeeded, count(rt, s, exchange.Filter{Subscription: subscription, Status: exchange.Succeeded}))
		require.Equal(rt, len(stored)-succeeded, count(rt, s, exchange.Filter{Subscription: subscription, Status: exchange.Pending}))
	})
}

func TestIndexNarrowsASearchAndShrinksWithRetention(t *testing.T) {
	s := open(t, newLocation(t))
	arrivals := make([]*exchange.Arrival, indexBatch+5000) // more than one pass takes
	for i := range arrivals {
		arrivals[i] = arrival(s, "", "")
		arrivals[i].Document.CorrelationID = fmt.Sprint(i)
	}
	last := len(arrivals) - 1
	require.NoError(t, s.Accept(ctx, arrivals[:last]))
	s.toIndex.begin() // so that one is remembered, past those that the first pass cannot read
	err := s.Accept(ctx, arrivals[last:])
	require.NoError(t, err)
	spansOf := func(value string) (spans []span) {
		for behind := true; behind; {
			behind, err = s.Index(ctx)
			require.NoError(t, err)
		}
		require.NoError(t, s.db.read(ctx, func(r reader) (err error) {
			spans, err = spansWith(r, []term{valueTerm(value)})
			return err
		}))
		return spans
	}
	require.Empty(t, spansOf("absent"))
	for _, i := range []int{0, indexBatch - 1, indexBatch, last} {
		require.Len(t, spansOf(fmt.Sprint(i)), 1)
		require.Equal(t, 1, count(t, s, exchange.Filter{CorrelationID: fmt.Sprint(i)}))
	}

	deleted, err := s.PurgeJourneys(ctx, -time.Hour, func(string) time.Duration { return -time.Hour })
	require.NoError(t, err)
	require.EqualValues(t, len(arrivals), deleted)
	require.Empty(t, spansOf("0"))
	blocks, err := readColumn[int64](ctx, s, `SELECT id FROM search_blocks`)
	require.NoError(t, err)
	require.Empty(t, blocks)
}
