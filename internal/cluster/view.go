package cluster

import (
	"cmp"
	"slices"
	"time"

	"bitween/internal/pipeline"
)

// View is the cluster as one heartbeat saw it.
type View struct {
	// Shared is false for a store that only this process can use.
	Shared bool
	// Revision is the stored configuration's.
	Revision int64
	// Runs are in the order in which they began.
	Runs []Run
	// Leases has those that a run holds, by data source.
	Leases map[string]Lease
	// HasErrands says that a request waits for this run.
	HasErrands bool
}

// Run is one process of a node, from its start until it leaves or is found dead.
type Run struct {
	ID               int64
	Node             string
	Enabled, Leaving bool
	Started          time.Time
	// Silence is the time since its last heartbeat, on the database's clock.
	Silence time.Duration
}

// Lease is the right to consume from a data source. Its Term rises each time it is taken.
type Lease struct {
	Run, Term int64
}

func (v *View) able() []Run {
	return slices.DeleteFunc(slices.Clone(v.Runs), func(r Run) bool { return !r.Enabled || r.Leaving })
}

// eldest prefers an enabled run, since a disabled one is meant to rest.
func (v *View) eldest() int64 { return append(v.able(), v.Runs...)[0].ID }

func (v *View) placeOf(run int64) pipeline.Place {
	able := v.able()
	if index := slices.IndexFunc(able, func(r Run) bool { return r.ID == run }); index >= 0 {
		return pipeline.Place{Index: index, Of: len(able)}
	}
	return pipeline.Place{}
}

// doubtAfter is the silence after which a run is given no lease that another has.
const doubtAfter = 2 * time.Second

// assign says which run should hold each data source: an even spread that
// moves as few as it can. Every node computes the same from the same View.
func (v *View) assign(sources []string) map[string]int64 {
	held := map[int64]int{}
	for _, source := range sources {
		held[v.Leases[source].Run]++
	}
	able := slices.DeleteFunc(v.able(), func(r Run) bool { return r.Silence > doubtAfter && held[r.ID] == 0 })
	slices.SortStableFunc(able, func(a, b Run) int { return cmp.Compare(held[b.ID], held[a.ID]) })
	room := map[int64]int{}
	for i, run := range able {
		room[run.ID] = len(sources) / len(able)
		if i < len(sources)%len(able) {
			room[run.ID]++
		}
	}

	assigned := map[string]int64{}
	give := func(source string, run int64) {
		if _, taken := assigned[source]; !taken && room[run] > 0 {
			assigned[source] = run
			room[run]--
		}
	}
	for _, source := range sources {
		give(source, v.Leases[source].Run)
	}
	for _, source := range sources {
		for _, run := range able {
			give(source, run.ID)
		}
	}
	return assigned
}
