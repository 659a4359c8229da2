package pipeline

import (
	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// A job's weight estimates its memory: the body, its decoded form and the output.
const (
	weightPerJob, weightPerByte = 512, 4

	laneJobs   = 4096
	laneWeight = 32 << 20
	// Past totalWeight each lane still has ownWeight, so full lanes cannot shut out the others.
	totalWeight = 96 << 20
	ownWeight   = 512 << 10
)

func (p *Pipeline) weightLimit(l *lane) int {
	return min(laneWeight, max(ownWeight, totalWeight-(p.weight-l.weight)))
}

func (p *Pipeline) isFull(l *lane) bool {
	return l.count >= l.window || l.weight >= p.weightLimit(l)
}

// hasQuarterFree is the room that is worth a refill.
func (p *Pipeline) hasQuarterFree(l *lane) bool {
	weight := p.weightLimit(l)
	return l.count < l.window-l.window/4 && l.weight < weight-weight/4
}

// makeJob takes room in the lane, until forget gives it back.
func (p *Pipeline) makeJob(l *lane, attempt exchange.Attempt, scope *expr.Scope, sharesInput bool) *job {
	j := &job{lane: l, weight: weightPerJob + weightPerByte*len(scope.Document.Body)}
	if sharesInput {
		j.weight = weightPerJob + len(scope.Document.Body)
	}
	j.outcome.Attempt = attempt
	j.scope = scope.During(&j.outcome.Attempt).For(l.plan.PartnerValue(attempt.Partner))
	p.held[attempt.ID] = j
	l.count++
	l.weight += j.weight
	p.weight += j.weight
	return j
}

func (p *Pipeline) forget(j *job) {
	// Work that was given back can be claimed again before its last job is forgotten.
	if p.held[j.outcome.ID] == j {
		delete(p.held, j.outcome.ID)
	}
	j.lane.count--
	j.lane.weight -= j.weight
	p.weight -= j.weight
	p.freed.Broadcast()
}

// giveUp leaves jobs to whoever takes them from the store.
func (p *Pipeline) giveUp(jobs []*job) {
	for _, j := range jobs {
		p.forget(j)
	}
	p.RequestSweep()
}
