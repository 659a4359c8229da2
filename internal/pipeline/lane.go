package pipeline

import (
	"log/slog"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
)

// lane is one subscription's window on its work. It has no goroutine while it
// is idle. Pipeline.mu guards it.
type lane struct {
	subscription string
	// count and weight cover every job that is reserved, ready, being sent or being recorded.
	count, weight int
	// window is the most that count may be.
	window  int
	ready   []*job
	senders int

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

func (p *Pipeline) lane(subscription string) *lane {
	l := p.lanes[subscription]
	if l == nil {
		l = &lane{subscription: subscription}
		l.adapt(p.catalog.Plan())
		p.lanes[subscription] = l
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

func (p *Pipeline) hold(l *lane, attempt exchange.Attempt, scope *expr.Scope) *job {
	j := &job{lane: l, weight: weightPerJob + weightPerByte*len(scope.Document.Body)}
	j.outcome.Attempt = attempt
	j.scope = scope.During(&j.outcome.Attempt)
	p.held[attempt.ID] = j
	l.count, l.weight, p.weight = l.count+1, l.weight+j.weight, p.weight+j.weight
	return j
}

func (p *Pipeline) forget(j *job) {
	delete(p.held, j.outcome.ID)
	l := j.lane
	l.count, l.weight, p.weight = l.count-1, l.weight-j.weight, p.weight-j.weight
	p.freed.Broadcast()
}

// release frees the room of jobs whose results are recorded.
func (p *Pipeline) release(jobs []*job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	touched := map[*lane]bool{}
	for _, j := range jobs {
		p.forget(j)
		touched[j.lane] = true
		if retry := j.outcome.Retry; retry != nil {
			j.lane.expect(retry.Due)
		}
		if failure := j.outcome.Failure; failure != nil && time.Since(j.lane.lastWarning) > time.Minute {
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
	limit, parallel := l.adapt(p.catalog.Plan())
	for len(l.ready) > 0 && l.senders < parallel {
		l.senders++
		jobs := limit.Cut(&l.ready)
		p.workers.Go(func() { p.keepSending(l, jobs) })
	}

	if l.due.IsZero() || l.claiming || !p.enabled {
		return
	}
	if l.timer != nil {
		l.timer.Stop()
	}
	switch wait := time.Until(l.due); {
	case wait > 0:
		l.timer = time.AfterFunc(wait, func() { p.expect(map[string]time.Time{l.subscription: {}}) })
	case p.hasRoom(l, quarter):
		l.claiming, l.due = true, time.Time{}
		count, bytes := l.window-l.count, (p.weightLimit(l)-l.weight)/weightPerByte+1
		p.workers.Go(func() { p.claim(l, count, bytes) })
	default:
		l.behind = true
	}
}

// adapt fits the lane to its subscription as it is now, and returns its batch and how many it sends at once.
func (l *lane) adapt(plan *catalog.Plan) (limit batch.Limit[*job], parallel int) {
	limit, parallel = batch.Limit[*job]{Items: 500, Bytes: sendBytes, Size: func(j *job) int { return len(j.scope.Document.Body) }}, 2
	if target := plan.Subscriptions[l.subscription]; target != nil && target.Destination != nil {
		limit.Items, parallel = target.Adapter.Batch, target.Adapter.Parallel
	}
	// Enough to keep the destination busy. The rest stays in the store, where other nodes can take it.
	l.window = min(laneJobs, 8*limit.Items*parallel)
	return limit, parallel
}

// keepSending runs one batch after another until the lane has none ready.
func (p *Pipeline) keepSending(l *lane, jobs []*job) {
	for len(jobs) > 0 {
		untouched := p.run(l.subscription, jobs)
		p.mu.Lock()
		limit, _ := l.adapt(p.catalog.Plan())
		if len(untouched) > 0 {
			l.ready = append(untouched, l.ready...)
		}
		if p.sending.Err() != nil {
			l.ready = nil
		}
		if jobs = limit.Cut(&l.ready); jobs == nil {
			l.senders--
		}
		p.mu.Unlock()
	}
}

// claim fills the lane from the store.
func (p *Pipeline) claim(l *lane, count, bytes int) {
	p.claims.RLock()
	defer p.claims.RUnlock()
	claims, next, err := p.store.ClaimDue(p.sending, l.subscription, count, bytes)
	plan := p.catalog.Plan()
	if len(claims) > 0 {
		// Another node may have made this work, or asked for a retry, under a configuration that has not reached this one.
		plan = p.catalog.Newest(p.sending)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	l.claiming = false
	if err != nil {
		if l.claimFailures++; l.claimFailures == 1 && !p.stopping {
			slog.Error("cannot take work from the store; trying again", "subscription", l.subscription, "error", err)
		}
		claims, next = nil, time.Now().Add(backoff.Store.Delay(l.claimFailures))
		p.requestSweep()
	} else {
		l.claimFailures = 0
	}
	if !p.enabled {
		claims = nil
		p.requestSweep()
	}
	for _, claim := range claims {
		// A job whose type is gone fails before its format matters.
		reader := format.Named("")
		if t := plan.Types[claim.Document.InformationType]; t != nil {
			reader = t.Reader
		}
		l.ready = append(l.ready, p.hold(l, claim.Attempt, expr.NewScope(claim.Document, reader)))
	}
	l.behind = !next.IsZero() && !next.After(time.Now())
	l.expect(next)
	p.advance(l)
}
