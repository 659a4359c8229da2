package exchange

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestIDsRoundTripAndSortLikeTheirNumbers(t *testing.T) {
	ids := rapid.Custom(func(t *rapid.T) ID {
		return ID{rapid.Int64Min(1).Draw(t, "number"), 1<<InstallationBits - 7}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := ids.Draw(t, "a"), ids.Draw(t, "b")
		parsed, err := ParseID(a.String())
		require.NoError(t, err)
		require.Equal(t, a, parsed)
		require.Equal(t, a.Number < b.Number, a.String() < b.String())
	})
}

func TestIDsRiseEvenWhenTheClockIsBehind(t *testing.T) {
	last := FirstNumberAt(time.Now().Add(time.Hour)) + 200
	ids := NewIDs(1, 3, last)
	for range 10_000 {
		next := ids.Next().Number
		require.Greater(t, next, last)
		last = next
	}
}

func headerValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.SliceOfN(rapid.Byte(), 1, 8).AsAny(),
		rapid.Int8().AsAny(), rapid.Int16().AsAny(), rapid.Int32().AsAny(), rapid.Int64().AsAny(), rapid.Uint8().AsAny(),
		rapid.Uint16().AsAny(), rapid.Uint32().AsAny(), rapid.Float32().AsAny(), rapid.Float64().AsAny(),
		rapid.Just[any](json.Number("19.90")), rapid.Just[any](time.Unix(1_800_000_000, 0).UTC()),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(headerValue(depth-1), 0, 3).AsAny(), headers(depth-1).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func headers(depth int) *rapid.Generator[Headers] {
	return rapid.Map(rapid.MapOfN(rapid.String(), headerValue(depth), 0, 4), func(m map[string]any) Headers { return m })
}

func TestStoredHeadersKeepTheirTypes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := headers(2).Draw(t, "headers")
		stored, err := json.Marshal(original)
		require.NoError(t, err)
		var read Headers
		require.NoError(t, json.Unmarshal(stored, &read))
		require.Equal(t, original, read)
		_, err = json.Marshal(read.Plain())
		require.NoError(t, err)
	})
}

func TestHeadersThatJSONCannotHoldAreStillStored(t *testing.T) {
	odd := Headers{"nan": math.NaN(), "far": time.Unix(1<<50, 0), "latin1": "\xe9"}
	stored, err := json.Marshal(odd)
	require.NoError(t, err)
	var read Headers
	require.NoError(t, json.Unmarshal(stored, &read))
	require.Equal(t, "NaN", read["nan"])
	require.Equal(t, "\xe9", read["latin1"])
	require.Equal(t, "NaN", odd.Plain()["nan"])
}

func TestKeyPartsDoNotRunTogether(t *testing.T) {
	require.NotEqual(t, HashKey("ab", "c"), HashKey("a", "bc"))
	require.NotEqual(t, HashKey("a", "", "b"), HashKey("a", "b", ""))
}
