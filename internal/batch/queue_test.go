package batch

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBatchesKeepOrderAndLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "sizes")
		limit := Limit[int]{Items: rapid.IntRange(1, 5).Draw(t, "items"), Bytes: 15, Size: func(size int) int { return size }}
		queue := NewQueue[int]()
		go func() {
			for _, size := range sizes {
				queue.Put(size)
			}
			queue.Close()
		}()
		var all []int
		for items := range queue.Batches(limit) {
			total := 0
			for _, size := range items {
				total += size
			}
			require.True(t, len(items) <= limit.Items && (total <= limit.Bytes || len(items) == 1), items)
			all = append(all, items...)
		}
		require.True(t, slices.Equal(sizes, all))
		require.False(t, queue.Put(1))
	})
}
