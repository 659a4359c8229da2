package traffic

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAQuantileIsWithinOneBucket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		millis := rapid.SliceOfN(rapid.Int64Range(1, 86_400_000), 1, 200).Draw(t, "millis")
		var latencies Latencies
		for _, one := range millis {
			latencies.observe(time.Duration(one) * time.Millisecond)
		}
		slices.Sort(millis)
		for _, q := range []float64{0.5, 0.99} {
			exact := float64(millis[int(math.Ceil(q*float64(len(millis))))-1])
			ratio := latencies.Quantile(q).Seconds() * 1000 / exact
			require.True(t, ratio > 0.999 && ratio < 1.415, ratio)
		}
	})
}
