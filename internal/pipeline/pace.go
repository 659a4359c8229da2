package pipeline

import (
	"hash/fnv"
	"time"

	"bitween/internal/batch"
	"bitween/internal/catalog"
)

// Place is this node's among the enabled ones. Of is 0 while it is not one of them.
type Place struct{ Index, Of int }

// pace is how a lane may send under one Plan.
type pace struct {
	plan  *catalog.Plan
	place Place
	// active is false while the lane must take on no work.
	active bool
	batch  batch.Limit[*job]
	// parallel batches go at once, and window jobs may be in memory.
	parallel, window int
	// spacing is the least time for each job, if the rate is limited.
	spacing time.Duration
}

func paceOf(plan *catalog.Plan, subscription string, place Place) pace {
	p := pace{plan: plan, place: place, active: place.Of > 0, parallel: 2}
	p.batch = batch.Limit[*job]{Items: 500, Bytes: sendBytes, Size: func(j *job) int { return len(j.scope.Document.Body) }}
	if target := plan.Subscriptions[subscription]; target != nil {
		p.fit(target)
	}
	// Enough to keep the destination busy. The rest stays in the store, where other nodes can take it.
	p.window = min(laneJobs, 8*p.batch.Items*p.parallel)
	if place.Of == 1 && p.spacing == 0 && p.parallel >= 8 {
		p.window = laneJobs // nobody else could take it
	}
	return p
}

func (p *pace) fit(target *catalog.Target) {
	if target.Destination != nil {
		p.batch.Items, p.parallel = target.Adapter.Batch, target.Adapter.Parallel
	}
	if most := target.Concurrency; most > 0 {
		if p.batch.Items == 1 || most < p.parallel {
			p.parallel = most
		}
		p.batch.Items = min(p.batch.Items, most/p.parallel)
	}
	if target.RateLimit != nil {
		p.spacing = target.RateLimit.Spacing()
		p.batch.Items = min(p.batch.Items, max(1, int(burst/p.spacing)))
	}
	// A limit holds for the whole cluster because one node has all of the subscription's work.
	if p.active && (target.Concurrency > 0 || target.RateLimit != nil) {
		hash := fnv.New32a()
		hash.Write([]byte(target.Name))
		p.active = int(hash.Sum32()%uint32(p.place.Of)) == p.place.Index
	}
	p.active = p.active && !target.Paused
}

// burst is how far a limited subscription may run ahead of its rate.
const burst = 50 * time.Millisecond
