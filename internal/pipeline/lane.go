package pipeline

import (
	"log/slog"
	"slices"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
)

// lane is one subscription's window on its work. It has no goroutine while it
// is idle. Pipeline.mu guards it.
type lane struct {
	subscription string
	// count and weight cover every job that is reserved, following, ready, being sent or being recorded.
	count, weight int
	pace
	breaker breaker
	// probing is set from claiming a probe until it is sent.
	probing bool
	// notBefore holds back the next send, for a rate limit.
	notBefore time.Time
	ready     []*job
	followers map[*job]struct{}
	senders   int

	// due is when the first of its work in the store can run; zero if there is none.
	due   time.Time
	timer *time.Timer
	// behind sends fresh work to the store, to queue after the backlog there.
	behind        bool
	claiming      bool
	claimFailures int
	lastWarning   time.Time
}

// A job's weight estimates its memory: the body, its decoded form and the output.
const (
	weightPerJob, weightPerByte = 512, 4

	laneJobs   = 4096
	laneWeight = 32 << 20
	// Past totalWeight each lane still has ownWeight, so full lanes cannot shut out the others.
	totalWeight = 96 << 20
	ownWeight   = 512 << 10

	sendBytes = 2 << 20
	quarter   = 4
)

// lane returns a subscription's lane, fitted to the configuration as it is now.
func (p *Pipeline) lane(subscription string) *lane {
	l := p.lanes[subscription]
	if l == nil {
		l = &lane{subscription: subscription, followers: map[*job]struct{}{}}
		p.lanes[subscription] = l
	}
	if plan := p.catalog.Plan(); l.plan != plan || l.place != p.place {
		l.pace, l.notBefore = paceOf(plan, subscription, p.place), time.Time{}
		l.probeNow()
		p.dropFollowers(l) // they can wait for hours, and were read under the old plan
	}
	return l
}

func (p *Pipeline) weightLimit(l *lane) int {
	return min(laneWeight, max(ownWeight, totalWeight-(p.weight-l.weight)))
}

// hasRoom reports whether 1/share of the lane is free or, for a share of 0, any of it.
func (p *Pipeline) hasRoom(l *lane, share int) bool {
	jobs, weight := l.window, p.weightLimit(l)
	if share > 0 {
		jobs, weight = jobs-jobs/share, weight-weight/share
	}
	return l.count < jobs && l.weight < weight
}

func (l *lane) expect(due time.Time) {
	if !due.IsZero() && (l.due.IsZero() || due.Before(l.due)) {
		l.due = due
	}
}

func (p *Pipeline) hold(l *lane, attempt exchange.Attempt, scope *expr.Scope, sharesInput bool) *job {
	j := &job{lane: l, weight: weightPerJob + weightPerByte*len(scope.Document.Body)}
	if sharesInput {
		j.weight = weightPerJob + len(scope.Document.Body)
	}
	j.outcome.Attempt = attempt
	j.scope = scope.During(&j.outcome.Attempt).For(l.plan.PartnerValue(attempt.Partner))
	p.held[attempt.ID] = j
	l.count, l.weight, p.weight = l.count+1, l.weight+j.weight, p.weight+j.weight
	return j
}

func (p *Pipeline) forget(j *job) {
	// Work that was given back can be claimed again before its last job is forgotten.
	if p.held[j.outcome.ID] == j {
		delete(p.held, j.outcome.ID)
	}
	l := j.lane
	l.count, l.weight, p.weight = l.count-1, l.weight-j.weight, p.weight-j.weight
	p.freed.Broadcast()
}

// release frees the room of jobs whose results are recorded.
func (p *Pipeline) release(jobs []*job, next turns) {
	p.mu.Lock()
	defer p.mu.Unlock()
	touched := map[*lane]bool{}
	for _, j := range next.promoted {
		j.lane.ready = append(j.lane.ready, j)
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
		if failure := j.outcome.Failure; failure != nil && !j.outcome.Postponed && time.Since(j.lane.lastWarning) > time.Minute {
			j.lane.lastWarning = time.Now()
			// The message stays out of the log: it may quote the document.
			slog.Warn("a delivery failed", "subscription", j.lane.subscription, "kind", failure.Kind, "exchange", j.outcome.ID.String())
		}
	}
	for l := range touched {
		p.advance(l)
	}
}

// advance starts whatever the lane can do now. Every change to a lane ends with it.
func (p *Pipeline) advance(l *lane) {
	if l = p.lane(l.subscription); len(l.ready) > 0 && (!l.active || l.breaker.hold != nil && !l.probing) {
		p.giveUp(l.ready)
		l.ready = nil
	}
	// Followers must not outlast what they follow, nor keep other keys' work in the store from its room.
	if len(l.followers) == l.count || !l.active || l.behind && !p.hasRoom(l, quarter) {
		p.dropFollowers(l)
	}
	for jobs := l.nextBatch(); jobs != nil; jobs = l.nextBatch() {
		p.workers.Go(func() { p.keepSending(l, jobs) })
	}
	var wake time.Time
	if len(l.ready) > 0 && l.notBefore.After(time.Now()) {
		wake = l.notBefore
	}
	held, due := l.breaker.hold != nil, l.due
	if held && due.Before(l.breaker.probeAt) {
		due = l.breaker.probeAt
	}
	switch {
	case l.due.IsZero() || l.claiming || !l.active || p.stopping || held && l.count > 0:
	case due.After(time.Now()):
		if wake.IsZero() || due.Before(wake) {
			wake = due
		}
	case p.hasRoom(l, quarter):
		want := exchange.Want{Subscription: l.subscription, Count: l.window - l.count, Bytes: (p.weightLimit(l)-l.weight)/weightPerByte + 1}
		if held {
			// In turn the newest and the longest waiting, so that a run of bad messages cannot pass for an outage for long.
			want.Count, want.Newest = 1, l.breaker.probes%2 == 1
		}
		l.claiming, l.probing, l.due = true, held, time.Time{}
		p.workers.Go(func() { p.claim(l, want) })
	default:
		if l.behind = true; len(l.followers) > 0 {
			defer p.advance(l)
		}
	}
	if len(l.ready) == 0 && !p.hasRoom(l, quarter) {
		batch.Signal(p.urgent) // what fills it is waiting to be recorded
	}
	if l.timer != nil {
		l.timer.Stop()
	}
	if !wake.IsZero() {
		l.timer = time.AfterFunc(time.Until(wake), func() { p.expect(map[string]time.Time{l.subscription: {}}) })
	}
}

// giveUp leaves jobs to whoever takes them from the store.
func (p *Pipeline) giveUp(jobs []*job) {
	for _, j := range jobs {
		p.forget(j)
	}
	p.RequestSweep()
}

// nextBatch gives nil unless a sender may start now, and then counts it.
func (l *lane) nextBatch() []*job {
	now := time.Now()
	if len(l.ready) == 0 || !l.active || l.senders >= l.parallel || l.notBefore.After(now) || l.breaker.hold != nil && !l.probing {
		return nil
	}
	jobs := l.batch.Cut(&l.ready)
	l.probing = false
	if l.senders++; l.spacing > 0 {
		// Counted from when it was allowed, so that a timer's lateness does not lower the rate.
		if earliest := now.Add(-burst); l.notBefore.Before(earliest) {
			l.notBefore = earliest
		}
		l.notBefore = l.notBefore.Add(l.spacing * time.Duration(len(jobs)))
	}
	return jobs
}

// keepSending runs one batch after another for as long as the lane allows.
func (p *Pipeline) keepSending(l *lane, jobs []*job) {
	for jobs != nil {
		untouched := p.run(l, jobs)
		p.mu.Lock()
		if len(untouched) > 0 {
			l.ready = slices.Concat(untouched, l.ready)
		}
		if p.sending.Err() != nil {
			l.ready = nil
		}
		l.senders--
		jobs = p.lane(l.subscription).nextBatch()
		p.advance(l)
		p.mu.Unlock()
	}
}

// claim fills the lane from the store.
func (p *Pipeline) claim(l *lane, want exchange.Want) {
	p.claims.RLock()
	defer p.claims.RUnlock()
	claims, next, err := p.store.ClaimDue(p.sending, want)
	plan := p.catalog.Plan()
	if len(claims) > 0 {
		// Another node may have made this work, or asked for a retry, under a configuration that has not reached this one.
		plan = p.catalog.Newest(p.sending)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	l = p.lane(l.subscription)
	l.claiming = false
	if err != nil {
		if l.claimFailures++; l.claimFailures == 1 && !p.stopping {
			slog.Error("cannot take work from the store; trying again", "subscription", l.subscription, "error", err)
		}
		claims, next = nil, time.Now().Add(backoff.Store.Delay(l.claimFailures))
		p.RequestSweep()
	} else {
		l.claimFailures = 0
	}
	// A job whose subscription is gone fails before its format matters.
	decoder := expr.NewDecoder(format.Reading{}.Reader())
	if target := plan.Subscriptions[l.subscription]; target != nil {
		decoder = plan.Types[target.InformationType].Decoder
	}
	for _, claim := range claims {
		j := p.promote(claim.Attempt.ID)
		if j == nil {
			j = p.hold(l, claim.Attempt, expr.NewScope(claim.Document, decoder), false)
		}
		j.begun, l.ready = true, append(l.ready, j)
	}
	if l.probing = l.probing && len(claims) > 0; len(claims) == 0 && next.IsZero() && l.count == 0 {
		l.breaker = breaker{} // nothing is left to hold
	}
	l.behind = !next.IsZero() && !next.After(time.Now())
	l.expect(next)
	p.advance(l)
}
