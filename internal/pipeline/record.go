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
		next, committed := p.commit(outcomes)
		if !committed {
			return
		}
		p.counter.Recorded(outcomes)
		p.release(jobs, next)
		if len(jobs) < limit.Items/4 {
			p.rest()
		}
	}
}

// commit keeps trying until the pipeline gives up the store.
func (p *Pipeline) commit(outcomes []*exchange.Outcome) (next turns, committed bool) {
	next, err := p.finishAndPromote(outcomes)
	if err == nil {
		return next, true
	}
	slog.Error("cannot record deliveries; holding them and trying again", "error", err)
	for failures := 1; backoff.Store.Wait(p.running, failures); failures++ {
		if next, err = p.finishAndPromote(outcomes); err == nil {
			p.RequestSweep() // an earlier try may have landed, with followers that memory has since given up
			return next, true
		}
	}
	return turns{}, false
}

// restTime lets results gather, since a commit's cost is mostly fixed.
const restTime = 30 * time.Millisecond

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
	p.finished.Put(jobs...)
	if isAwaited {
		batch.Signal(p.urgent)
	}
}

// release frees the room of jobs whose results are recorded.
func (p *Pipeline) release(jobs []*job, next turns) {
	p.mu.Lock()
	defer p.mu.Unlock()
	touched := map[*lane]bool{}
	for _, j := range next.promoted {
		j.lane.enqueue(j)
	}
	for _, j := range jobs {
		p.forget(j)
		touched[j.lane] = true
		for _, work := range j.sequels() {
			l := p.lane(work.Subscription)
			touched[l] = true
			l.expect(work.Due)
		}
		if j.outcome.OrderKey != 0 && next.inStore || j.outcome.Postponed {
			j.lane.expect(time.Now()) // the next of its key, or itself
		}
		if j.outcome.Failure != nil && !j.outcome.Postponed {
			j.lane.warnOfFailure(&j.outcome)
		}
	}
	for l := range touched {
		p.advance(l)
	}
}
