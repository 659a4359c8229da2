package pipeline

import (
	"log/slog"
	"slices"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
)

// record commits results, many at a time, and only then frees their room.
func (p *Pipeline) record() {
	limit := batch.Limit[*job]{Items: 2000, Bytes: 4 << 20, Size: (*job).resultSize}
	for jobs := range p.finished.Batches(limit) {
		outcomes := make([]*exchange.Outcome, len(jobs))
		for i, j := range jobs {
			outcomes[i] = &j.outcome
		}
		next, err := p.finishAndPromote(outcomes)
		for failures := 1; err != nil; failures++ {
			if failures == 1 {
				slog.Error("cannot record deliveries; holding them and trying again", "error", err)
			}
			if !backoff.Store.Wait(p.running, failures) {
				return
			}
			// The commit may have landed, with followers that memory has since given up.
			if next, err = p.finishAndPromote(outcomes); err == nil {
				p.RequestSweep()
			}
		}
		p.counter.Recorded(outcomes)
		if p.release(jobs, next); len(jobs) < limit.Items/4 {
			p.rest()
		}
	}
}

// restTime lets results gather, since a commit's cost is mostly fixed.
const restTime = 10 * time.Millisecond

// rest ends early for a result that something waits for.
func (p *Pipeline) rest() {
	select {
	case <-p.urgent:
	case <-time.After(restTime):
	}
}

// finish passes results on to be recorded.
func (p *Pipeline) finish(target *catalog.Target, jobs ...*job) {
	for _, j := range jobs {
		if j.endSpan != nil {
			j.endSpan()
		}
	}
	isAwaited := target != nil && target.PassesResponseOn || slices.ContainsFunc(jobs, func(j *job) bool { return j.outcome.OrderKey != 0 })
	if p.finished.Put(jobs...); isAwaited {
		batch.Signal(p.urgent)
	}
}
