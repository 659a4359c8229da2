package pipeline

import (
	"log/slog"
	"time"

	"bitween/internal/backoff"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
)

// wantsClaim reports whether the store has work that the lane should take when it is due. A hold allows one probe at a time.
func (l *lane) wantsClaim() bool {
	return !l.due.IsZero() && l.active && !l.claiming && (l.breaker.hold == nil || l.count == 0)
}

// claimTime is when its work is due or, during a hold, no sooner than the next probe.
func (l *lane) claimTime() time.Time {
	if l.breaker.hold != nil && l.due.Before(l.breaker.probeAt) {
		return l.breaker.probeAt
	}
	return l.due
}

func (p *Pipeline) startClaim(l *lane) {
	want := exchange.Want{Subscription: l.subscription, Count: l.window - l.count, Bytes: (p.weightLimit(l)-l.weight)/weightPerByte + 1}
	l.probing = l.breaker.hold != nil
	if l.probing {
		want.Count = 1
		// In turn the newest and the longest waiting, so that a run of bad messages cannot pass for an outage for long.
		want.Newest = l.breaker.probes%2 == 1
	}
	l.claiming = true
	l.due = time.Time{} // the claim says what is due next
	p.workers.Go(func() { p.claim(l, want) })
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
	p.refit(l)
	l.claiming = false
	if err != nil {
		claims = nil
		next = p.claimFailed(l, err)
	} else {
		l.claimFailures = 0
	}
	p.enqueueClaims(l, plan, claims)
	if len(claims) == 0 {
		l.probing = false
		if next.IsZero() && l.count == 0 {
			l.breaker = breaker{} // nothing is left to hold
		}
	}
	l.behind = !next.IsZero() && !next.After(time.Now())
	l.expect(next)
	p.advance(l)
}

// claimFailed asks for a sweep, since the claim may have landed.
func (p *Pipeline) claimFailed(l *lane, err error) (tryAgain time.Time) {
	l.claimFailures++
	if l.claimFailures == 1 && !p.stopping {
		slog.Error("cannot take work from the store; trying again", "subscription", l.subscription, "error", err)
	}
	p.RequestSweep()
	return time.Now().Add(backoff.Store.Delay(l.claimFailures))
}

func (p *Pipeline) enqueueClaims(l *lane, plan *catalog.Plan, claims []exchange.Claim) {
	// A job whose subscription is gone fails before its format matters.
	decoder := expr.NewDecoder(format.Reading{}.Reader())
	if target := plan.Subscriptions[l.subscription]; target != nil {
		decoder = plan.Types[target.InformationType].Decoder
	}
	for _, claim := range claims {
		j := p.promote(claim.Attempt.ID)
		if j == nil {
			j = p.makeJob(l, claim.Attempt, expr.NewScope(claim.Document, decoder), false)
		}
		l.enqueue(j)
	}
}
