package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
)

func TestACompressedBodyComesBackThroughEveryReader(t *testing.T) {
	s := open(t, newLocation(t))
	body := strings.Repeat("order \x00\xff", packedFrom)
	require.Less(t, len(new(packer).pack([]byte(body))), len(body))
	stored, conflicting := arrival(s, "key", body, "out"), arrival(s, "key", body+"!", "out")
	require.NoError(t, s.Accept(ctx, []*exchange.Arrival{stored, conflicting}))

	input, err := s.Input(ctx, exchange.Record{Document: *stored.Document})
	require.NoError(t, err)
	require.Equal(t, body, string(input))

	parked, err := s.GetParked(ctx, conflicting.Document.ID, true)
	require.NoError(t, err)
	require.Equal(t, body+"!", string(parked.Body))

	claim := func() exchange.Attempt {
		claims, _, err := s.ClaimDue(ctx, exchange.Want{Subscription: "out", Count: 1, Bytes: 1})
		require.NoError(t, err)
		require.Len(t, claims, 1)
		require.Equal(t, body, string(claims[0].Document.Body))
		return claims[0].Attempt
	}
	failed := exchange.Delivery{Attempt: claim(), Status: exchange.Failed, Finished: time.Now(), Failure: exchange.Fail(exchange.Cancelled, "no"), PassedThrough: true}
	require.NoError(t, s.FinishOwned(ctx, []*exchange.Outcome{{Delivery: failed}}, nil))
	_, err = s.RetryNow(ctx, failed.ID, nil)
	require.NoError(t, err)
	require.Equal(t, exchange.DigestOf([]byte(body)), claim().SentDigest)

	var resubmitted string
	require.NoError(t, s.add(ctx, func(w writer, added *additions) error {
		_, err := s.doItem(w, added, exchange.ActionRetry, jobItem{stored.Document.ID.Number, true}, func(old *exchange.Document) *exchange.Arrival {
			resubmitted = string(old.Body)
			return nil
		})
		return err
	}))
	require.Equal(t, body, resubmitted)
}
