package pipeline

import (
	"time"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

// Offer is work that intake is about to commit. If there is room for it, it
// goes to delivery in memory, without being read back or decoded again.
type Offer struct {
	Work  *exchange.Work
	Scope *expr.Scope
	// Verdict is read after the commit.
	Verdict *exchange.Verdict
	job     *job
}

// catchUpTime is how long intake waits for a full lane to free a quarter of its
// room, for each delivery that a document owes. Only destinations that together
// take over 10,000 messages a second do, and for those, waiting is cheaper than
// going by way of the disk.
const catchUpTime, longestCatchUp = 100 * time.Millisecond, time.Second

// Reserve marks as Held the work that there is room for. Begin or Withdraw must follow.
func (p *Pipeline) Reserve(offers []Offer) {
	sharesInput := func(i int) bool { return i > 0 && offers[i].Scope == offers[i-1].Scope }
	documents := 0
	for i := range offers {
		if !sharesInput(i) {
			documents++
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	deadline := time.Now().Add(min(catchUpTime*time.Duration(len(offers)/max(documents, 1)), longestCatchUp))
	for i, offer := range offers {
		l := p.lane(offer.Work.Subscription)
		if offer.Work.Due.IsZero() || !l.active || l.breaker.hold != nil {
			continue
		}
		if !l.behind && p.isFull(l) && l.window == laneJobs {
			p.waitUntil(deadline, func() bool { return p.hasQuarterFree(l) })
		}
		l.behind = l.behind || p.isFull(l)
		if !l.behind && !p.stopping {
			offer.Work.Held = true
			offers[i].job = p.makeJob(l, offer.Work.Attempt, offer.Scope, sharesInput(i) && offers[i-1].Work.Held)
		}
	}
}

// Begin starts the work that was committed.
func (p *Pipeline) Begin(offers []Offer) {
	p.settle(offers, func(offer Offer) bool { return offer.Verdict.Fate == exchange.Stored })
}

// Withdraw gives up work whose commit failed.
func (p *Pipeline) Withdraw(offers []Offer) {
	p.settle(offers, func(Offer) bool { return false })
	p.RequestSweep()
}

func (p *Pipeline) settle(offers []Offer, stored func(Offer) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	touched := map[*lane]bool{}
	for _, offer := range offers {
		work := offer.Work
		l := p.lane(work.Subscription)
		touched[l] = true
		work.Held = false
		switch j := offer.job; {
		case j != nil && j.begun: // its turn came between the commit and now
		case j != nil && !stored(offer):
			p.forget(j)
		case j != nil && work.Sequence == 0:
			l.enqueue(j)
		case j != nil:
			l.followers[j] = struct{}{}
		case work.Due.IsZero():
			if !p.catalog.Plan().Holds(work.Gateway) { // resumed during the commit
				p.RequestSweep()
			}
		default:
			// Even if nothing was stored: only a look at the store tells the lane that it has caught up.
			l.expect(work.Due)
		}
	}
	for l := range touched {
		p.advance(l)
	}
}
