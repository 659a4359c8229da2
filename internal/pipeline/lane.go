package pipeline

import (
	"log/slog"
	"time"

	"bitween/internal/exchange"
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
	warnedAt      map[exchange.FailureKind]time.Time
}

// lane returns a subscription's lane, fitted to the configuration as it is now.
func (p *Pipeline) lane(subscription string) *lane {
	l := p.lanes[subscription]
	if l == nil {
		l = &lane{subscription: subscription, followers: map[*job]struct{}{}, warnedAt: map[exchange.FailureKind]time.Time{}}
		p.lanes[subscription] = l
	}
	p.refit(l)
	return l
}

// refit follows a change of the configuration, or of this node's place.
func (p *Pipeline) refit(l *lane) {
	plan := p.catalog.Plan()
	if l.plan == plan && l.place == p.place {
		return
	}
	l.pace = paceOf(plan, l.subscription, p.place)
	l.notBefore = time.Time{}
	l.probeNow()
	p.dropFollowers(l) // they can wait for hours, and were read under the old plan
}

// expect notes when some of its work in the store is due.
func (l *lane) expect(due time.Time) { l.due = sooner(l.due, due) }

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if !b.IsZero() && (a.IsZero() || b.Before(a)) {
		return b
	}
	return a
}

// enqueue lines up a job that the store has as this run's.
func (l *lane) enqueue(j *job) {
	j.begun = true
	l.ready = append(l.ready, j)
}

// maySend is false during a hold, except for the probe.
func (l *lane) maySend() bool { return l.active && (l.breaker.hold == nil || l.probing) }

// warnOfFailure logs at most one of each kind a minute.
func (l *lane) warnOfFailure(outcome *exchange.Outcome) {
	if time.Since(l.warnedAt[outcome.Failure.Kind]) <= time.Minute {
		return
	}
	l.warnedAt[outcome.Failure.Kind] = time.Now()
	// The message stays out of the log: it may quote the document.
	slog.Warn("a delivery failed", "subscription", l.subscription, "kind", outcome.Failure.Kind, "exchange", outcome.ID.String())
}
