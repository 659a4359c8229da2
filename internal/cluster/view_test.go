package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAssignmentIsEvenAndHoldsWhileLeasesMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		view := View{Leases: map[string]Lease{}}
		load := map[int64]int{}
		for id := int64(1); id <= 4; id++ {
			run := Run{ID: id, Enabled: id == 1 || rapid.Bool().Draw(t, "enabled")}
			if view.Runs = append(view.Runs, run); run.Enabled {
				load[id] = 0
			}
		}
		var sources []string
		for i, holder := range rapid.SliceOfN(rapid.Int64Range(0, 4), 0, 12).Draw(t, "holders") {
			if sources = append(sources, fmt.Sprint(i)); holder > 0 {
				view.Leases[fmt.Sprint(i)] = Lease{Run: holder}
			}
		}
		// Nodes act in any order. Each lease is dropped at most once and taken at most once.
		for moves := 0; ; moves++ {
			assigned := view.assign(sources)
			wrong := slices.DeleteFunc(slices.Clone(sources), func(source string) bool { return view.Leases[source].Run == assigned[source] })
			if len(wrong) == 0 {
				break
			}
			require.Less(t, moves, 2*len(sources))
			if source := rapid.SampledFrom(wrong).Draw(t, "next"); view.Leases[source].Run != 0 {
				delete(view.Leases, source)
			} else {
				view.Leases[source] = Lease{Run: assigned[source]}
			}
		}
		for _, source := range sources {
			require.Contains(t, load, view.Leases[source].Run)
			load[view.Leases[source].Run]++
		}
		loads := slices.Sorted(maps.Values(load))
		require.LessOrEqual(t, loads[len(loads)-1]-loads[0], 1)
	})
}
